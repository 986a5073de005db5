package settings_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/wf/wf/sources/internal/settings"
)

func TestRedactShowsOnlyWhatCannotBeASecret(t *testing.T) {
	// "#" in what is shown stands for the mark.
	for written, shown := range map[string]string{
		`{"kind": "mcp", "id": "a", "limits": {"rate": "5/s"}, "auth": {"kind": "env", "name": "KEY"}, "max_sessions": 2}`: "",
		`{"base_url": "${BASE}/v2", "spec_url": "http://${HOST}:80/api/openapi.json", "allow": ["a.example"]}`:             "",
		`{"headers": {"Authorization": "Bearer ${KEY}"}, "env": {"A": "${A}${B}", "B": ""}}`:                               "",
		`{"transport": {"command": "npx", "args": ["-y", "@scope/server@1.2", "app/main.py", "--key=${KEY}"]}}`:            "",

		`{"headers": {"A": "Bearer pw", "B": "pw${X}", "C": "$${pw}"}}`:                `{"headers": {"A": "#", "B": "#", "C": "#"}}`,
		`{"env": {"path": "pw"}, "options": {"user": "pw", "n": 1}}`:                   `{"env": {"path": "#"}, "options": {"user": "#", "n": 1}}`,
		`{"password": "pw", "auth": {"token": "pw"}}`:                                  `{"password": "#", "auth": {"token": "#"}}`,
		`{"base_url": "https://me:pw@a.example/v1/pw?key=pw"}`:                         `{"base_url": "https://#@a.example/v1/#?#"}`,
		`{"base_url": "https://me:p/w@a.example/"}`:                                    `{"base_url": "https://#"}`,
		`{"base_url": "${BASE}/botpw", "spec_url": "me:pw@host"}`:                      `{"base_url": "${BASE}/#", "spec_url": "#"}`,
		`{"transport": {"url": "https://a.example/s/pw/mcp", "headers": {"X": "pw"}}}`: `{"transport": {"url": "https://a.example/#/#/mcp", "headers": {"X": "#"}}}`,
		`{"transport": {"command": "run --key pw", "env": {"K": "pw"}, "args": ["--key", "pw", "--key=pw", "-ppw", "K=pw", "db://me:pw@host/a.py"]}}`: `{"transport":
			{"command": "#", "env": {"K": "#"}, "args": ["--key", "#", "--key=#", "#", "#", "#"]}}`,
	} {
		if shown == "" {
			shown = written
		}
		got := settings.Redact(decode(t, written))
		if want := decode(t, strings.ReplaceAll(shown, "#", settings.Hidden)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngot  %v\nwant %v", written, got, want)
		}
	}
}

func decode(t *testing.T, text string) (value any) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}
