package mcpfront

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
)

// encode is for the front's own values, which can always be encoded. It leaves <, > and & as they are.
func encode(v any) jsontext.Value {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// member returns the value of one member of an object, or nil.
func member(object jsontext.Value, name string) (found jsontext.Value) {
	editMember(object, name, func(value jsontext.Value) jsontext.Value {
		found = value.Clone()
		return value
	})
	return found
}

// textOf returns the content of a JSON string, and "" for any other value.
func textOf(value jsontext.Value) (text string) {
	_ = json.Unmarshal(value, &text)
	return text
}

// setMember returns the object with the member last, or without it if value is nil.
func setMember(object jsontext.Value, name string, value jsontext.Value) jsontext.Value {
	var members [][]byte
	add := func(key string, value jsontext.Value) {
		prefix := append(encode(key), ':')
		members = append(members, append(prefix, value...))
	}
	editChildren(object, func(key string, value jsontext.Value) jsontext.Value {
		if key != name {
			add(key, value)
		}
		return value
	})
	if value != nil {
		add(name, value)
	}
	out := append([]byte("{"), bytes.Join(members, []byte(","))...)
	return append(out, '}')
}

// editMember replaces the value of one member of an object, if it is there.
func editMember(object jsontext.Value, name string, edit func(jsontext.Value) jsontext.Value) jsontext.Value {
	return editChildren(object, func(key string, value jsontext.Value) jsontext.Value {
		if key == name {
			return edit(value)
		}
		return value
	})
}

// childEditor returns what is to stand in place of value, which it must not modify.
type childEditor func(key string, value jsontext.Value) jsontext.Value

// editChildren replaces each member of an object, or element of an array (whose
// key is ""). Every other byte stays, so digits and the order of keys do too.
func editChildren(parent jsontext.Value, edit childEditor) jsontext.Value {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(parent),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = decoder.ReadToken() // If this opens no object or array, the next read fails and nothing is edited.
	var out []byte
	copied := 0 // This much of parent is accounted for in out.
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
		if err != nil { // There are no more children.
			break
		}
		if edited := edit(key, value); !bytes.Equal(edited, value) {
			end := int(decoder.InputOffset())
			out = append(out, parent[copied:end-len(value)]...)
			out = append(out, edited...)
			copied = end
		}
	}
	if out == nil {
		return parent
	}
	return append(out, parent[copied:]...)
}
