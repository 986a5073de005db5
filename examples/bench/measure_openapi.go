package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const documentsConfig = `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}], "sources": [%s]}}`

// searchWord is a word that the descriptions of nearly any API have.
const searchWord = "list"

// largeDocuments checks that an OpenAPI document costs only what is used of it.
func largeDocuments(b *bench) error {
	if b.openAPIDir == "" {
		b.report.section("The measure openapi was left out, since it needs -openapi.")
		return nil
	}
	documents, largest, err := findDocuments(b.openAPIDir)
	if err != nil {
		return err
	}
	api := newMockAPI()
	defer api.Close()

	times, err := alternate(b.rounds,
		func() (float64, error) { return timeParsing(largest) },
		func() (float64, error) { return b.timeFirstSearch(api, largest, 1) },
		func() (float64, error) { return b.timeFirstSearch(api, largest, 50) })
	if err != nil {
		return err
	}
	parsing := times[0]
	bestMatch := times[1]
	fullPage := sample(times[2])
	name := "`" + filepath.Base(largest) + "`"
	b.report.ratio(name+": read, indexed and searched", " ms", bestMatch, "parsing its JSON", parsing, atMost(2))
	b.report.section(fmt.Sprintf("A first search of %s for up to 50 matches, each with its signature, takes %s.",
		name, fullPage.format(" ms")))

	peaks, err := alternate(b.rounds, func() (float64, error) { return b.peakAfterCalls(api, documents) })
	if err != nil {
		return err
	}
	b.report.figure(fmt.Sprintf("%d OpenAPI documents, each listed and called: peak memory", len(documents)),
		" MB", peaks[0], under(150))
	return nil
}

// findDocuments returns the paths of the JSON and YAML files in dir, and that of the largest JSON file.
func findDocuments(dir string) (all []string, largest string, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, "", err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, "", err
	}
	var largestSize int64
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(path)) {
			continue
		}
		all = append(all, path)
		info, err := os.Stat(path)
		if err != nil {
			return nil, "", err
		}
		if filepath.Ext(path) == ".json" && info.Size() > largestSize {
			largest = path
			largestSize = info.Size()
		}
	}
	if largest == "" {
		return nil, "", fmt.Errorf("%s has no document in JSON", dir)
	}
	return all, largest, nil
}

// mockAPI stands in for the server of every document. It answers each request with an empty object.
type mockAPI struct {
	*httptest.Server
	requests atomic.Int64
}

func newMockAPI() *mockAPI {
	api := &mockAPI{}
	api.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		api.requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}")
	}))
	return api
}

// serveDocuments starts wf serve on an empty store, with a source for each document.
func (b *bench) serveDocuments(api *mockAPI, documents ...string) (*wfServer, error) {
	dir, err := os.MkdirTemp(b.dir, "server")
	if err != nil {
		return nil, err
	}
	var sources []string
	for i, document := range documents {
		const source = `{"kind": "openapi", "id": %q, "spec_path": %q, "base_url": %q}`
		sources = append(sources, fmt.Sprintf(source, sourceID(i), document, api.URL))
	}
	config := filepath.Join(dir, "wf.config.json")
	if err := os.WriteFile(config, fmt.Appendf(nil, documentsConfig, strings.Join(sources, ", ")), 0o600); err != nil {
		return nil, err
	}
	program, err := b.wfProgram()
	if err != nil {
		return nil, err
	}
	return b.startServer(exec.CommandContext(b.ctx, program, "--config", config, "serve"))
}

func sourceID(document int) string { return fmt.Sprint("api", document) }

// timeParsing returns the milliseconds that encoding/json takes for a file.
func timeParsing(path string) (float64, error) {
	runtime.GC() // The last round's garbage must not count.
	began := time.Now()
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return 0, err
	}
	return milliseconds(time.Since(began)), nil
}

// timeFirstSearch returns the milliseconds of a search in a new server, which has not read the document yet.
func (b *bench) timeFirstSearch(api *mockAPI, document string, limit int) (float64, error) {
	server, err := b.serveDocuments(api, document)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	_, err = b.listCapabilities(server, `{"source": %q, "query": %q, "limit": %d}`, sourceID(0), searchWord, limit)
	took := time.Since(began)
	return milliseconds(took), errors.Join(err, server.stop())
}

// peakAfterCalls returns the peak megabytes of a new server, in which each document has been called once.
func (b *bench) peakAfterCalls(api *mockAPI, documents []string) (float64, error) {
	server, err := b.serveDocuments(api, documents...)
	if err != nil {
		return 0, err
	}
	for i, document := range documents {
		if err := b.callOnce(server, api, sourceID(i)); err != nil {
			return 0, fmt.Errorf("%s: %w", document, err)
		}
	}
	peak := peakMegabytes(server.pid)
	return peak, server.stop()
}

// callOnce lists a source, and calls the first of its capabilities that needs no input.
func (b *bench) callOnce(server *wfServer, api *mockAPI, source string) error {
	before := api.requests.Load()
	cursor := ""
	for {
		page, err := b.listCapabilities(server, `{"source": %q, "cursor": %q}`, source, cursor)
		if err != nil {
			return err
		}
		for _, item := range page.Items {
			// A capability that needs input is refused, and nothing is sent.
			_, err := server.call(b.ctx, "cap.call", fmt.Sprintf(`{"name": %q, "input": {}}`, item.Name))
			if api.requests.Load() > before {
				return err
			}
		}
		if page.NextCursor == "" {
			return errors.New("no call without input reached the API")
		}
		cursor = page.NextCursor
	}
}

// capabilityPage is a reply of cap.list.
type capabilityPage struct {
	Items      []struct{ Name string }
	NextCursor string `json:"next_cursor"`
}

// listCapabilities fails if it finds none.
func (b *bench) listCapabilities(server *wfServer, format string, args ...any) (capabilityPage, error) {
	var page capabilityPage
	text, err := server.call(b.ctx, "cap.list", fmt.Sprintf(format, args...))
	if err != nil {
		return page, err
	}
	if err := json.Unmarshal(text, &page); err != nil || len(page.Items) == 0 {
		return page, fmt.Errorf("cap.list gave %s", text)
	}
	return page, nil
}
