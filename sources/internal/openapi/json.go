package openapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// object is a JSON object. Its numbers are json.Numbers, and so keep their digits.
type object = map[string]any

// asObject returns nil for a value that is not an object. Like asList and asText, it never
// fails, so that a mistake in one part of a document costs that part only.
func asObject(v any) object {
	if p, isPart := v.(*part); isPart {
		return p.object()
	}
	members, _ := v.(object)
	return members
}

// asList returns nil for a value that is not a list.
func asList(v any) []any {
	items, _ := v.([]any)
	return items
}

// asText returns "" for a value that is not a string.
func asText(v any) string {
	text, _ := v.(string)
	return text
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	if err := decoder.Decode(&v); err != nil {
		return nil, err
	}
	return v, nil
}

// encode returns compact JSON with sorted keys. The value must have a JSON form.
func encode(v any) json.RawMessage {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n"))
}

// plainText returns a string as it is, and any other value as JSON.
func plainText(v any) string {
	if text, ok := v.(string); ok {
		return text
	}
	return string(encode(v))
}

// isJSON is lenient about duplicate keys and invalid UTF-8, as encoding/json is.
func isJSON[Text string | []byte](text Text) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
