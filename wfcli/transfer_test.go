package wfcli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
