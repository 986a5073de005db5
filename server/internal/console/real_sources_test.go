package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// The run reads an order through the public MCP server for files, and sends it to a shop over HTTP.
func TestARunsPageWithRealMCPAndHTTPSources(t *testing.T) {
	t.Parallel()
	script := harness.NPMFile(t, "@modelcontextprotocol/server-filesystem/dist/index.js")
	folder := t.TempDir()
	var charges atomic.Int32
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if charges.Add(1) == 1 {
			w.WriteHeader(http.StatusPaymentRequired)
			_, _ = io.WriteString(w, `{"message": "The card was declined"}`)
			return
		}
		_, _ = io.WriteString(w, `{"receipt": "R-881"}`)
	}))
	t.Cleanup(shop.Close)
	s := serve(t, fmt.Sprintf(`"sources": [{"kind": "http", "id": "shop", "base_url": %q},
		{"kind": "mcp", "id": "files", "connect_timeout": "2m", "transport": {"kind": "stdio", "command": "node", "args": [%s, %s]}}],`,
		shop.URL, quote(script), quote(folder)))
	order := filepath.Join(folder, "order.txt")
	s.publish(`{"name": "order", "output": "${steps.charge.body}", "steps": [
		{"id": "read", "use": "files.read_text_file", "input": {"path": ` + quote(order) + `}},
		{"id": "charge", "use": "shop.post", "input": {"path": "/charges", "body": {"order": "${steps.read.content}"}}}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("order", `{}`), step("read", "error"), ".panel .notice|ENOENT", ".panel code|files.read_text_file")

	if err := os.WriteFile(order, []byte("A-1042"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.click("button|Run again from here")
	p.click("dialog button|Run again")
	p.see(step("read", "ok"), step("charge", "error"), ".news .notice|The card was declined", ".panel dd|A-1042")
	p.inspect("run-real-sources")

	p.click("button|Run again from here")
	p.click("dialog button|Run again")
	p.see(".heading .badge|Completed", ".whole dd|R-881", ".timeline summary|read reused")
	if sent := charges.Load(); sent != 2 {
		t.Errorf("the shop got %d charges, want 2", sent)
	}
}

func TestATracedRunShowsItsTraceID(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(collector.Close)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	s := serve(t, "")
	s.publish(`{"name": "w", "steps": [{"id": "v", "value": 1}]}`)
	p := s.browse()
	p.open("/runs/" + s.run("w", `{}`))
	p.until(`/trace [0-9a-f]{32}/.test(all(".heading")[0].innerText)`)
	p.inspect("run-traced")
}
