package wfcli

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
)

func TestFilesGoToAServerAndBack(t *testing.T) {
	cfg := withAdminToken(t, `{"server": {"transports": [{"kind": "rpc_http", "port": 0}]}}`)
	must(t, os.Remove(cfg.AdminTokenPath()))
	running, err := server.Open(t.Context(), cfg, server.Options{Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	defer running.Close(t.Context())
	ready := make(chan string, 1)
	go func() {
		defer close(ready)
		_ = running.Serve(t.Context(), func(urls []string) { ready <- urls[0] }) // Without a URL, the commands fail.
	}()
	address := <-ready
	wf := func(stdin string, args ...string) []byte {
		t.Helper()
		command := exec.Command("wf", append(args, "--url", address)...)
		command.Dir = t.TempDir()
		command.Stdin = strings.NewReader(stdin)
		output, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("wf %v: %v: %s", args, err, output)
		}
		return output
	}
	const content = "Köln\r\n"
	id := object.Parse(wf(content, "file", "put", "-")).Text("id")
	if got := string(wf("", "file", "get", id)); got != content {
		t.Errorf("the download has %q", got)
	}
	read := wf(content, "cap", "call", "wf.file.read", "--file", "file=-")
	if got := object.Parse(read).Object("output").Text("text"); got != content {
		t.Errorf("the call gave %s", read)
	}
}

func TestADownloadThatIsCutOffLeavesNoFile(t *testing.T) {
	peer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment")
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "the start")
	}))
	defer peer.Close()
	command := exec.Command("wf", "file", "get", "id", "out", "--url", peer.URL)
	command.Dir = t.TempDir()
	output, err := command.CombinedOutput()
	if err == nil || !strings.Contains(string(output), "cut off before its 100 bytes") {
		t.Errorf("%v: %s", err, output)
	}
	if _, err := os.Stat(filepath.Join(command.Dir, "out")); err == nil {
		t.Error("a part of the file is left")
	}
}
