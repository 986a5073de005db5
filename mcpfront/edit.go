package mcpfront

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// editMember replaces the value of one member of an object, if it is there.
func editMember(object jsontext.Value, name string, edit func(jsontext.Value) jsontext.Value) jsontext.Value {
	return editChildren(object, func(key string, value jsontext.Value) jsontext.Value {
		if key == name {
			return edit(value)
		}
		return value
	})
}

// editChildren replaces each member of an object, or element of an array (whose
// key is ""). Every other byte stays, so digits and the order of keys do too.
func editChildren(parent jsontext.Value, edit func(key string, value jsontext.Value) jsontext.Value) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(parent), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = decoder.ReadToken() // What is no object or array has no value to read next.
	var out []byte
	copied := 0
	for {
		var key string
		if parent.Kind() == jsontext.KindBeginObject {
			name, err := decoder.ReadToken()
			if err != nil {
				break
			}
			key = name.String()
		}
		value, err := decoder.ReadValue()
		if err != nil {
			break
		}
		if edited := edit(key, value); !bytes.Equal(edited, value) {
			end := int(decoder.InputOffset())
			out = append(append(out, parent[copied:end-len(value)]...), edited...)
			copied = end
		}
	}
	if out == nil {
		return parent
	}
	return append(out, parent[copied:]...)
}
