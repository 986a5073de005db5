//go:build unix

package e2e_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// shelfSpec requires a path value and a query value, which a link to a next page takes the place of.
const shelfSpec = `{"openapi": "3.1.0", "info": {"title": "Shelf", "version": "1"}, "paths": {"/shelves/{name}": {"get": {
	"operationId": "list",
	"parameters": [{"name": "name", "in": "path", "required": true, "schema": {"type": "string"}},
		{"name": "page", "in": "query", "required": true, "schema": {"type": "integer"}}],
	"responses": {"200": {"description": "A page", "content": {"application/json": {"schema": {"type": "array", "items": {"type": "integer"}}}}}}}}}}`

const shelfPageSize = 3

// shelf is an HTTP API whose pages, from 0, count up the numbers from 0. Each but the last links to the next.
type shelf struct {
	url string

	mu sync.Mutex
	// keys has the Idempotency-Key of each request, by page.
	keys [][]string
}

// newShelf calls meet before it answers a request. Visit counts a page's requests from 1. A status other than 0 is the answer.
func newShelf(t *testing.T, pages int, meet func(r *http.Request, page, visit int) (status int)) *shelf {
	s := &shelf{keys: make([][]string, pages)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("page"))
		s.mu.Lock()
		s.keys[page] = append(s.keys[page], r.Header.Get("Idempotency-Key"))
		visit := len(s.keys[page])
		s.mu.Unlock()
		if status := meet(r, page, visit); status != 0 {
			w.WriteHeader(status)
			return
		}
		if page+1 < pages {
			w.Header().Set("Link", fmt.Sprintf(`</more?page=%d>; rel="next"`, page+1))
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(numbers(page*shelfPageSize, shelfPageSize))
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func numbers(from, count int) []byte {
	list := make([]int, count)
	for i := range list {
		list[i] = from + i
	}
	data, _ := json.Marshal(list)
	return data
}

// serve starts a server that has the shelf as the openapi source doc, and as the http source plain.
func (s *shelf) serve(rig waitRig) node {
	p := rig.project(fmt.Sprintf(`"sources": [{"kind": "openapi", "id": "doc", "spec_path": "shelf.json", "base_url": %q},
		{"kind": "http", "id": "plain", "base_url": %[1]q}]`, s.url))
	p.Write("shelf.json", shelfSpec)
	return serveNode(p)
}

func (s *shelf) keysOf(page int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.keys[page])
}

const followLinks = `"pages": {"items": "${page.body}", "while": "${has(page.links.next)}", "next": {"url": "${page.links.next}"}}`

// The kills come once before the run has a snapshot, and once after.
func TestAKillBetweenPagesRepeatsNoneAndLosesNoItem(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		const pages = 90
		killAt := []int{2, 80}
		asked := make(chan struct{}, len(killAt))
		api := newShelf(t, pages, func(r *http.Request, page, visit int) int {
			if slices.Contains(killAt, page) && visit == 1 {
				asked <- struct{}{}
				<-r.Context().Done()
			}
			return 0
		})
		n := api.serve(rig)
		n.publish(t, "w", `{"id": "all", "use": "doc.list", "input": {"path": {"name": "a"}, "query": {"page": 0}}, `+followLinks+`}`, "")
		id := n.start("w", "")
		for range killAt {
			harness.Eventually(t, "the page to be asked for", func() bool { return len(asked) > 0 })
			<-asked
			n.Kill()
			n.Restart()
		}
		n.await(id).Want(t, "status", "completed", "output", string(numbers(0, pages*shelfPageSize)))
		for page := range pages {
			want := 1
			if slices.Contains(killAt, page) {
				want = 2 // It had not been answered.
			}
			if got := len(api.keysOf(page)); got != want {
				t.Errorf("page %d was asked for %d times, want %d", page, got, want)
			}
		}
	})
}

func TestEachPageOfAPostHasItsOwnKeyAndRetries(t *testing.T) {
	t.Parallel()
	api := newShelf(t, 4, func(r *http.Request, page, visit int) int {
		switch {
		case r.URL.Path == "/wrong":
			return http.StatusUnprocessableEntity
		case page == 1 && visit == 1, page == 2 && visit == 1:
			return http.StatusServiceUnavailable
		}
		return 0
	})
	n := api.serve(waitRig{t: t})
	draft := n.Call("draft.create", `{"id": "w", "workflow": {"name": "w", "steps": [{"id": "all", "use": "plain.post",
		"input": {"path": "/{name}", "params": {"name": "${input.name}"}, "query": {"page": 0}, "body": {}},
		"retry": {"attempts": 2, "backoff": "1ms"}, `+followLinks+`}]}}`).Want(t, "diagnostics/0/code", "retry_repeats_effect")
	n.Call("draft.patch", harness.Params{"id": "w", "revision": 1, "patch": draft.At("diagnostics/0/fix")}).Want(t, "diagnostics", "[]")

	run := n.Call("publish", `{"draft": "w", "input": {"name": "search"}}`).At("run").Want(t, "output", string(numbers(0, 4*shelfPageSize)))
	for page, attempts := range []int{1, 2, 2, 1} {
		want := slices.Repeat([]string{fmt.Sprintf("%s/all.page[%d]", run.At("id"), page)}, attempts)
		if got := api.keysOf(page); !slices.Equal(got, want) {
			t.Errorf("the keys of page %d are %q, want %q", page, got, want)
		}
	}

	n.Call("run.start", `{"deployment": "w.default", "input": {"name": "wrong"}}`).
		Want(t, "error/step", "all.page[0]", "error/data/status", "422", "trace_count", "2")
}

func TestTheCheckWarnsOfACursorWrittenIntoTheNextPath(t *testing.T) {
	t.Parallel()
	n := newShelf(t, 1, nil).serve(waitRig{t: t})
	draft := n.Call("draft.create", `{"id": "w", "workflow": {"name": "w", "steps": [{"id": "all", "use": "plain.get", "input": {"path": "/a"},
		"pages": {"items": "${page.body.rows}", "while": "${page.body.more}", "next": {"path": "/a/${page.body.cursor}"}}}]}}`).
		Want(t, "diagnostics/0/code", "unescaped_address", "diagnostics/0/path", "/steps/0/pages/next/path")
	n.Call("draft.patch", harness.Params{"id": "w", "revision": 1, "patch": draft.At("diagnostics/0/fix")}).Want(t, "diagnostics", "[]")
}
