package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
)

const valueConfig = `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}], "sources": [
	{"kind": "http", "id": "site", "base_url": %q}]}}`

const valueWorkflow = `{"name": "pass", "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
	"steps": [
	{"id": "fetch", "use": "site.get", "input": {"path": "${input.path}"}},
	{"id": "send", "use": "site.post", "input": {"path": "${input.path}", "body": "${steps.fetch.body}"}}],
	"output": {"same": "${steps.send.body}"}}`

// valueShape is a kind of value. Its JSON is compact and has sorted keys, so that wf sends the same bytes on.
type valueShape struct {
	name string
	json func(size int) []byte
}

var valueShapes = []valueShape{
	{name: "a long text", json: longText},
	{name: "a list of small records", json: smallRecords},
}

// largeValue measures what a value costs in memory, on its way from one call's reply into the next call's input.
func largeValue(b *bench) error {
	size := b.scaled(10*megabyte, 100_000)
	for _, shape := range valueShapes {
		large := shape.json(size)
		site := newValueSite(map[string][]byte{"/small": shape.json(1000), "/large": large})
		results, err := alternate(b.rounds, func() (float64, error) { return b.peakRise(site.URL) })
		site.Close()
		if err != nil {
			return err
		}
		sizes := sampleOf(results[0], func(float64) float64 { return float64(len(large)) / megabyte })
		b.report.ratio(shape.name+" through a step: the rise of peak memory", " MB", results[0], "its JSON", sizes, atMost(4))
	}
	return nil
}

// longText has characters that JSON escapes, and others beyond ASCII, as most texts do.
func longText(size int) []byte {
	const line = `The café on the corner opens at seven, and its \"usual\" is a coffee with a roll.\n`
	return []byte(`{"text":"` + strings.Repeat(line, size/len(line)) + `"}`)
}

func smallRecords(size int) []byte {
	list := []byte("[")
	for id := 0; len(list) < size; id++ {
		list = fmt.Appendf(list, `{"active":true,"email":"user%[1]d@example.com","id":%[1]d,"name":"User %[1]d","plan":"team","total":%d.25},`, id, id%500)
	}
	list[len(list)-1] = ']'
	return list
}

// newValueSite answers a GET with the path's value, and a POST with whether its body is that value.
// It doesn't announce a large reply's length, as most APIs don't.
func newValueSite(values map[string][]byte) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodGet {
			_, _ = w.Write(values[r.URL.Path])
			return
		}
		body, _ := io.ReadAll(r.Body) // One that broke off is not the value.
		fmt.Fprint(w, bytes.Equal(body, values[r.URL.Path]))
	}))
}

// peakRise passes the large value through a new server, and returns by how many megabytes the server's peak
// exceeds what it had before. A small value goes first, so that the pages of the program don't count.
func (b *bench) peakRise(address string) (float64, error) {
	defer os.RemoveAll(filepath.Dir(storeFile(b.dir)))
	server, err := b.serveWith(map[string]string{"wf.config.json": fmt.Sprintf(valueConfig, address)})
	if err != nil {
		return 0, err
	}
	if _, err := server.call(b.ctx, "publish", `{"workflow": `+valueWorkflow+`}`); err != nil {
		return 0, err
	}
	if err := b.passValue(server, "/small"); err != nil {
		return 0, err
	}
	before := residentMegabytes(server.pid)
	if err := b.passValue(server, "/large"); err != nil {
		return 0, err
	}
	rise := peakMegabytes(server.pid) - before
	return rise, server.stop()
}

func (b *bench) passValue(server *wfServer, path string) error {
	params := fmt.Sprintf(`{"deployment": "pass.default", "input": {"path": %q}, "wait_seconds": 55}`, path)
	text, err := server.call(b.ctx, "run.start", params)
	if err != nil {
		return err
	}
	var run struct{ Output struct{ Same bool } }
	if err := json.Unmarshal(text, &run); err != nil || !run.Output.Same {
		return fmt.Errorf("the run gave %s", text)
	}
	return nil
}
