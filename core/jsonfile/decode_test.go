package jsonfile_test

import (
	"encoding/json"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
)

type Common struct {
	Enabled *bool `json:"enabled"`
}

type settings struct {
	Common
	Port    int               `json:"port,omitempty"`
	ID      int64             `json:"id"`
	Name    string            `json:"name"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Next    *settings         `json:"next"`
	Raw     json.RawMessage   `json:"raw"`
	Any     any               `json:"any"`
	Address *netip.Addr       `json:"address"`
	Hidden  string            `json:"-"`
}

func TestDecodeFillsTheValue(t *testing.T) {
	got := settings{Name: "default"}
	problems := jsonfile.Decode([]byte(`{"enabled": false, "port": 8e3, "id": 9007199254740993, "name": null, "args": ["a", "b"],
		"env": {"a/b": "c", "": "d"}, "next": {"args": []}, "raw": {"x": 1}, "any": 9007199254740993}`), &got)
	want := settings{
		Common: Common{new(false)}, Port: 8000, ID: 9007199254740993, Name: "default", Args: []string{"a", "b"},
		Env: map[string]string{"a/b": "c", "": "d"}, Next: &settings{Args: []string{}}, Raw: []byte(`{"x": 1}`), Any: json.Number("9007199254740993"),
	}
	if diff := cmp.Diff(want, got); diff != "" || problems != nil {
		t.Error(diff, problems)
	}
}

func TestDecodeReportsEveryProblem(t *testing.T) {
	var into settings
	var got []string
	for _, p := range jsonfile.Decode([]byte(`{"Port": 1, "port": "80", "id": 1.5, "name": "kept", "args": ["a", 2],
		"env": {"a/b": true}, "next": {"enabeld": true, "enabled": "no", "args": "x", "env": []}, "address": "x"}`), &into) {
		if p.Code != diag.InvalidConfig || p.Severity != diag.SeverityError {
			t.Errorf("got %+v", p)
		}
		got = append(got, p.Path+" "+p.Message)
	}
	want := []string{
		`/Port unknown key "Port"; did you mean "port"?`,
		`/port "port" must be a whole number, not a string`,
		`/id "id" must be a whole number, not the number 1.5`,
		`/args/1 each item of "args" must be a string, not the number 2`,
		`/env/a~1b "a/b" must be a string, not true`,
		`/next/enabeld unknown key "enabeld"; did you mean "enabled"?`,
		`/next/enabled "enabled" must be true or false, not a string`,
		`/next/args "args" must be a list, not a string`,
		`/next/env "env" must be an object, not a list`,
		`/address ParseAddr("x"): unable to parse IP`,
	}
	if diff := cmp.Diff(want, got); diff != "" || into.Name != "kept" {
		t.Error(diff, into.Name)
	}
	for _, text := range []string{`[]`, `{"name": "a", "name": "b"}`, `{`, `{"Hidden": "x"}`, `{"-": "x"}`} {
		if problems := jsonfile.Decode([]byte(text), &into); len(problems) != 1 {
			t.Errorf("%s: got %v", text, problems)
		}
	}
}

func TestDecodeRestSuggestsTheTakenKeys(t *testing.T) {
	var got []string
	text := []byte(`{"acount": 1, "prot": 1, "next": {"acount": 1}}`)
	for _, p := range jsonfile.DecodeRest(text, &settings{}, []string{"account"}) {
		if _, suggested, ok := strings.Cut(p.Message, "did you mean "); ok {
			got = append(got, p.Path+" "+suggested)
		}
	}
	if diff := cmp.Diff([]string{`/acount "account"?`, `/prot "port"?`}, got); diff != "" {
		t.Error(diff)
	}
}
