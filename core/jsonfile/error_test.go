package jsonfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/wf/wf/core/jsonfile"
)

func TestAnErrorHasItsPlaceAndSaysWhetherItQuotesAValue(t *testing.T) {
	for _, c := range []struct {
		name, text   string
		line, column int
		safe         bool
	}{
		{"f.json", "{\n\"a\": s3cret}", 2, 6, false},
		{"f.json", `{"a": "s3cret", "a": "s3cret"}`, 1, 0, true},
		{"f.json", `{"a": "s3cret`, 1, 0, true},
		{"f.json", "\n\"s3cret\xff\"", 2, 0, true},
		{"f.json", "", 1, 0, true},
		{"f.yaml", "a: s3cret\na: s3cret\n", 2, 0, true},
		{"f.yaml", "a: 1\nb: !s3cret x\n", 2, 0, false},
		{"f.yaml", "a: *s3cret\n", 1, 0, false},
	} {
		_, err := jsonfile.ToJSON(c.name, []byte(c.text))
		got, ok := errors.AsType[*jsonfile.Error](err)
		if !ok {
			t.Fatalf("%q: got %v", c.text, err)
		}
		if got.File != c.name || got.Line != c.line || got.Column != c.column || got.SafeToShow != c.safe {
			t.Errorf("%q: got %#v", c.text, got)
		}
		if got.SafeToShow && strings.Contains(got.Cause, "s3cret") {
			t.Errorf("%q: the cause quotes a value: %s", c.text, got.Cause)
		}
	}
}
