package params

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// maxUnknownReported bounds the unknown parameters that one error names.
const maxUnknownReported = 10

var allowInvalidUTF8 = jsontext.AllowInvalidUTF8(true)

// Decode fills the request that into points at. Its error is a *diag.Error, which lists every wrong parameter.
// Null stands for an absent parameter, and empty data for no parameters at all.
func (s *Set) Decode(data []byte, into any, maxDepth int) error {
	var given map[string]jsontext.Value
	if len(bytes.TrimSpace(data)) > 0 {
		if err := jsonv2.Unmarshal(data, &given, allowInvalidUTF8); err != nil {
			return malformed(data, err, maxDepth)
		}
	}
	request := reflect.ValueOf(into).Elem()
	issues := s.unknownParameters(given)
	for _, f := range s.Fields {
		raw, present := given[f.Name]
		if present && f.isNonEmpty && isEmpty(f.unquote(raw)) {
			message := "it is empty; give it a value, or leave it out"
			issues = append(issues, schema.Issue{Path: "/" + f.Name, Code: diag.InvalidValue, Message: message})
			continue
		}
		if !present || raw.Kind() == 'n' {
			if f.Required {
				message := "the parameter " + strconv.Quote(f.Name) + " is required"
				issues = append(issues, schema.Issue{Code: diag.MissingInput, Message: message})
			}
			continue
		}
		raw = f.unquote(raw)
		if TooDeep(raw, maxDepth) {
			return diag.Errorf(diag.TooLarge, "%s is nested deeper than max_depth (%d)", f.Name, maxDepth)
		}
		for _, issue := range s.decodeField(f, raw, request.FieldByIndex(f.index)) {
			issue.Path = "/" + f.Name + issue.Path
			issues = append(issues, issue)
		}
	}
	if len(issues) > 0 {
		return schema.Refusal("invalid parameters", "", issues)
	}
	return nil
}

// isEmpty reports whether a value is null, "", [] or false.
func isEmpty(raw jsontext.Value) bool {
	v, err := value.Decode(raw)
	if list, isList := v.([]any); isList {
		return len(list) == 0
	}
	return err == nil && (v == nil || v == "" || v == false)
}

// malformed explains why the parameters could not be read as an object.
func malformed(data []byte, cause error, maxDepth int) error {
	// The object of the parameters is itself one level.
	if TooDeep(data, maxDepth+1) {
		return diag.Errorf(diag.TooLarge, "the parameters are nested deeper than max_depth (%d)", maxDepth)
	}
	if jsontext.Value(data).Kind() != '{' {
		return diag.Errorf(diag.InvalidParams, "the parameters must be an object")
	}
	return diag.Errorf(diag.InvalidParams, "the parameters are not valid JSON: %s", value.Reason(cause))
}

// unquote decodes a value that a client sent as a string, where the parameter can't be one.
// Language models often send "5" for 5, or an object as a string of JSON.
func (f Field) unquote(raw jsontext.Value) jsontext.Value {
	if f.loose || f.Type == "string" {
		return raw
	}
	if f.raw {
		return Unquote(raw)
	}
	if inner, ok := jsonInString(raw); ok {
		return inner
	}
	return raw
}

// Unquote decodes an object or a list that a client sent as a string, and returns anything else
// as it is. A loose parameter's handler calls it, once it knows that a string is not what is wanted.
func Unquote(raw []byte) []byte {
	if inner, ok := jsonInString(raw); ok && isContainer(inner) {
		return inner
	}
	return raw
}

func isContainer(v jsontext.Value) bool { return v.Kind() == '{' || v.Kind() == '[' }

// jsonInString returns the content of a JSON string, if that is itself valid JSON.
func jsonInString(raw jsontext.Value) (jsontext.Value, bool) {
	if raw.Kind() != '"' {
		return nil, false
	}
	var text string
	if err := jsonv2.Unmarshal(raw, &text, allowInvalidUTF8); err != nil {
		return nil, false
	}
	inner := jsontext.Value(text)
	return inner, inner.IsValid(allowInvalidUTF8)
}

// decodeField checks one parameter's value, and stores it in target. The issues' paths are within the value.
func (s *Set) decodeField(f Field, raw jsontext.Value, target reflect.Value) []schema.Issue {
	if f.raw && (f.loose || raw.Kind() == '{') {
		_ = raw.Compact(allowInvalidUTF8) // It has been parsed already, so this can't fail.
		target.SetBytes(raw)
		return nil
	}
	// The text is valid JSON, so only a number that is too large can fail to be decoded.
	v, err := value.Decode(raw)
	if err != nil {
		return outOfRange()
	}
	if f.isText && raw.Kind() == '0' {
		target.SetString(value.Text(v))
		return nil
	}
	if issues := s.schemaType().Props[f.Name].Check(v); len(issues) > 0 {
		return issues
	}
	if f.Type == "integer" {
		raw = value.Encode(v) // 3.0 is an integer, but encoding/json takes only 3.
	}
	if err := json.Unmarshal(raw, target.Addr().Interface()); err != nil {
		return outOfRange()
	}
	return nil
}

func outOfRange() []schema.Issue {
	return []schema.Issue{{Code: diag.InvalidValue, Message: "the number is out of range"}}
}

// unknownParameters returns an issue for each name that is no parameter. It allocates nothing if there is none.
func (s *Set) unknownParameters(given map[string]jsontext.Value) []schema.Issue {
	known := 0
	for _, f := range s.Fields {
		if _, present := given[f.Name]; present {
			known++
		}
	}
	if known == len(given) {
		return nil
	}
	var names []string
	for _, f := range s.Fields {
		names = append(names, f.Name)
	}
	var issues []schema.Issue
	for _, name := range value.Keys(given) {
		if slices.Contains(names, name) {
			continue
		}
		issues = append(issues, schema.Issue{
			Path:    value.Key("", name),
			Code:    diag.UnknownField,
			Message: "there is no such parameter" + diag.Hint(name, names),
		})
		if len(issues) == maxUnknownReported {
			break
		}
	}
	return issues
}

// TooDeep reports whether a JSON text nests more than maxDepth objects and lists.
// It reads invalid text only as far as it is valid.
func TooDeep(data []byte, maxDepth int) bool {
	// Most texts have too few brackets to be that deep, and need no parsing.
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= maxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), allowInvalidUTF8, jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
