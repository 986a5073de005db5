//go:build unix

package e2e_test

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

const passingConfig = `{"server": {%s "limits": {"max_value_bytes": 100000}, "sources": [
	{"kind": "http", "id": "site", "base_url": %q},
	{"kind": "python", "id": "py", "module": "ops"},
	{"kind": "smtp", "id": "mail", "host": "127.0.0.1", "port": %d, "tls": "none", "from": "wf@example.com"}]}}`

const passingModule = `import hashlib
from wf_authoring import File

def digest(file: File) -> File:
    result = File.new("Prüfsumme.txt")
    with file.open() as content:
        result.path.write_text(hashlib.sha256(content.read()).hexdigest())
    return result

registry = [digest]
`

const passingWorkflow = `{"name": "pass", "steps": [
	{"id": "fetch", "use": "site.get", "input": {"path": "/scan.pdf", "download": true}},
	{"id": "send", "use": "site.post", "input": {"multipart": {"doc": "${steps.fetch.body}"}}},
	{"id": "digest", "use": "py.digest", "input": {"file": "${steps.fetch.body}"}},
	{"id": "read", "use": "wf.file.read", "input": {"file": "${steps.digest.result}"}},
	{"id": "mail", "use": "mail.send", "input": {"to": "bob@example.com", "subject": "Scan",
		"attachments": ["${steps.fetch.body}", "${steps.digest.result}"]}}],
	"output": {"file": "${steps.fetch.body}", "uploaded": "${steps.send.body}", "in_python": "${steps.read.text}"}}`

func TestAFileGoesFromADownloadToAnUploadToPythonAndToAMail(t *testing.T) {
	t.Parallel()
	content := make([]byte, 3<<20+1)
	_, _ = rand.Read(content)
	sum := fmt.Sprintf("%x", sha256.Sum256(content))

	for _, store := range []string{"sqlite", "postgres"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			stores := ""
			env := []string{"WF_STORE_KEY=" + strings.Repeat("k3y", 16)}
			if store == "postgres" {
				stores = `"store": {"kind": "postgres", "url_env": "WF_DATABASE_URL"},`
				env = append(env, "WF_DATABASE_URL="+pgtest.URL(t))
			}
			inbox := harness.StartMailpit(t)
			p := harness.New(t, fmt.Sprintf(passingConfig, stores, serveAndHash(t, content), inbox.SMTPPort))
			temp := t.TempDir()
			p.Env = append(env, "TMPDIR="+temp)
			p.Write("ops.py", passingModule)
			s := p.Serve()

			run := s.Call("publish", `{"workflow": `+passingWorkflow+`, "input": {}, "wait_seconds": 45}`).
				Want(t, "diagnostics", "[]", "run/status", "completed").At("run/output")
			run.Want(t, "file/sha256", sum, "file/size", strconv.Itoa(len(content)), "uploaded", "scan.pdf "+sum, "in_python", sum)
			inbox.Get("message/latest").Want(t, "Attachments/0/FileName", "scan.pdf", "Attachments/0/ContentType", "application/pdf",
				"Attachments/1/FileName", "Prüfsumme.txt", "Attachments/1/ContentType", "text/plain")
			if !bytes.Equal([]byte(inbox.Text("message/latest/part/2")), content) {
				t.Error("the attachment differs from the download")
			}
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("%v is left in the temporary directory", left)
			}
			s.Call("cap.call", harness.Params{"name": "wf.file.read", "input": harness.Params{"file": run.At("file")}}).
				Want(t, "error/code", "too_large")
		})
	}
}

// serveAndHash starts a site that gives content to a GET, and answers an upload with its name and its hash.
func serveAndHash(t *testing.T, content []byte) (address string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "application/pdf")
			_, _ = w.Write(content)
			return
		}
		file, header, err := r.FormFile("doc")
		if err != nil || r.ContentLength < 0 {
			http.Error(w, fmt.Sprint(r.ContentLength, err), http.StatusBadRequest)
			return
		}
		hash := sha256.New()
		_, _ = io.Copy(hash, file)
		fmt.Fprintf(w, "%s %x", header.Filename, hash.Sum(nil))
	}))
	t.Cleanup(site.Close)
	return site.URL
}
