package jsonfile

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
)

// Decode fills what into points to from JSON, by the names in json tags, and
// reports every unknown key and wrong type as invalid_config. Keys are
// case-sensitive. What is absent, null or wrong is left as it was, and no
// message repeats a string, which may be a secret.
func Decode(data []byte, into any) []diag.Diagnostic {
	var d decoder
	value := jsontext.Value(bytes.TrimSpace(data))
	if len(value) == 0 {
		return nil
	}
	if _, err := jsontext.AppendFormat(nil, value); err != nil {
		d.report("", "not valid JSON: %v", err)
		return d.problems
	}
	d.decode(value, reflect.ValueOf(into).Elem(), "", "the value")
	return d.problems
}

type decoder struct{ problems []diag.Diagnostic }

func (d *decoder) report(at jsontext.Pointer, format string, args ...any) {
	d.problems = append(d.problems, diag.Problem(diag.InvalidConfig, string(at), format, args...))
}

// decode calls the value name in its messages.
func (d *decoder) decode(value jsontext.Value, into reflect.Value, at jsontext.Pointer, name string) {
	kind := value.Kind()
	switch {
	case kind == jsontext.KindNull && into.Type() != reflect.TypeFor[json.RawMessage]():
	case into.Kind() == reflect.Pointer:
		if into.IsNil() {
			into.Set(reflect.New(into.Type().Elem()))
		}
		d.decode(value, into.Elem(), at, name)
	case decodesItself(into):
		if err := json.Unmarshal(value, into.Addr().Interface()); err != nil {
			d.report(at, "%v", err)
		}
	case into.Kind() == reflect.Struct && kind == jsontext.KindBeginObject:
		d.fields(value, into, at)
	case into.Kind() == reflect.Map && kind == jsontext.KindBeginObject:
		d.entries(value, into, at)
	case into.Kind() == reflect.Slice && kind == jsontext.KindBeginArray:
		d.elements(value, into, at, name)
	case !decodeLeaf(value, into):
		d.report(at, "%s must be %s, not %s", name, expected(into.Type()), found(value))
	}
}

func decodesItself(into reflect.Value) bool {
	switch into.Addr().Interface().(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler:
		return true
	}
	return false
}

func (d *decoder) fields(object jsontext.Value, into reflect.Value, at jsontext.Pointer) {
	names, fields := fieldsOf(into)
	for key, value := range children(object) {
		if i := slices.Index(names, key); i >= 0 {
			d.decode(value, fields[i], at.AppendToken(key), strconv.Quote(key))
		} else {
			d.report(at.AppendToken(key), "unknown key %q%s", key, diag.Hint(key, names))
		}
	}
}

// fieldsOf includes the fields of embedded structs, after the struct's own.
func fieldsOf(of reflect.Value) (names []string, fields []reflect.Value) {
	var embedded []reflect.Value
	for field, value := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" && value.Kind() == reflect.Struct {
			embedded = append(embedded, value)
		} else if field.IsExported() && name != "-" {
			names, fields = append(names, cmp.Or(name, field.Name)), append(fields, value)
		}
	}
	for _, value := range embedded {
		moreNames, moreFields := fieldsOf(value)
		names, fields = append(names, moreNames...), append(fields, moreFields...)
	}
	return names, fields
}

func (d *decoder) entries(object jsontext.Value, into reflect.Value, at jsontext.Pointer) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for key, value := range children(object) {
		entry := reflect.New(into.Type().Elem()).Elem()
		d.decode(value, entry, at.AppendToken(key), strconv.Quote(key))
		into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), entry)
	}
}

func (d *decoder) elements(array jsontext.Value, into reflect.Value, at jsontext.Pointer, name string) {
	into.Set(reflect.MakeSlice(into.Type(), 0, 0))
	for index, value := range children(array) {
		element := reflect.New(into.Type().Elem()).Elem()
		d.decode(value, element, at.AppendToken(index), "each item of "+name)
		into.Set(reflect.Append(into, element))
	}
}

// children yields a valid object's members by key, or an array's by index.
func children(parent jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		reader := jsontext.NewDecoder(bytes.NewBuffer(parent))
		_, _ = reader.ReadToken()
		for {
			if parent.Kind() == jsontext.KindBeginObject {
				_, _ = reader.ReadValue()
			}
			value, err := reader.ReadValue()
			if err != nil || !yield(reader.StackPointer().LastToken(), value) {
				return
			}
		}
	}
}

// decodeLeaf takes 3.0 and 1e6 as whole numbers, and keeps the digits of a
// number that has no declared type.
func decodeLeaf(value jsontext.Value, into reflect.Value) bool {
	if into.CanInt() || into.CanUint() {
		if f, err := strconv.ParseFloat(string(value), 64); err == nil && math.Abs(f) < 1<<53 {
			value = strconv.AppendFloat(nil, f, 'f', -1, 64)
		}
	}
	reader := json.NewDecoder(bytes.NewReader(value))
	reader.UseNumber()
	return reader.Decode(into.Addr().Interface()) == nil
}

func expected(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	}
	return "a whole number"
}

func found(value jsontext.Value) string {
	switch value.Kind() {
	case jsontext.KindBeginObject:
		return "an object"
	case jsontext.KindBeginArray:
		return "a list"
	case jsontext.KindString:
		return "a string"
	case jsontext.KindNumber:
		return fmt.Sprintf("the number %.30s", string(value))
	}
	return string(value)
}
