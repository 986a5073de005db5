//go:build unix

package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

// waitRig is a store, on which a test starts servers.
type waitRig struct {
	t *testing.T
	// database is empty for SQLite.
	database string
}

func onBothStores(t *testing.T, test func(t *testing.T, rig waitRig)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, waitRig{t: t}) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, waitRig{t, pgtest.URL(t)}) })
}

// project has the members in its config's server, and ledger.json.
func (rig waitRig) project(members string) *harness.Project {
	if rig.database != "" {
		members += `, "store": {"kind": "postgres", "url_env": "WF_DATABASE_URL"}`
	}
	p := harness.New(rig.t, `{"version": 1, "server": {`+members+`}}`)
	p.Env = []string{"WF_DATABASE_URL=" + rig.database, "WF_STORE_KEY=" + strings.Repeat("k", 32)}
	p.Write("ledger.json", ledgerSpec)
	return p
}

func serveNode(p *harness.Project) node { return node{p.Serve(), p} }

func ledgerAt(url, limits string) string {
	return fmt.Sprintf(`"sources": [{"kind": "openapi", "id": "ledger", "spec_path": "ledger.json", "base_url": %q, "limits": {%s}}]`, url, limits)
}

// startMany starts runs whose tags are the prefix and a number.
func (n node) startMany(t *testing.T, name, prefix string, count int) {
	var starts errgroup.Group
	starts.SetLimit(32)
	for i := range count {
		starts.Go(func() error {
			_, err := n.Try("run.start", harness.Params{"deployment": name + ".default", "input": harness.Params{"tag": fmt.Sprint(prefix, i)}, "wait_seconds": 0})
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}
}

func (n node) awaitRunCount(t *testing.T, status string, count int) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint(count, " runs to be ", status), func() bool {
		return n.Call("status", nil).Want(t, "runs/failed", "0").At("runs/"+status).String() == fmt.Sprint(count)
	})
}

// crowdedAPI echoes a request once it is opened, and answers 429 while it has capacity requests.
type crowdedAPI struct {
	capacity int64
	open     func()
	opened   chan struct{}

	atOnce, effects, refusals atomic.Int64
}

func newCrowdedAPI(t *testing.T, capacity int64) (*crowdedAPI, *httptest.Server) {
	api := &crowdedAPI{capacity: capacity, opened: make(chan struct{})}
	api.open = sync.OnceFunc(func() { close(api.opened) })
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	t.Cleanup(api.open)
	return api, server
}

func (api *crowdedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	atOnce := api.atOnce.Add(1)
	defer api.atOnce.Add(-1)
	if atOnce > api.capacity {
		api.refusals.Add(1)
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	<-api.opened
	api.effects.Add(1)
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

func TestQueuedRunsOutlastAnAPIThatRefusesConnections(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		address := fmt.Sprint("127.0.0.1:", harness.FreePort(t))
		n := serveNode(rig.project(ledgerAt("http://"+address, "") + `, "limits": {"max_active_runs": 1}`))
		blocker := newLedger(t)
		n.Token = n.project.AdminToken()
		n.Call("source.add", `{"source": `+blocker.source("blocker")+`}`)
		n.publish(t, "block", `{"id": "a", "use": "blocker.add", "input": {"body": {"name": "hold"}}}`, "")
		n.publish(t, "w", effectStep("a"), "")
		n.start("block", "")
		blocker.await(t, "hold")
		n.startMany(t, "w", "", 460)
		n.awaitRunCount(t, "queued", 460)

		blocker.release()
		n.awaitRunCount(t, "waiting", 460)
		listener, err := net.Listen("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		api := &crowdedAPI{capacity: 1000, opened: make(chan struct{})}
		close(api.opened)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: api}}
		server.Start()
		defer server.Close()
		n.awaitRunCount(t, "completed", 461)
		if effects := api.effects.Load(); effects != 460 {
			t.Errorf("460 runs had %d effects", effects)
		}
	})
}

func TestAThousandRunsGetThroughAnAPIThatTakesTwoHundred(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		api, server := newCrowdedAPI(t, 200)
		n := serveNode(rig.project(ledgerAt(server.URL, "")))
		n.publish(t, "w", effectStep("a"), "")
		n.startMany(t, "w", "", 1000)
		n.awaitRunCount(t, "waiting", 800)
		api.open()
		n.awaitRunCount(t, "completed", 1000)
		if effects, refusals := api.effects.Load(), api.refusals.Load(); effects != 1000 || refusals == 0 || refusals > 1000 {
			t.Errorf("1000 runs had %d effects, and %d refusals", effects, refusals)
		}
	})
}

func TestASlowAPIHoldsUpNoOtherRun(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		api, server := newCrowdedAPI(t, 1000)
		n := serveNode(rig.project(ledgerAt(server.URL, "") + `, "limits": {"max_active_runs": 100}`))
		n.publish(t, "w", effectStep("a"), "")
		n.publish(t, "other", `{"id": "a", "value": 1}`, "")
		n.startMany(t, "w", "", 300)
		n.awaitRunCount(t, "waiting", 210)
		n.await(n.start("other", "")).Want(t, "status", "completed")
		api.open()
		n.awaitRunCount(t, "completed", 301)
	})
}

func TestMaxConcurrentHoldsOverAllNodes(t *testing.T) {
	t.Parallel()
	rig := waitRig{t, pgtest.URL(t)}
	api, server := newCrowdedAPI(t, 3)
	var nodes []node
	for range 2 {
		nodes = append(nodes, serveNode(rig.project(ledgerAt(server.URL, `"max_concurrent": 3, "outage_wait": "0s"`))))
	}
	nodes[0].publish(t, "w", effectStep("a")+", "+effectStep("b"), "")
	for i, n := range nodes {
		n.startMany(t, "w", fmt.Sprint(i, "-"), 10)
	}
	nodes[0].awaitRunCount(t, "running", 3)
	nodes[0].awaitRunCount(t, "waiting", 17)
	api.open()
	nodes[1].awaitRunCount(t, "completed", 20)
}

func TestRunsThatWaitForASessionAreInNoDoubtAfterAStop(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n := serveNode(rig.project(`"sources": [` + statefulSource(t, "s", `"session": "run", "max_sessions": 1,`, "") + `]`))
		const put = `{"id": "put", "use": "s.put", "input": {"value": "${input.tag}"}}`
		n.publish(t, "keeper", put+`, {"id": "ask", "interrupt": {}}`, "")
		n.publish(t, "w", put, "")
		n.await(n.start("keeper", "")).Want(t, "status", "interrupted") // It keeps the one session.
		n.startMany(t, "w", "", 26)
		n.awaitRunCount(t, "waiting", 26)
		if stopped := n.Terminate(); stopped.Exit != 0 {
			t.Fatalf("the stop gave %+v", stopped)
		}
		n.Restart()
		n.awaitRunCount(t, "completed", 26)
		n.Call("status", nil).Want(t, "runs/interrupted", "1")
	})
}

func TestASlowImportHoldsUpNoTimeoutCancelOrOtherBranch(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		ledger := newLedger(t)
		p := rig.project(`"sources": [` + ledger.source("ledger") + `, {"kind": "python", "id": "py", "path": ".", "module": "slow"}]`)
		p.Write("slow.py", `import pathlib, time
from wf_authoring import node

while (pathlib.Path(__file__).parent / "blocked").read_text():
    time.sleep(0.01)

@node()
def echo(text: str) -> str:
    return text

registry = [echo]
`)
		p.Write("blocked", "")
		n := serveNode(p)
		const wait = `{"id": "gate", "use": "ledger.add", "input": {"body": {"name": "hold"}}, "idempotent": true}, `
		n.publish(t, "timed", wait+`{"id": "a", "use": "py.echo", "input": {"text": ""}, "timeout": "200ms"}`, "")
		n.publish(t, "beside", wait+`{"id": "p", "parallel": {"a": {"steps": [{"id": "a", "use": "py.echo", "input": {"text": "x"}}]},
			"b": {"steps": [`+effectStep("b")+`]}}}`, "")
		timed, cancelled, patient := n.start("timed", ""), n.start("beside", "1"), n.start("beside", "2")
		harness.Eventually(t, "three calls", func() bool { return ledger.count("hold") == 3 })
		// The next server must import the code anew, and that doesn't end.
		n.Kill()
		p.Write("blocked", "yes")
		ledger.release()
		n.Restart()

		n.await(timed).Want(t, "status", "failed", "error/code", "timeout", "error/step", "a")
		for _, id := range []string{cancelled, patient} {
			harness.Eventually(t, "the other branch's result", func() bool {
				run := n.Call("run.inspect", harness.Params{"id": id})
				return run.At("trace_count").String() == "3" && run.At("waiting_for").String() == `[{"kind":"source","source":"py"}]`
			})
		}
		n.Call("run.cancel", harness.Params{"id": cancelled}).Want(t, "status", "cancelled")
		p.Write("blocked", "")
		n.await(patient).Want(t, "status", "completed")
	})
}
