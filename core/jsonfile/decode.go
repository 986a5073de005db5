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
	return DecodeRest(data, into, nil)
}

// DecodeRest is [Decode] for the rest of an object, after the caller has taken
// some keys out of it. An unknown key of that object which resembles one of
// the taken keys gets that one as its suggestion, and they are listed as known.
func DecodeRest(data []byte, into any, taken []string) []diag.Diagnostic {
	d := decoder{taken: taken}
	value := jsontext.Value(bytes.TrimSpace(data))
	if len(value) == 0 {
		return nil
	}
	if _, err := jsontext.AppendFormat(nil, value); err != nil {
		d.report("", "not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
		return d.problems
	}
	d.decode(value, reflect.ValueOf(into).Elem(), "", "the value")
	return d.problems
}

// decoder collects the problems of one call, since it goes on after each.
type decoder struct {
	problems []diag.Diagnostic
	// taken are keys of the outermost object that someone else reads.
	taken []string
}

func (d *decoder) report(at jsontext.Pointer, format string, args ...any) {
	d.problems = append(d.problems, diag.Problem(diag.InvalidConfig, string(at), format, args...))
}

// decode fills into from the value at a pointer. Its messages call the value name.
func (d *decoder) decode(value jsontext.Value, into reflect.Value, at jsontext.Pointer, name string) {
	kind := value.Kind()
	keepsNull := into.Type() == reflect.TypeFor[json.RawMessage]()
	if kind == jsontext.KindNull && !keepsNull {
		return
	}
	switch {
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
	default:
		if !decodeLeaf(value, into) {
			d.report(at, "%s must be %s, not %s", name, describeType(into.Type()), describeValue(value))
		}
	}
}

func decodesItself(into reflect.Value) bool {
	switch into.Addr().Interface().(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler:
		return true
	}
	return false
}

// fields decodes an object into a struct.
func (d *decoder) fields(object jsontext.Value, into reflect.Value, at jsontext.Pointer) {
	names, fields := fieldsOf(into)
	for key, value := range children(object) {
		i := slices.Index(names, key)
		if i < 0 {
			d.reportUnknownKey(at, key, names)
			continue
		}
		d.decode(value, fields[i], at.AppendToken(key), strconv.Quote(key))
	}
}

func (d *decoder) reportUnknownKey(parent jsontext.Pointer, key string, known []string) {
	if parent == "" && len(diag.Nearest(key, d.taken)) > 0 {
		known = d.taken
	} else if parent == "" {
		known = slices.Concat(known, d.taken)
	}
	hint := diag.Hint(key, known)
	if len(known) > 0 && len(diag.Nearest(key, known)) == 0 {
		hint = "; known: " + strings.Join(known, ", ") // Hint would cut a long list, and no command shows the rest.
	}
	d.report(parent.AppendToken(key), "unknown key %q%s", key, hint)
}

// fieldsOf returns a struct's fields and their JSON names, in the same order.
// The fields of embedded structs come after the struct's own.
func fieldsOf(parent reflect.Value) (names []string, fields []reflect.Value) {
	var embedded []reflect.Value
	for field, value := range parent.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" && value.Kind() == reflect.Struct {
			embedded = append(embedded, value)
			continue
		}
		if field.IsExported() && name != "-" {
			names = append(names, cmp.Or(name, field.Name))
			fields = append(fields, value)
		}
	}
	for _, value := range embedded {
		moreNames, moreFields := fieldsOf(value)
		names = append(names, moreNames...)
		fields = append(fields, moreFields...)
	}
	return names, fields
}

// entries decodes an object into a map, which keeps the entries that it has.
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

// elements decodes an array into a slice, which it replaces.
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
		_, _ = reader.ReadToken() // This is the opening bracket.
		for {
			if parent.Kind() == jsontext.KindBeginObject {
				_, _ = reader.ReadValue() // This is the key, which StackPointer gives unquoted.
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
		f, err := strconv.ParseFloat(string(value), 64)
		isExact := err == nil && math.Abs(f) < 1<<53
		if isExact {
			value = strconv.AppendFloat(nil, f, 'f', -1, 64)
		}
	}
	reader := json.NewDecoder(bytes.NewReader(value))
	reader.UseNumber()
	return reader.Decode(into.Addr().Interface()) == nil
}

func describeType(t reflect.Type) string {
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

// describeValue never repeats a string, which may be a secret.
func describeValue(value jsontext.Value) string {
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
