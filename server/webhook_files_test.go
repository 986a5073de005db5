package server_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
)

// hook is a webhook whose workflow returns its input.
type hook struct {
	*running
	url, proof string
}

func (r *running) hook(name, inputSchema string) hook {
	invoke(r.t, r.API(), "publish", `{"workflow": {"name": %q, "input_schema": %s, "steps": [], "output": "${input}"}}`, name, inputSchema)
	params := fmt.Appendf(nil, `{"id": %q, "deployment": "%[1]s.default", "webhook": true}`, name)
	var saved struct{ Secret string }
	if err := json.Unmarshal(must(r.API().Invoke(r.t.Context(), "trigger.save", params)), &saved); err != nil {
		r.t.Fatal(err)
	}
	return hook{running: r, url: r.base() + "/hooks/" + name, proof: "Authorization: Bearer " + saved.Secret}
}

// deliver decodes the input of the run that a delivery starts, and returns the run's id.
func (h hook) deliver(input any, query, body string, headers ...string) string {
	h.t.Helper()
	status, text := send(h.t, http.MethodPost, h.url+query, body, append(headers, h.proof)...)
	var started summary
	if status != http.StatusAccepted || json.Unmarshal([]byte(text), &started) != nil {
		h.t.Fatalf("%d %s", status, text)
	}
	run := invoke(h.t, h.API(), "run.inspect", `{"id": %q, "wait_seconds": 60}`, started.ID)
	if err := json.Unmarshal(run.Output, input); err != nil {
		h.t.Fatalf("%s: %v", run.Output, err)
	}
	return started.ID
}

// form returns a multipart body and its header. Each part is the rest of its Content-Disposition, "|" and its content.
func form(boundary string, parts ...string) (body, header string) {
	for _, part := range parts {
		disposition, content, _ := strings.Cut(part, "|")
		body += fmt.Sprintf("--%s\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n", boundary, disposition, content)
	}
	return body + "--" + boundary + "--\r\n", "Content-Type: multipart/form-data; boundary=" + boundary
}

func TestAWebhookTakesTheFilesOfAForm(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind))
	h := r.hook("form", `{"type": "object", "properties": {"count": {"type": "integer"}, "zip": {"type": "string"},
		"scan": {"$ref": "wf:file"}, "more": {"type": "array", "items": {"$ref": "wf:file"}}, "none": {"$ref": "wf:file"}}}`)
	parts := []string{
		`name="count"|12`, `name="zip"|01234`, `name="tag"|a`, `name="tag"|b`, `name="none"; filename=""|`,
		"name=\"scan\"; filename=\"../../scan.png\"|\x89PNG\x00", `name="more"; filename="a.txt"|text`,
	}
	var input struct {
		Count int
		Zip   string
		Tag   []string
		Scan  capability.File
		More  []capability.File
		None  any
	}
	body, header := form("first", parts...)
	run := h.deliver(&input, "", body, header, "Idempotency-Key: 1")
	if got := fmt.Sprintln(input.Count, input.Zip, input.Tag, input.Scan.Name, len(input.More), input.None); got != "12 01234 [a b] scan.png 1 <nil>\n" {
		t.Fatalf("the input is %+v", input)
	}
	if r.contentOf(input.Scan) != "\x89PNG\x00" || r.contentOf(input.More[0]) != "text" {
		t.Errorf("the files of %+v differ", input)
	}

	again, otherHeader := form("second", parts...)
	if repeat := h.deliver(&input, "", again, otherHeader, "Idempotency-Key: 1"); repeat != run {
		t.Errorf("a repeat with another boundary started %s", repeat)
	}
	nameless, _ := form("first", `filename="a"|a`)
	binary, _ := form("first", "name=\"zip\"|\xff\xff")
	crowded, _ := form("first", strings.Split(strings.Repeat(`name="a"|,`, 1000)+`name="a"|`, ",")...)
	for _, c := range []struct{ body, key, want string }{
		{strings.Replace(body, "PNG", "GIF", 1), "1", "with another body"},
		{body[:len(body)-20], "2", "cut off"},
		{body[:20], "2", "cut off"},
		{strings.Replace(body, "12", "a dozen", 1), "2", "count: expected integer, found string"},
		{nameless, "2", "a part has no name"},
		{binary, "2", "must be text"},
		{crowded, "2", "more than 1000 parts"},
	} {
		if status, text := send(t, http.MethodPost, h.url, c.body, header, h.proof, "Idempotency-Key: "+c.key); status/100 != 4 || !strings.Contains(text, c.want) {
			t.Errorf("want %q, got %d %s", c.want, status, text)
		}
	}
}

func TestAWebhookTakesAWholeBodyAsAFile(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind))
	const pdf = "%PDF-1.7\n\xe2\xe3\x00"
	var input struct{ Body, Export capability.File }
	untyped := r.hook("untyped", `{}`)
	untyped.deliver(&input, "", pdf, "Content-Type: application/pdf")
	if input.Body.ContentType != "application/pdf" || r.contentOf(input.Body) != pdf {
		t.Errorf("the body is %+v", input.Body)
	}
	if status, text := send(t, http.MethodPost, untyped.url, "{broken", "Content-Type: text/plain", untyped.proof); status != http.StatusBadRequest {
		t.Errorf("broken JSON got %d %s", status, text)
	}

	typed := r.hook("typed", `{"type": "object", "properties": {"export": {"$ref": "wf:file"}}}`)
	typed.deliver(&input, "?name=may.csv", " K\xf6ln;1\r\n", "Content-Type: text/csv")
	if input.Export.Name != "may.csv" || r.contentOf(input.Export) != " K\xf6ln;1\r\n" {
		t.Errorf("the export is %+v", input.Export)
	}

	if status, text := send(t, http.MethodPost, typed.url, "{broken", typed.proof); !strings.Contains(text, "must be JSON") {
		t.Errorf("broken JSON got %d %s", status, text)
	}

	var plain struct{ N int }
	for _, mislabelled := range []string{"application/octet-stream", "multipart/form-data"} {
		plain.N = 0
		if untyped.deliver(&plain, "", `{"n": 1}`, "Content-Type: "+mislabelled); plain.N != 1 {
			t.Errorf("JSON as %s was not read", mislabelled)
		}
	}
}

func TestAWebhookKeepsNothingOfADeliveryWithoutProof(t *testing.T) {
	dir := t.TempDir()
	r := start(t, configIn(t, dir, everyKind))
	h := r.hook("hook", `{}`)
	const content = "the content of an attachment"
	isKept := func() (found bool) {
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && info.Size() == int64(len(content)) {
				found = true
			}
			return nil
		})
		return found
	}
	body, header := form("x", `name="a"; filename="a"|`+content)
	if status, _ := send(t, http.MethodPost, h.url, body, header, "X-Hub-Signature-256: sha256=00"); status != http.StatusUnauthorized || isKept() {
		t.Errorf("a wrong signature got %d, and its file is kept: %v", status, isKept())
	}
	if h.deliver(new(any), "", body, header); !isKept() {
		t.Error("this test can't find a file that is kept")
	}
}
