// Package object edits a JSON object without disturbing the order of its
// members or the digits of its numbers.
//
// It is made for reading replies whose shape is not known. Nothing in it
// returns an error: what is absent, or of another type, reads as nil or "".
// So lookups can be chained, as in reply.Object("run").Text("id").
package object

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an Object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Object is a JSON object. Its methods leave the receiver as it is.
type Object []Member

// Parse returns nil for anything but an object with members.
func Parse(data json.RawMessage) Object {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil
	}
	var o Object
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		o = append(o, Member{Name: name, Value: bytes.Clone(value)})
	}
	return o
}

// Get returns nil for a member that is absent or null.
func (o Object) Get(name string) json.RawMessage {
	if i := o.index(name); i >= 0 && string(o[i].Value) != "null" {
		return o[i].Value
	}
	return nil
}

// Text returns a member that is a string, else "".
func (o Object) Text(name string) string {
	text, _ := Text(o.Get(name))
	return text
}

// Object returns a member that is an object with members, else nil.
func (o Object) Object(name string) Object { return Parse(o.Get(name)) }

// List returns the elements of a member that is an array, else nil.
func (o Object) List(name string) []json.RawMessage { return List(o.Get(name)) }

// With replaces a member in its place, or adds it last. A nil value removes it.
func (o Object) With(name string, value json.RawMessage) Object {
	o = slices.Clone(o)
	if value == nil {
		return slices.DeleteFunc(o, func(m Member) bool { return m.Name == name })
	}
	i := o.index(name)
	if i < 0 {
		return append(o, Member{Name: name, Value: value})
	}
	o[i].Value = value
	return o
}

// JSON returns the object's text.
func (o Object) JSON() json.RawMessage {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(Encode(m.Name), []byte(":"), m.Value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

func (o Object) index(name string) int {
	return slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
}

// List returns the elements of an array, and nil for anything else.
func List(data json.RawMessage) []json.RawMessage {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		return nil
	}
	return list
}

// Text returns the content of a string, and whether data is one.
func Text(data json.RawMessage) (text string, ok bool) {
	if jsontext.Value(data).Kind() != '"' {
		return "", false
	}
	if err := json.Unmarshal(data, &text); err != nil {
		return "", false
	}
	return text, true
}

// Encode marshals a value whose type always marshals, leaving "<" and "&" as they are.
func Encode(value any) json.RawMessage {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(b.Bytes())
}

// At returns the value at a JSON Pointer, or nil.
func At(data json.RawMessage, pointer string) json.RawMessage {
	for token := range jsontext.Pointer(pointer).Tokens() {
		list := List(data)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list) {
			data = list[i]
		} else {
			data = Parse(data).Get(token)
		}
	}
	return data
}
