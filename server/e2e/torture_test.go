package e2e_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/rpcfront"
)

// TestTorture kills a loaded server at random moments. WF_TORTURE_KILLS says how often.
func TestTorture(t *testing.T) {
	t.Parallel()
	kills, err := strconv.Atoi(cmp.Or(os.Getenv("WF_TORTURE_KILLS"), "36"))
	if err != nil {
		t.Fatalf("WF_TORTURE_KILLS: %v", err)
	}
	if err := torture(t, harness.Binary(t, "wf-rpc-server"), kills, tortureOrderClients); err != nil {
		t.Fatal(err)
	}
}

// TestTortureCatchesAServerThatWritesNoIntents shows that the torture test can fail.
func TestTortureCatchesAServerThatWritesNoIntents(t *testing.T) {
	t.Parallel()
	const intent = "latest.Sent = append(latest.Sent, intent)"
	original := filepath.Join(harness.Root(t), "core", "internal", "driver", "work.go")
	source, err := os.ReadFile(original)
	if err != nil || strings.Count(string(source), intent) != 1 {
		t.Fatalf("%s no longer notes an intent with %s (%v)", original, intent, err)
	}
	p := harness.New(t, `{"version": 1}`)
	p.Write("work.go", strings.Replace(string(source), intent, "_ = latest", 1))
	overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{original: filepath.Join(p.Dir, "work.go")}})
	p.Write("overlay.json", string(overlay))
	mutant := harness.Variant(t, "./server/cmd/wf-rpc-server", "-overlay", filepath.Join(p.Dir, "overlay.json"))

	// A cancelled order could show the fault first as a missing undo.
	if err := torture(t, mutant, 200, 0); !errors.Is(err, errEffectRepeated) {
		t.Fatalf("want a repeated effect, got %v", err)
	}
}

// effectProject has the MCP test server as the source fx. Its tool effect appends to the file effects.
// More has further sources.
func effectProject(t *testing.T, env map[string]string, more ...string) *harness.Project {
	t.Helper()
	env["FIXTURE_EFFECTS"] = "effects"
	transport, _ := json.Marshal(map[string]any{"kind": "stdio", "command": harness.MCPFixture(t), "cwd": ".", "env": env})
	sources := append([]string{fmt.Sprintf(`{"kind": "mcp", "id": "fx", "transport": %s}`, transport)}, more...)
	p := harness.New(t, `{"version": 1}`)
	p.Write(harness.ConfigName, fmt.Sprintf(`{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": %d}],
		"sources": [%s]}}`, p.Port, strings.Join(sources, ", ")))
	p.Write("effects", "")
	return p
}

const tortureWorkflow = `{"name": "torture",
	"input_schema": {"type": "object", "required": ["tag"], "properties": {"tag": {"type": "string"}}},
	"state_schema": {"type": "object", "properties": {"runs": {"type": "integer", "default": 0, "reducer": "add", "persist": true}}},
	"steps": [
		{"id": "count", "value": "${state.runs}", "set": {"runs": 1}},
		{"id": "first", "use": "fx.effect", "input": {"value": "${input.tag} first"}},
		{"id": "read", "use": "fx.slow", "input": {"value": "${steps.first.value}", "ms": 2}, "next": {"error": "read"}},
		{"id": "each", "foreach": [0, 1, 2, 3], "concurrency": 3, "output": "${steps.item.value}",
			"steps": [{"id": "item", "use": "fx.effect", "input": {"value": "${input.tag} ${index}", "ms": "${index * 2}"}}]},
		{"id": "both", "parallel": {
			"nap": {"steps": [{"id": "nap", "sleep": "5ms"}, {"id": "rested", "use": "fx.effect", "input": {"value": "${input.tag} rested"}}]},
			"ask": {"steps": [{"id": "ask", "interrupt": {}}, {"id": "asked", "use": "fx.effect", "input": {"value": "${input.tag} asked"}}]}}},
		{"id": "help", "next": {"error": "last"}, "agent": {"model": "ai", "prompt": "${input.tag}",
			"tools": [{"name": "free", "use": "fx.effect"}, {"name": "approved", "use": "fx.effect", "approve": true}]}},
		{"id": "last", "use": "fx.effect", "input": {"value": "${input.tag} last"}}],
	"output": {"before": "${steps.count}", "agent": "${has(steps.help) ? steps.help.text : errors.help.code}",
		"effects": "${[steps.read.value] + steps.each + [steps.rested.value, steps.asked.value, steps.last.value]}"}}`

var (
	tortureEffects    = []string{"first", "0", "1", "2", "3", "rested", "asked", "last"}
	errEffectRepeated = errors.New("an effect was repeated")
)

const tortureClients = 12

// torturer is the load on a server, and the judge of what that did.
type torturer struct {
	t      *testing.T
	server *harness.Server
	// ctx ends with the first fault found.
	ctx  context.Context
	fail context.CancelCauseFunc

	mu      sync.Mutex
	log     *bufio.Reader
	partial string
	effects map[string]bool
	// counts has the runs, the agents' tool calls, and the answers by outcome.
	counts map[string]int
}

// torture returns the first broken promise.
func torture(t *testing.T, binary string, kills, orderClients int) error {
	sources, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer sources.Close()
	ctx, fail := context.WithCancelCause(t.Context())
	defer fail(nil)
	model := httptest.NewServer(&tortureModel{fail: fail, firstReplies: map[string]string{}})
	defer model.Close()
	p := effectProject(t, map[string]string{"FIXTURE_EVENTS": sources.Addr().String()},
		fmt.Sprintf(`{"kind": "model", "id": "ai", "api": "openai", "model": "m", "base_url": %q}`, model.URL))
	log, err := os.Open(filepath.Join(p.Dir, "effects"))
	if err != nil {
		return err
	}
	defer log.Close()
	x := &torturer{t: t, server: p.Serve(), log: bufio.NewReader(log), effects: map[string]bool{}, counts: map[string]int{}}
	x.ctx = ctx
	x.fail = fail
	x.server.Call("publish", `{"workflow": `+tortureWorkflow+`}`).Want(t, "diagnostics", "[]", "valid", "true")

	x.server.Call("publish", `{"workflow": `+tortureOrder+`}`).Want(t, "diagnostics", "[]", "valid", "true")

	load, stopLoad := context.WithCancel(x.ctx)
	var clients sync.WaitGroup
	defer clients.Wait()
	defer x.fail(nil)
	defer stopLoad()
	for client := range tortureClients {
		clients.Go(func() {
			for n := 0; load.Err() == nil; n++ {
				runOnce := x.runOnce
				if client < orderClients {
					runOnce = x.orderOnce
				}
				if err := runOnce(fmt.Sprintf("c%d-%d", client, n)); err != nil {
					x.fail(err)
				}
			}
		})
	}
	killed := 0
	for ; killed < kills && x.ctx.Err() == nil; killed++ {
		x.server.Kill()
		if err := awaitSourcesEnded(sources); err != nil {
			return err
		}
		x.server.Process = harness.Start(t, p.Command(binary, "--config", harness.ConfigName))
		x.awaitMoment()
	}
	stopLoad()
	clients.Wait()
	t.Logf("%d kills, %d runs, %d effects; calls in doubt: %d had taken effect, %d had not",
		killed, x.counts["runs"], x.catchUp(), x.counts["done"], x.counts["retry"])
	t.Logf("%d orders failed and %d were cancelled, with %d undos", x.counts["failed"], x.counts["cancelled"], x.counts["undos"])
	return x.verdict()
}

// awaitMoment returns after a random number of effects, or, one time in six, while the server starts and recovers.
func (x *torturer) awaitMoment() {
	if rand.N(6) == 0 {
		<-time.After(rand.N(100 * time.Millisecond))
		return
	}
	enough := x.catchUp() + 1 + rand.N(60)
	harness.Eventually(x.t, "effects", func() bool { return x.catchUp() >= enough || x.ctx.Err() != nil })
}

// awaitSourcesEnded returns once every MCP server that has connected is gone,
// so that the log of effects is the whole truth about the calls in doubt.
func awaitSourcesEnded(sources net.Listener) error {
	marker, err := net.Dial("tcp", sources.Addr().String())
	if err != nil {
		return err
	}
	defer marker.Close()
	for {
		conn, err := sources.Accept()
		if err != nil {
			return err
		}
		if conn.RemoteAddr().String() == marker.LocalAddr().String() {
			return conn.Close()
		}
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		_, err = io.Copy(io.Discard, conn)
		if conn.Close(); errors.Is(err, os.ErrDeadlineExceeded) {
			return errors.New("an MCP server outlived wf")
		}
	}
}

// catchUp reads the new lines of the log, and returns the number of effects.
func (x *torturer) catchUp() int {
	x.mu.Lock()
	defer x.mu.Unlock()
	for {
		text, err := x.log.ReadString('\n')
		if x.partial += text; err != nil {
			return len(x.effects)
		}
		effect := strings.TrimSpace(x.partial)
		if x.effects[effect] {
			x.fail(fmt.Errorf("%w: %s", errEffectRepeated, effect))
		}
		x.effects[effect], x.partial = true, ""
	}
}

func (x *torturer) happened(effect string) bool {
	x.catchUp()
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.effects[effect]
}

func (x *torturer) count(what string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.counts[what]++
}

// insist repeats an operation until a server answers it.
func (x *torturer) insist(operation string, params any) (harness.Value, error) {
	for {
		reply, err := x.server.Try(operation, params)
		if err == nil || !errors.Is(err, rpcfront.ErrUnreachable) && diag.AsError(err).Code != diag.Unavailable {
			return reply, err
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-x.ctx.Done():
			return reply, err
		}
	}
}

// runOnce sees one run through, as a client whose server keeps dying would.
func (x *torturer) runOnce(tag string) error {
	run, err := x.insist("run.start", harness.Params{"deployment": "torture.default", "input": harness.Params{"tag": tag}, "idempotency_key": tag, "wait_seconds": 0})
	id, answered := run.At("id"), map[string]bool{}
	for deadline := time.Now().Add(5 * time.Minute); err == nil && run.At("status").String() != "completed"; {
		if run.At("error").Data != nil || time.Now().After(deadline) {
			return fmt.Errorf("the run %s did not complete: %s", tag, run)
		}
		if err := x.answer(run, answered); err != nil {
			return err
		}
		run, err = x.insist("run.inspect", harness.Params{"id": id, "wait_seconds": 5})
	}
	if err != nil {
		return fmt.Errorf("the run %s (%s): %w", tag, id, err)
	}
	for i, name := range tortureEffects {
		if effect := tag + " " + name; !x.happened(effect) || run.At("output/effects/"+strconv.Itoa(i)).String() != effect {
			return fmt.Errorf("the effect %q was skipped, or its result lost: %s", effect, run)
		}
	}
	if err := x.judgeAgent(tag, run); err != nil {
		return err
	}
	x.count("runs")
	return nil
}

// answer tells the truth about each call in doubt, and approves the rest.
func (x *torturer) answer(run harness.Value, answered map[string]bool) error {
	for _, open := range run.At("interrupts").List() {
		id, outcome, effect := open.At("id").String(), "submitted", open.At("request/input/value").String()
		if answered[id] {
			return fmt.Errorf("an acknowledged resume was lost: %s", run)
		}
		payload := harness.Params{"value": effect}
		if open.At("kind").String() == "in_doubt" {
			outcome = map[bool]string{true: "done", false: "retry"}[x.happened(effect)]
		} else if strings.HasSuffix(open.At("step").String(), ".approve") {
			outcome = "approved"
			payload = harness.Params{}
		}
		_, err := x.insist("run.resume", harness.Params{"id": run.At("id"), "interrupt": id, "outcome": outcome, "payload": payload, "wait_seconds": 0})
		if err != nil && diag.AsError(err).Code != diag.Conflict { // A conflict is an answer whose reply was lost.
			return fmt.Errorf("resuming %s: %w", run, err)
		}
		answered[id] = true
		x.count(outcome)
	}
	return nil
}

// verdict checks that the store has exactly the runs that the clients saw, each counted once in the persisted state.
func (x *torturer) verdict() error {
	if err := context.Cause(x.ctx); err != nil {
		return err
	}
	runs := x.counts["runs"]
	if effects := x.catchUp(); effects != runs*len(tortureEffects)+x.counts["tool calls"]+2*x.counts["undos"] {
		return fmt.Errorf("%d runs had %d effects", runs, effects)
	}
	x.server.Call("status", nil).Want(x.t, "runs", fmt.Sprintf(`{"cancelled":%d,"completed":%d,"failed":%d,"interrupted":0,"queued":0,"running":0,"waiting":0}`,
		x.counts["cancelled"], runs, x.counts["failed"]))
	probe := x.server.Call("run.start", `{"deployment": "torture.default", "input": {"tag": "probe"}, "wait_seconds": 100}`)
	x.server.Call("run.trace", harness.Params{"id": probe.At("id")}).Want(x.t, "items/0/output", strconv.Itoa(runs))
	return nil
}
