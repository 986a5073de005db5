package main

import (
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

const mebibyte = 1 << 20

const filesConfig = `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}], "sources": [
	{"kind": "http", "id": "site", "base_url": %q},
	{"kind": "python", "id": "py", "path": ".", "module": "count"}]}}`

const filesModule = `from wf_authoring import File


def count(file: File) -> int:
    total = 0
    with file.open() as content:
        while block := content.read(1 << 20):
            total += len(block)
    return total


registry = [count]
`

const filesWorkflow = `{"name": "move", "steps": [
	{"id": "fetch", "use": "site.get", "timeout": "5m", "input": {"path": "/large.bin", "download": true}},
	{"id": "send", "use": "site.post", "timeout": "5m", "input": {"path": "/", "multipart": {"file": "${steps.fetch.body}"}}},
	{"id": "count", "use": "py.count", "timeout": "5m", "input": {"file": "${steps.fetch.body}"}}],
	"output": {"sha256": "${steps.fetch.body.sha256}", "uploaded": "${steps.send.body}", "counted": "${steps.count.result}"}}`

// fileMove is the result of one round. A plain copy has only the first two fields.
type fileMove struct {
	seconds   float64
	sha256    string
	peakMB    float64
	journalKB float64
}

// largeFile checks that a file is streamed: it costs neither memory nor journal, and little more time than a copy.
func largeFile(b *bench) error {
	size := int64(b.scaled(1024, 1)) * mebibyte
	site := newFileSite(size)
	defer site.Close()
	results, err := alternate(b.rounds,
		func() (fileMove, error) { return b.moveThroughWF(site.URL, size) },
		func() (fileMove, error) { return b.copyPlainly(site.URL) })
	if err != nil {
		return err
	}
	moves := results[0]
	copies := results[1]
	if moves[0].sha256 != copies[0].sha256 {
		return fmt.Errorf("wf's file has the hash %s, and the copy has %s", moves[0].sha256, copies[0].sha256)
	}

	speed := func(m fileMove) float64 { return float64(size) / megabyte / m.seconds }
	name := fmt.Sprintf("a file of %s MiB, downloaded, uploaded and read by Python", formatCount(int(size/mebibyte)))
	b.report.ratio(name, " MB/s", sampleOf(moves, speed), "a plain copy", sampleOf(copies, speed), atLeast(0.5))
	b.report.figure("the server's peak memory", " MB", sampleOf(moves, func(m fileMove) float64 { return m.peakMB }), under(100))
	b.report.figure("the run's journal", " kB", sampleOf(moves, func(m fileMove) float64 { return m.journalKB }), under(10))
	return nil
}

// newFileSite serves size random bytes to a GET, and answers a POST with the length of its body.
func newFileSite(size int64) *httptest.Server {
	block := make([]byte, mebibyte)
	_, _ = rand.Read(block) // It never fails.
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			// Without the wrapper, Discard would read in its own small blocks.
			received, _ := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, mebibyte))
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, received)
			return
		}
		w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
		for range size / mebibyte {
			_, _ = w.Write(block)
		}
	}))
}

// copyPlainly downloads the file, hashes it and syncs it.
func (b *bench) copyPlainly(address string) (fileMove, error) {
	began := time.Now()
	req, err := http.NewRequestWithContext(b.ctx, http.MethodGet, address, nil)
	if err != nil {
		return fileMove{}, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return fileMove{}, err
	}
	defer resp.Body.Close()
	file, err := os.CreateTemp(b.dir, "copy")
	if err != nil {
		return fileMove{}, err
	}
	defer os.Remove(file.Name())
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(file, hash), resp.Body)
	err = errors.Join(err, file.Sync(), file.Close())
	return fileMove{seconds: time.Since(began).Seconds(), sha256: hex.EncodeToString(hash.Sum(nil))}, err
}

// moveThroughWF runs filesWorkflow once, on a new server whose store it then deletes.
func (b *bench) moveThroughWF(address string, size int64) (fileMove, error) {
	dir, err := os.MkdirTemp(b.dir, "server")
	if err != nil {
		return fileMove{}, err
	}
	defer os.RemoveAll(dir)
	server, err := b.serveFiles(dir, address)
	if err != nil {
		return fileMove{}, err
	}
	if _, err := server.call(b.ctx, "publish", `{"workflow": `+filesWorkflow+`}`); err != nil {
		return fileMove{}, err
	}

	began := time.Now()
	text, err := server.call(b.ctx, "run.start", `{"deployment": "move.default", "wait_seconds": 55}`)
	if err != nil {
		return fileMove{}, err
	}
	move := fileMove{seconds: time.Since(began).Seconds(), peakMB: peakMegabytes(server.pid)}
	var run struct {
		Output struct {
			SHA256            string
			Uploaded, Counted int64
		}
	}
	if err := json.Unmarshal(text, &run); err != nil || run.Output.Uploaded < size || run.Output.Counted != size {
		return fileMove{}, fmt.Errorf("the run gave %s", text)
	}
	move.sha256 = run.Output.SHA256

	if err := server.stop(); err != nil {
		return fileMove{}, err
	}
	move.journalKB, err = journalKilobytes(dir)
	return move, err
}

func (b *bench) serveFiles(dir, address string) (*wfServer, error) {
	program, err := b.wfProgram()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "wf.config.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, filesConfig, address), 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "count.py"), []byte(filesModule), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(b.ctx, program, "--config", config, "serve")
	cmd.Env = append(os.Environ(), "TMPDIR="+dir) // Python's copy goes to the same disk as the store.
	return b.startServer(cmd)
}

// journalKilobytes returns the size of all journal entries in the store of a directory.
func journalKilobytes(dir string) (float64, error) {
	db, err := sql.Open("sqlite", storeFile(dir))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var bytes float64
	err = db.QueryRow(`SELECT sum(length(data)) FROM journal`).Scan(&bytes)
	return bytes / 1000, err
}
