package params

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

var options = jsontext.AllowInvalidUTF8(true)

// Decode fills the request that into points at. Its error is a *diag.Error.
// Null stands for an absent parameter, and so does no text for all of them.
func (s *Set) Decode(data []byte, into any, maxDepth int) error {
	var given map[string]jsontext.Value
	if len(bytes.TrimSpace(data)) > 0 {
		if err := jsonv2.Unmarshal(data, &given, options); err != nil {
			return malformed(data, err, maxDepth)
		}
	}
	var issues []schema.Issue
	known := 0
	for _, f := range s.Fields {
		raw, present := given[f.Name]
		if present {
			known++
		}
		if !present || raw.Kind() == 'n' {
			if f.Required {
				issues = append(issues, schema.Issue{Code: diag.MissingInput, Message: "the parameter " + strconv.Quote(f.Name) + " is required"})
			}
			continue
		}
		if raw = f.unquote(raw); TooDeep(raw, maxDepth) {
			return diag.Errorf(diag.TooLarge, "%s is nested past max_depth (%d)", f.Name, maxDepth)
		}
		for _, issue := range s.set(f, raw, reflect.ValueOf(into).Elem().FieldByIndex(f.index)) {
			issue.Path = "/" + f.Name + issue.Path
			issues = append(issues, issue)
		}
	}
	if known < len(given) {
		issues = append(s.unknown(given), issues...)
	}
	if len(issues) > 0 {
		return schema.Refusal("invalid parameters", "", issues)
	}
	return nil
}

func malformed(data []byte, err error, maxDepth int) error {
	switch {
	case TooDeep(data, maxDepth+1):
		return diag.Errorf(diag.TooLarge, "the parameters are nested past max_depth (%d)", maxDepth)
	case jsontext.Value(data).Kind() != '{':
		return diag.Errorf(diag.InvalidParams, "the parameters must be an object")
	}
	return diag.Errorf(diag.InvalidParams, "the parameters are not valid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
}

// unquote decodes a value that a client sent as a string, where the parameter can't be one.
func (f Field) unquote(raw jsontext.Value) jsontext.Value {
	if _, loose := f.rules["loose"]; loose || f.Type == "string" {
		return raw
	}
	return unquote(raw, f.raw)
}

// Unquote decodes an object or a list that a client sent as a string. A loose
// parameter's handler calls it, once it knows that a string is not what is wanted.
func Unquote(raw []byte) []byte { return unquote(raw, true) }

func unquote(raw jsontext.Value, containersOnly bool) jsontext.Value {
	var text string
	if raw.Kind() != '"' || jsonv2.Unmarshal(raw, &text, options) != nil {
		return raw
	}
	inner := jsontext.Value(text)
	if !inner.IsValid(options) || containersOnly && inner.Kind() != '{' && inner.Kind() != '[' {
		return raw
	}
	return inner
}

func (s *Set) set(f Field, raw jsontext.Value, target reflect.Value) []schema.Issue {
	if _, loose := f.rules["loose"]; f.raw && (loose || raw.Kind() == '{') {
		_ = raw.Compact(options) // It has been parsed already.
		target.SetBytes(raw)
		return nil
	}
	v, err := value.Decode(raw)
	if err == nil {
		if issues := s.parsed().Props[f.Name].Check(v); len(issues) > 0 {
			return issues
		}
		if f.Type == "integer" {
			raw = value.Encode(v) // 3.0 is an integer.
		}
		err = json.Unmarshal(raw, target.Addr().Interface())
	}
	if err != nil {
		return []schema.Issue{{Code: diag.InvalidValue, Message: "the number is out of range"}}
	}
	return nil
}

func (s *Set) unknown(given map[string]jsontext.Value) []schema.Issue {
	var names []string
	for _, f := range s.Fields {
		names = append(names, f.Name)
	}
	var issues []schema.Issue
	for _, name := range value.Keys(given) {
		if !slices.Contains(names, name) && len(issues) < 10 {
			issues = append(issues, schema.Issue{Path: value.Key("", name), Code: diag.UnknownField, Message: "there is no such parameter" + diag.Hint(name, names)})
		}
	}
	return issues
}

// TooDeep reports whether a JSON text nests more than maxDepth objects and lists.
func TooDeep(data []byte, maxDepth int) bool {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= maxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), options, jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
