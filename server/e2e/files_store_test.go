//go:build unix

package e2e_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

const storingConfig = `{"version": 1, "client": {"target": {"kind": "rpc_http", "url": "http://127.0.0.1:8765/rpc"}},
	"server": {"store": %s, "sources": [{"kind": "http", "id": "site", "base_url": %q}]}}`

const fetchStep = `{"id": "fetch", "use": "site.get", "input": {"path": "/scan.pdf", "download": true}}`

// storingNode serves the PostgreSQL store at database, or with "" one of its own on SQLite.
func storingNode(t *testing.T, database, site string) node {
	store := `{"kind": "filesystem"}`
	if database != "" {
		store = `{"kind": "postgres", "url_env": "WF_DATABASE_URL"}`
	}
	p := harness.New(t, fmt.Sprintf(storingConfig, store, site))
	p.Env = []string{"WF_DATABASE_URL=" + database, "WF_STORE_KEY=" + strings.Repeat("k", 32)}
	n := node{p.Serve(), p}
	n.Token = p.AdminToken()
	return n
}

func (n node) wantFile(t *testing.T, id string, want []byte) {
	t.Helper()
	if got := n.project.WF("file", "get", id); got.Stdout != string(want) {
		t.Fatalf("the file %s has %d bytes that differ from the %d stored: %s", id, len(got.Stdout), len(want), got.Stderr)
	}
}

func severalChunks() []byte {
	content := make([]byte, 3<<20+1)
	_, _ = rand.Read(content)
	return content
}

func TestAFileOfOneNodeIsUsedAndFreedByAnotherAndRestoredFromABackup(t *testing.T) {
	t.Parallel()
	content := severalChunks()
	site := serveAndHash(t, content)
	database := pgtest.URL(t)
	first := storingNode(t, database, site)
	second := storingNode(t, database, site)
	first.publish(t, "pass", fetchStep+`, {"id": "ask", "interrupt": {}},
		{"id": "send", "use": "site.post", "input": {"multipart": {"doc": "${steps.fetch.body}"}}},
		{"id": "both", "value": {"file": "${steps.fetch.body.id}", "uploaded": "${steps.send.body}"}}`, "")
	run := first.start("pass", "")
	first.await(run).Want(t, "status", "interrupted")
	backup := filepath.Join(t.TempDir(), "backup")
	first.Call("store.backup", harness.Params{"path": backup})
	first.Kill()

	finish := func(n node) (file string) {
		output := n.Call("run.resume", harness.Params{"id": run, "outcome": "submitted", "wait_seconds": 45}).
			Want(t, "status", "completed", "output/uploaded", fmt.Sprintf("scan.pdf %x", sha256.Sum256(content)))
		file = output.At("output/file").String()
		n.wantFile(t, file, content)
		return file
	}
	file := finish(second)
	second.Call("run.delete", harness.Params{"id": run, "confirm": true})
	if got := second.project.WF("file", "get", file); !strings.Contains(got.Stderr+got.Stdout, "there is no file") {
		t.Errorf("after its run was deleted, the file gave %d bytes and %q", len(got.Stdout), got.Stderr)
	}
	if left := queryText(t, database, `SELECT count(*)::text FROM files_chunks`); left != "0" {
		t.Errorf("%s chunks are left", left)
	}

	restored := pgtest.URL(t)
	harness.New(t, fmt.Sprintf(`{"version": 1, "server": {"store": {"root": %q}}}`, backup)).WF("store", "copy", restored).Reply(t, 0)
	finish(storingNode(t, restored, site))
}

func queryText(t *testing.T, database, query string) (text string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if err := conn.QueryRow(t.Context(), query).Scan(&text); err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAKillDuringADownloadLeavesNoReferenceToAMissingFile(t *testing.T) {
	t.Parallel()
	content := severalChunks()
	for _, store := range []string{"sqlite", "postgres"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if requests.Add(1) > 1 {
					_, _ = w.Write(content)
					return
				}
				_, _ = w.Write(content[:len(content)/2])
				<-r.Context().Done()
			}))
			t.Cleanup(site.Close)
			database := ""
			if store == "postgres" {
				database = pgtest.URL(t)
			}
			n := storingNode(t, database, site.URL)
			n.publish(t, "fetch", fetchStep, "")
			run := n.start("fetch", "")
			var partial string
			harness.Eventually(t, "a part of the file in the store", func() bool {
				partial = partlyWrittenFile(t, n, database)
				return partial != ""
			})
			n.Kill()
			n.Restart()

			file := n.await(run).Want(t, "status", "completed").At("output/body/id").String()
			n.wantFile(t, file, content)
			trace := n.Call("run.trace", harness.Params{"id": run, "full": true}).String()
			if strings.Contains(trace, partial) {
				t.Errorf("the trace names the partly written %s: %s", partial, trace)
			}
			if got := n.project.WF("file", "get", partial); !strings.Contains(got.Stderr+got.Stdout, "there is no file") {
				t.Errorf("the partly written file gave %d bytes and %q", len(got.Stdout), got.Stderr)
			}
		})
	}
}

// partlyWrittenFile returns the id of the store's only file once some of its bytes are there, and until then "".
func partlyWrittenFile(t *testing.T, n node, database string) string {
	if database != "" {
		return queryText(t, database, `SELECT coalesce(min(file), '') FROM files_chunks`)
	}
	paths, _ := filepath.Glob(filepath.Join(n.project.Dir, ".wf_store", "files", "*"))
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			return info.Name()
		}
	}
	return ""
}
