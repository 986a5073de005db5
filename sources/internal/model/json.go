package model

import (
	"bytes"
	stdjson "encoding/json"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

// lenient reads JSON as the rest of wf does: a broken character becomes U+FFFD, and of two equal keys the last wins.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// encode writes keys in order. Its callers give it only what JSON can hold.
func encode(v any) []byte {
	data, _ := json.Marshal(v, json.Deterministic(true), lenient)
	return data
}

// decodeReply reads what a server has sent.
func decodeReply(data []byte, into any) error { return json.Unmarshal(data, into, lenient) }

func isJSON[Text string | []byte](text Text) bool { return jsontext.Value(text).IsValid(lenient) }

// decodeExactly returns the value of a valid JSON text, with each number as a jsontext.Value.
func decodeExactly(data []byte) any {
	decoder := stdjson.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v any
	_ = decoder.Decode(&v)
	return withRawNumbers(v)
}

func withRawNumbers(v any) any {
	switch v := v.(type) {
	case stdjson.Number:
		return jsontext.Value(v)
	case object:
		for key, field := range v {
			v[key] = withRawNumbers(field)
		}
	case []any:
		for i, item := range v {
			v[i] = withRawNumbers(item)
		}
	}
	return v
}

// isAbsent reports whether a field was left out, or is null.
func isAbsent(field jsontext.Value) bool { return len(field) == 0 || field.Kind() == 'n' }
