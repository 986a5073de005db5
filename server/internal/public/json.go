package public

import (
	"bytes"
	"encoding/json"
)

// object is a JSON object that knows the order of its keys. The zero object is empty.
type object struct {
	keys   []string
	values map[string]any
}

func (o *object) set(key string, v any) {
	if o.values == nil {
		o.values = map[string]any{}
	}
	if _, has := o.values[key]; !has {
		o.keys = append(o.keys, key)
	}
	o.values[key] = v
}

// MarshalJSON sorts the keys, so that equal values have the same text.
func (o object) MarshalJSON() ([]byte, error) {
	if o.values == nil {
		return []byte("{}"), nil
	}
	return []byte(encode(o.values, "")), nil
}

// get returns the value of a key if that is a T, and else the zero T.
func get[T any](o object, key string) T {
	v, _ := o.values[key].(T)
	return v
}

// decode returns nil, a bool, a json.Number, a string, a []any or an object. It is nil for what is not JSON.
func decode(data []byte) any {
	if !json.Valid(data) { // This also bounds the depth.
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decodeValid(decoder)
}

func decodeValid(decoder *json.Decoder) any {
	token, _ := decoder.Token()
	switch token {
	case json.Delim('['):
		list := []any{}
		for decoder.More() {
			list = append(list, decodeValid(decoder))
		}
		_, _ = decoder.Token()
		return list
	case json.Delim('{'):
		var o object
		for decoder.More() {
			key := decodeValid(decoder).(string)
			o.set(key, decodeValid(decoder))
		}
		_, _ = decoder.Token()
		return o
	}
	return token
}

// encode takes values that came from JSON, and so can't fail.
func encode(v any, indent string) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(v)
	return string(bytes.TrimSpace(text.Bytes()))
}
