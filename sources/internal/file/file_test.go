package file_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// caller calls a capability of wf.file, and returns the reply of cap.call.
type caller func(name, input string, args ...any) harness.Value

// open starts a whole wf in this process, with these limits.
func open(t *testing.T, limits string) caller {
	api := openAPI(t, limits)
	return func(name, input string, args ...any) harness.Value {
		t.Helper()
		return api("cap.call", fmt.Sprintf(`{"name": "wf.file.%s", "input": %s, "full": true}`, name, fmt.Sprintf(input, args...)))
	}
}

// openAPI is like open, for any operation.
func openAPI(t *testing.T, limits string) func(operation, params string) harness.Value {
	path := filepath.Join(t.TempDir(), "wf.config.json")
	if err := os.WriteFile(path, []byte(`{"server": {"limits": `+limits+`}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	loaded, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	s, err := server.Open(t.Context(), loaded, server.Options{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close(context.Background()) })
	return func(operation, params string) harness.Value {
		t.Helper()
		ctx := core.WithPrincipal(t.Context(), core.Principal{Role: core.RoleNamed("admin")})
		reply, err := s.API().Invoke(ctx, operation, json.RawMessage(params))
		if err != nil {
			t.Fatal(err)
		}
		return harness.Parse(t, string(reply))
	}
}

func wantFailure(t *testing.T, reply harness.Value, code, part string) {
	t.Helper()
	if message := reply.Want(t, "error/code", code).At("error/message").String(); !strings.Contains(message, part) {
		t.Errorf("the message %q lacks %q", message, part)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	call := open(t, `{}`)
	for _, c := range []struct{ content, contentType, text string }{
		{`"text": "é<\r\n"`, "text/csv", "é<\r\n"},
		{`"text": "", "content_type": "text/x-own"`, "text/x-own", ""},
		{`"base64": "b2s/Pj4+\r\nfg==\r\n"`, "text/csv", "ok?>>>~"},
		{`"base64": "b2s_Pj4-fg"`, "text/csv", "ok?>>>~"},
		{`"block": {"type": "image", "data": "aGk=", "mimeType": "image/png"}`, "image/png", "hi"},
		{`"block": {"type": "resource", "resource": {"uri": "a:b", "blob": "aGk=", "mimeType": "application/pdf"}}`, "application/pdf", "hi"},
		{`"block": {"type": "resource", "resource": {"uri": "a:b", "text": "hi"}}`, "text/csv", "hi"},
	} {
		written := call("write", `{"name": "../a.csv", %s}`, c.content).Want(t, "output/name", "a.csv", "output/content_type", c.contentType)
		call("read", `{"file": %s}`, written.At("output")).Want(t, "output/text", c.text)
	}
}

func TestWriteRefusesBadContent(t *testing.T) {
	call := open(t, `{"max_file_bytes": 1024}`)
	wantFailure(t, call("write", `{"name": "a"}`), "call_failed", "exactly one")
	wantFailure(t, call("write", `{"name": "a", "text": "", "base64": ""}`), "call_failed", "exactly one")
	wantFailure(t, call("write", `{"name": "a", "base64": "a%%"}`), "call_failed", "base64")
	wantFailure(t, call("write", `{"name": "a", "block": {"type": "resource_link", "uri": "a:b"}}`), "call_failed", "resource_link")
	wantFailure(t, call("write", `{"name": "a", "text": %q}`, strings.Repeat("a", 1025)), "too_large", "max_file_bytes")
}

func TestReadNeverGuessesAnEncoding(t *testing.T) {
	call := open(t, `{}`)
	write := func(base64, contentType string) harness.Value {
		return call("write", `{"name": "a", "base64": %q, "content_type": %q}`, base64, contentType).At("output")
	}
	const inWindows1252 = "gOk="
	unlabelled := write(inWindows1252, "text/plain")
	wantFailure(t, call("read", `{"file": %s}`, unlabelled), "call_failed", `"encoding"`)
	wantFailure(t, call("read", `{"file": %s, "encoding": "ansi"}`, unlabelled), "call_failed", `"ansi"`)
	call("read", `{"file": %s, "encoding": "windows-1252"}`, unlabelled).Want(t, "output/text", "€é")
	call("read", `{"file": %s}`, write(inWindows1252, "text/plain; charset=windows-1252")).Want(t, "output/text", "€é")
	call("read", `{"file": %s, "encoding": "cp1252"}`, write(inWindows1252, "text/plain; charset=koi8-r")).Want(t, "output/text", "€é")
	call("read", `{"file": %s, "encoding": "cp1252"}`, write("w7w=", "")).Want(t, "output/text", "ü") // It is UTF-8.
	call("read", `{"file": %s, "encoding": "utf-16le"}`, write("aABpAA==", "")).Want(t, "output/text", "hi")
	call("read", `{"file": %s}`, write("//5oAGkA", "")).Want(t, "output/text", "hi") // UTF-16 with its mark.
	wantFailure(t, call("read", `{"file": %s}`, write("UEsDBAAA", "text/csv")), "call_failed", "not text")
}

func TestReadTrustsOnlyTheStore(t *testing.T) {
	call := open(t, `{}`)
	file := call("write", `{"name": "a", "text": "hello"}`).At("output").String()
	call("read", `{"file": %s}`, strings.Replace(file, `"size":5`, `"size":1`, 1)).Want(t, "output/text", "hello")
	wantFailure(t, call("read", `{"file": %s}`, strings.Replace(file, "file_", "file_x", 1)), "not_found", "no file")
}

func TestWriteTableRefusesAMisspeltColumn(t *testing.T) {
	call := open(t, `{}`)
	const input = `{"name": %q, "rows": [{"Kat": "a", "Betrag": 1}], "columns": ["Kat", %q]}`
	for _, name := range []string{"a.csv", "a.xlsx"} {
		wantFailure(t, call("write_table", input, name, "betrag"), "call_failed", `did you mean "Betrag"?`)
	}
	call("read", `{"file": %s}`, call("write_table", input, "a.csv", "Notiz").At("output")).Want(t, "output/text", "Kat,Notiz\na,\n")
}

func TestWriteTableWithDecimalCommas(t *testing.T) {
	call := open(t, `{}`)
	file := call("write_table", `{"name": "a.csv", "rows": [{"n": -1.5, "v": "1.2"}], "delimiter": ";", "decimal": ","}`).At("output")
	call("read", `{"file": %s}`, file).Want(t, "output/text", "n;v\n\"-1,5\";1.2\n")
}

func TestTheCheckWarnsOfATableThatIsCut(t *testing.T) {
	api := openAPI(t, `{}`)
	const pages = `, "pages": {"items": "${page.rows}", "while": "${has(page.next_cursor)}", "next": {"cursor": "${page.next_cursor}"}}`
	for i, c := range []struct {
		input, step, output string
		warns               bool
	}{
		{output: "steps.r.rows", warns: true},
		{output: "steps.r.rows", input: `, "limit": 5`},
		{output: "steps.r.rows", input: `, "cursor": "${input.cursor}"`},
		{output: "has(steps.r.next_cursor)"},
		{output: "steps.r", step: pages},
	} {
		reply := api("draft.create", fmt.Sprintf(`{"id": "d%d", "workflow": {"name": "w", "output": "${%s}",
			"steps": [{"id": "r", "use": "wf.file.read_table", "input": {"file": "${input.f}"%s}%s}]}}`, i, c.output, c.input, c.step)).String()
		if strings.Contains(reply, "only the first 10,000 rows") != c.warns || strings.Contains(reply, `"error"`) {
			t.Errorf("%+v gives %s", c, reply)
		}
	}
}
