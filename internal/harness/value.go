package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
)

// Params spells an operation's parameters.
type Params = map[string]any

// Value is decoded JSON, with its numbers exact.
type Value struct{ Data any }

// Parse decodes one JSON value.
func Parse(t testing.TB, text string) Value {
	t.Helper()
	v, err := parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return v
}

func parse(data []byte) (Value, error) {
	if !json.Valid(data) {
		return Value{}, errors.New("not one JSON value")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var v Value
	if err := decoder.Decode(&v.Data); err != nil {
		return Value{}, err
	}
	return v, nil
}

// At returns the part at a path such as "items/0/id"; null if there is none.
func (v Value) At(path string) Value {
	for name := range strings.SplitSeq(path, "/") {
		v = v.child(name)
	}
	return v
}

// child returns a member of an object or an element of an array; null if there is none.
func (v Value) child(name string) Value {
	if members, isObject := v.Data.(map[string]any); isObject {
		return Value{Data: members[name]}
	}
	elements := v.List()
	index, err := strconv.Atoi(name)
	if err != nil || index < 0 || index >= len(elements) {
		return Value{}
	}
	return elements[index]
}

// List returns the elements of an array.
func (v Value) List() []Value {
	elements, _ := v.Data.([]any)
	var list []Value
	for _, element := range elements {
		list = append(list, Value{Data: element})
	}
	return list
}

// String returns a string's content, and any other value as JSON with sorted keys.
func (v Value) String() string {
	if text, ok := v.Data.(string); ok {
		return text
	}
	data, _ := v.MarshalJSON() // It was decoded from JSON.
	return string(data)
}

// MarshalJSON lets a part of one reply be a parameter of the next call.
func (v Value) MarshalJSON() ([]byte, error) { return json.Marshal(v.Data) }

// Want takes pairs of a path and the String expected there.
func (v Value) Want(t testing.TB, pairs ...string) Value {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := v.At(pairs[i]).String(); got != pairs[i+1] {
			t.Fatalf("%s is %s, want %s, in:\n%s", pairs[i], got, pairs[i+1], v)
		}
	}
	return v
}

// Reply returns wf's JSON output, and fails the test on another exit status.
func (r Result) Reply(t testing.TB, exit int) Value {
	t.Helper()
	if r.Exit != exit {
		t.Fatalf("exit status %d, want %d:\n%s%s", r.Exit, exit, r.Stdout, r.Stderr)
	}
	return Parse(t, r.Stdout)
}
