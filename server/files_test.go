package server_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/rpcfront"
)

// upload stores a file over HTTP, and returns its value.
func (r *running) upload(name, content string, headers ...string) capability.File {
	r.t.Helper()
	status, text := send(r.t, http.MethodPost, r.base()+"/files?name="+url.QueryEscape(name), content, headers...)
	var file capability.File
	if status != http.StatusCreated || json.Unmarshal([]byte(text), &file) != nil {
		r.t.Fatalf("%s: %d %s", name, status, text)
	}
	return file
}

func (r *running) contentOf(file capability.File) string {
	r.t.Helper()
	_, text := send(r.t, http.MethodGet, r.base()+"/files/"+file.ID, "")
	return text
}

func TestAFileIsServedAsAnAttachmentToAViewer(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind+`, "limits": {"max_request_bytes": 2000}, `+team(t, "")))
	page := "<script>alert(1)</script>" + strings.Repeat(" ", 5000)
	file := r.upload(`../../"Köln";.html`, page, as("operator"), "Content-Type: text/html")
	if file.Name != `"Köln";.html` || file.ContentType != "text/html" || file.Size != int64(len(page)) {
		t.Errorf("stored %+v", file)
	}

	address := r.base() + "/files/" + file.ID
	got := exchange(t, http.MethodGet, address, "", as("viewer"))
	disposition, params, _ := mime.ParseMediaType(got.header.Get("Content-Disposition"))
	isInert := got.header.Get("Content-Type") == "application/octet-stream" && got.header.Get("X-Content-Type-Options") == "nosniff"
	if got.text != page || disposition != "attachment" || params["filename"] != file.Name || !isInert {
		t.Errorf("served %d %v", got.status, got.header)
	}
	if _, text := send(t, http.MethodGet, address, "", as("viewer"), "Range: bytes=1-6"); text != "script" {
		t.Errorf("a range gave %q", text)
	}

	for _, c := range []struct {
		method, path, header string
		status               int
		want                 string
	}{
		{"GET", "/files/" + file.ID, "X: none", 401, "Bearer"},
		{"GET", "/ui/files/" + file.ID, "X: none", 401, "sign in"},
		{"POST", "/files?name=a", as("viewer"), 403, "needs the role operator"},
		{"POST", "/files", as("operator"), 400, "?name="},
		{"PUT", "/files?name=a", as("operator"), 405, "POST /files"},
		{"GET", "/files", as("admin"), 405, "GET /files/ID"},
		{"GET", "/files/unknown", as("viewer"), 404, `"not_found"`},
		{"GET", "/files/..%2Fworkflow.db", as("viewer"), 404, `"not_found"`},
	} {
		if status, text := send(t, c.method, r.base()+c.path, "", c.header); status != c.status || !strings.Contains(text, c.want) {
			t.Errorf("%s %s: %d %s", c.method, c.path, status, text)
		}
	}
}

func TestABadUploadIsRefusedWithItsCause(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind+`, "limits": {"max_file_bytes": 10}`))
	const head = "POST /files?name=a HTTP/1.1\r\nHost: localhost\r\n"
	for rest, want := range map[string]string{
		"Content-Length: 11\r\nExpect: 100-continue\r\n\r\n":                          "413 has 11 bytes, which exceeds max_file_bytes (10)",
		"Transfer-Encoding: chunked\r\n\r\nb\r\n0123456789a\r\n0\r\n\r\n":             "413 max_file_bytes",
		"Content-Length: 9\r\n\r\n0123":                                               "400 cut off after 4 bytes",
		"Transfer-Encoding: chunked\r\n\r\n2\r\n01\r\n":                               "400 cut off after 2 bytes",
		"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 1\r\n\r\n-": "400 --data-binary",
	} {
		conn := r.dial("%s", head+rest)
		_ = conn.CloseWrite()
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		text := string(must(io.ReadAll(response.Body)))
		response.Body.Close()
		status, cause, _ := strings.Cut(want, " ")
		if fmt.Sprint(response.StatusCode) != status || !strings.Contains(text, cause) {
			t.Errorf("%q: %s %s", rest, response.Status, text)
		}
	}
}

func TestAnUploadLastsWhileItsBytesKeepComing(t *testing.T) {
	r := startWithTimeouts(t, short, short, long)
	const head = "POST /files?name=a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 6\r\nConnection: close\r\n\r\n"
	stalled := r.dial(head + "x")
	slow := r.dial(head)
	pace := time.NewTicker(short / 4)
	defer pace.Stop()
	for range 6 {
		<-pace.C
		must(slow.Write([]byte("x")))
	}
	if text := string(must(io.ReadAll(slow))); !strings.Contains(text, `"size":6`) {
		t.Errorf("the slow upload got %s", text)
	}
	if text := string(must(io.ReadAll(stalled))); !strings.Contains(text, "cut off after 1 bytes") {
		t.Errorf("the stalled upload got %s", text)
	}
}

func TestASenderThatReadsOnlyAfterSendingGetsTheRefusalOfItsUpload(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), `"transports": [{"kind": "rpc_http", "port": 0}], "limits": {"max_file_bytes": 10}`))
	const size = 16 << 20 // More than the sockets buffer.
	sender := r.dial("POST /files?name=a HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n")
	if _, err := fmt.Fprintf(sender, "%x\r\n%s\r\n0\r\n\r\n", size, make([]byte, size)); err != nil {
		t.Fatal(err)
	}
	if text := string(must(io.ReadAll(sender))); !strings.Contains(text, "max_file_bytes") {
		t.Errorf("the upload got %s", text)
	}
}

func TestTheClientFindsFilesBesideItsEndpoint(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), `"transports": [{"kind": "rpc_http", "port": 0, "path": "/api/rpc"}], "limits": {"max_file_bytes": 10}`))
	client := rpcfront.NewClient(r.urls[0], rpcfront.ClientOptions{})
	defer client.Close()
	for _, content := range []string{"a;b", ""} {
		put := must(client.PutFile(t.Context(), "März & April.csv", "text/csv", strings.NewReader(content), int64(len(content))))
		opened, body, err := client.OpenFile(t.Context(), put.ID)
		if err != nil || opened != put || string(must(io.ReadAll(body))) != content {
			t.Fatalf("put %+v, and opened %+v: %v", put, opened, err)
		}
		body.Close()
	}
	large := make([]byte, 4<<20)
	for _, size := range []int64{int64(len(large)), -1} {
		if _, err := client.PutFile(t.Context(), "large", "", bytes.NewReader(large), size); diag.AsError(err).Code != diag.TooLarge {
			t.Errorf("with the size %d: %v", size, err)
		}
	}
}

func TestAFileThatIsNotStoredIsRefusedBeforeItIsUsed(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind))
	const workflow = `{"name": "w", "input_schema": {"type": "object", "properties": {"docs": {"type": "array", "items": {"$ref": "wf:file"}}}},
		"steps": [{"id": "ask", "interrupt": {"message": "Which?", "resume_schema": {"$ref": "wf:file"}}}]}`
	invoke(t, r.API(), "publish", `{"workflow": %s}`, workflow)
	file := r.upload("a.txt", "a")
	stored := string(must(json.Marshal(file)))
	unknown := strings.Replace(stored, file.ID, "unknown", 1)
	altered := strings.Replace(stored, `"size":1`, `"size":2`, 1)

	// Where the schema has no file, such an object is only data.
	run := invoke(t, r.API(), "run.start", `{"deployment": "w.default", "input": {"docs": [%s], "other": %s}}`, stored, unknown)
	for _, c := range []struct{ operation, params, path, want string }{
		{"run.start", `{"deployment": "w.default", "input": {"docs": [` + stored + `,` + unknown + `]}}`, "/input/docs/1", "upload it again"},
		{"run.start", `{"deployment": "w.default", "input": {"docs": [` + altered + `]}}`, "/input/docs/0", "has the size 1"},
		{"publish", `{"workflow": ` + workflow + `, "input": {"docs": [` + unknown + `]}}`, "/input/docs/0", "upload it again"},
		{"run.resume", `{"id": "` + run.ID + `", "payload": ` + unknown + `}`, "/payload", "deleted with the last run"},
	} {
		_, err := r.API().Invoke(t.Context(), c.operation, []byte(c.params))
		if err == nil {
			t.Fatalf("%s was accepted", c.params)
		}
		if cause := diag.AsError(err); cause.Code != diag.InvalidParams || cause.Diagnostics[0].Path != c.path || !strings.Contains(cause.Message, c.want) {
			t.Errorf("%s: %+v", c.operation, cause)
		}
	}
	if resumed := invoke(t, r.API(), "run.resume", `{"id": %q, "payload": %s}`, run.ID, stored); resumed.Status != "completed" {
		t.Errorf("the run is %s", resumed.Status)
	}
}

func TestAnMCPClientReadsFilesAndTheirSchema(t *testing.T) {
	r := start(t, configIn(t, t.TempDir(), everyKind))
	session := r.mcp("2025-11-25", "").(tools).session
	read := func(id string) (*mcp.ReadResourceResult, error) {
		return session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "wf://files/" + id})
	}
	if got := must(read(r.upload("a", "Köln", "Content-Type: text/csv").ID)).Contents[0]; got.Text != "Köln" || got.MIMEType != "text/csv" {
		t.Errorf("text came as %+v", got)
	}
	if got := must(read(r.upload("b", "\x89PNG\x00").ID)).Contents[0]; string(got.Blob) != "\x89PNG\x00" {
		t.Errorf("bytes came as %+v", got)
	}
	large := r.upload("c", strings.Repeat("x", 8<<20+1))
	for id, want := range map[string]string{large.ID: "wf file get " + large.ID, "unknown": "not found"} {
		if _, err := read(id); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", id, err)
		}
	}

	invoke(t, r.API(), "publish", `{"tool": true, "workflow": {"name": "w", "steps": [],
		"input_schema": {"type": "object", "properties": {"doc": {"$ref": "wf:file"}}}}}`)
	for tool := range session.Tools(t.Context(), nil) {
		if strings.HasPrefix(tool.Name, "flow_") {
			if schema := string(must(json.Marshal(tool.InputSchema))); strings.Contains(schema, "$ref") || !strings.Contains(schema, `"sha256"`) {
				t.Errorf("the tool takes %s", schema)
			}
			return
		}
	}
	t.Error("the workflow is no tool")
}
