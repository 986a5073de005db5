package testfile

import (
	"bytes"
	"encoding/json"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/wfcli/internal/object"
)

// difference is one place where a reply is not as expected.
type difference struct {
	// pointer leads into the reply, and into the case's "expect".
	pointer jsontext.Pointer
	// expected or actual is nil where there is no such value.
	expected, actual json.RawMessage
}

// compare returns where a reply of draft.test differs from the expectation.
func (e Expect) compare(reply object.Object) []difference {
	found := compareValues("/status", object.Encode(e.status()), reply.Get("status"))
	// After another ending, a missing output or error would only say the same again.
	if hasEndedAsExpected := len(found) == 0; hasEndedAsExpected {
		if e.Output != nil {
			found = append(found, compareValues("/output", e.Output, orNull(reply.Get("output")))...)
		}
		if e.Error != nil {
			found = append(found, compareGiven("/error", object.Encode(e.Error), reply.Object("error"))...)
		}
	}
	if e.Path != nil {
		found = append(found, comparePath(e.Path, reply.List("path"))...)
	}
	if e.Calls != nil {
		found = append(found, compareCalls(e.Calls, reply.List("calls"))...)
	}
	return found
}

// comparePath stops at the first difference, since one step more or less shifts all that follow.
func comparePath(expected []string, actual []json.RawMessage) []difference {
	wanted := object.List(object.Encode(expected))
	for i := range max(len(wanted), len(actual)) {
		if found := compareValues(index("/path", i), itemOf(wanted, i), itemOf(actual, i)); len(found) > 0 {
			return found
		}
	}
	return nil
}

// compareCalls stops at the first call that is another step's, for the same reason.
func compareCalls(expected []expectedCall, actual []json.RawMessage) []difference {
	wanted := object.List(object.Encode(expected))
	var found []difference
	for i := range max(len(wanted), len(actual)) {
		at := index("/calls", i)
		if i >= len(wanted) || i >= len(actual) {
			return append(found, difference{pointer: at, expected: itemOf(wanted, i), actual: itemOf(actual, i)})
		}
		call := object.Parse(actual[i])
		if step := expected[i].Step; step != nil && *step != call.Text("step") {
			return append(found, difference{pointer: at.AppendToken("step"), expected: object.Encode(step), actual: call.Get("step")})
		}
		found = append(found, compareGiven(at, wanted[i], call)...)
	}
	return found
}

// compareGiven compares only the members that the expected object has.
func compareGiven(at jsontext.Pointer, expected json.RawMessage, actual object.Object) []difference {
	var found []difference
	for _, member := range object.Parse(expected) {
		found = append(found, compareValues(at.AppendToken(member.Name), member.Value, orNull(actual.Get(member.Name)))...)
	}
	return found
}

// compareValues compares two whole values. The order of an object's members doesn't count, nor how a number or a string is spelled.
func compareValues(at jsontext.Pointer, expected, actual json.RawMessage) []difference {
	if bytes.Equal(expected, actual) {
		return nil
	}
	kind := jsontext.Value(expected).Kind()
	if kind == jsontext.Value(actual).Kind() {
		switch {
		case kind == jsontext.KindBeginObject:
			return compareObjects(at, object.Parse(expected), object.Parse(actual))
		case kind == jsontext.KindBeginArray:
			return compareLists(at, object.List(expected), object.List(actual))
		case kind == jsontext.KindString && isSameText(expected, actual):
			return nil
		case kind == jsontext.KindNumber && isSameNumber(expected, actual):
			return nil
		}
	}
	return []difference{{pointer: at, expected: expected, actual: actual}}
}

func compareObjects(at jsontext.Pointer, expected, actual object.Object) []difference {
	unmatched := map[string]json.RawMessage{}
	for _, member := range actual {
		unmatched[member.Name] = member.Value
	}
	var found []difference
	for _, member := range expected {
		found = append(found, compareValues(at.AppendToken(member.Name), member.Value, unmatched[member.Name])...)
		delete(unmatched, member.Name)
	}
	for _, member := range actual {
		if unmatched[member.Name] != nil {
			found = append(found, difference{pointer: at.AppendToken(member.Name), actual: member.Value})
		}
	}
	return found
}

func compareLists(at jsontext.Pointer, expected, actual []json.RawMessage) []difference {
	var found []difference
	for i := range max(len(expected), len(actual)) {
		found = append(found, compareValues(index(at, i), itemOf(expected, i), itemOf(actual, i))...)
	}
	return found
}

func isSameText(a, b json.RawMessage) bool {
	x, _ := object.Text(a)
	y, _ := object.Text(b)
	return x == y
}

// isSameNumber is exact: as floats, two ids above 2^53 could pass for the same.
func isSameNumber(a, b json.RawMessage) bool {
	x, isNumber := new(big.Rat).SetString(string(a))
	y, isOtherNumber := new(big.Rat).SetString(string(b))
	return isNumber && isOtherNumber && x.Cmp(y) == 0
}

func index(at jsontext.Pointer, i int) jsontext.Pointer { return at.AppendToken(strconv.Itoa(i)) }

// itemOf returns nil beyond the end of the list.
func itemOf(list []json.RawMessage, i int) json.RawMessage {
	if i >= len(list) {
		return nil
	}
	return list[i]
}

func orNull(value json.RawMessage) json.RawMessage {
	if value == nil {
		return json.RawMessage("null")
	}
	return value
}
