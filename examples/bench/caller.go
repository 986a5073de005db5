package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/wf/wf/core"
)

// sliceItems is how many items of a trace are asked for at once.
const sliceItems = 20

// caller uses wf as a program would, and verifies each reply. It runs in a child, and works the
// same on an embedded wf and on a client of /rpc.
type caller struct {
	api  core.Invoker
	spec spec
	// publishOnce has a function for each workflow that publishes it at its first use.
	publishOnce map[string]func() error
	// longRun is the run with the long trace. The operation "long" sets it.
	longRun reply
	// questions is the run with many open interrupts. The operation "ask" sets it.
	questions questions
}

// reply has the fields that are verified, of any operation's reply.
type reply struct {
	ID         string
	Status     string
	Valid      bool
	Output     number
	TraceCount int `json:"trace_count"`
	Items      []replyItem
}

// replyItem is a run in a list, or an entry of a trace.
type replyItem struct {
	Seq        int
	Title      string
	Status     string
	Deployment string
}

// replyCheck reports whether a reply is right.
type replyCheck func(reply) bool

func completedWith(n int) replyCheck {
	return func(r reply) bool { return r.Status == "completed" && r.Output.N == n }
}

func hasStatus(status string) replyCheck {
	return func(r reply) bool { return r.Status == status }
}

func isValid(r reply) bool { return r.Valid }

func newCaller(api core.Invoker, s spec) *caller {
	c := &caller{api: api, spec: s, publishOnce: map[string]func() error{}}
	for name := range workflows {
		c.publishOnce[name] = sync.OnceValue(func() error {
			_, err := c.invoke(context.Background(), isValid, "publish", `{"workflow": %s}`, document(name))
			return err
		})
	}
	return c
}

// operations returns what a load can ask of a wf side.
func (c *caller) operations() map[string]operation {
	return map[string]operation{
		"run":             c.runToEnd("ten", steps),
		"mcp":             c.runToEnd("mcp", steps),
		"slow":            c.runToEnd("slow", steps),
		"seed":            c.seed,
		"park":            c.park,
		"mixed":           c.mixed,
		"list":            c.listRuns("", ""),
		"list status":     c.listRuns("", "failed"),
		"list deployment": c.listRuns("fails.default", ""),
		"list both":       c.listRuns("ten.default", "completed"),
		"titled":          c.runTitled,
		"search rare":     c.searchStoredOrder(`, "in": "title"`),
		"search inputs":   c.searchStoredOrder(""),
		"search common":   c.searchTitles("for Ada", searchPage),
		"search none":     c.searchTitles("Order B-7", 0),
		"trace":           c.traceRandomRun,
		"ask":             c.ask,
		"answer":          c.answer,
		"agent":           c.converse,
		"posts":           c.post,
		"long":            c.startLongRun,
		"first slice":     c.traceFirstSlice,
		"last slice":      c.traceLastSlice,
	}
}

// invoke calls one of wf's operations, whose parameters are given as a format and its arguments.
func (c *caller) invoke(ctx context.Context, isRight replyCheck, name, params string, args ...any) (reply, error) {
	text, err := c.api.Invoke(ctx, name, fmt.Appendf(nil, params, args...))
	if err != nil {
		return reply{}, fmt.Errorf("%s: %w", name, err)
	}
	var r reply
	if err := json.Unmarshal(text, &r); err != nil || !isRight(r) {
		return reply{}, fmt.Errorf("%s gave a wrong reply: %.2000s", name, text)
	}
	return r, nil
}

// start starts a run of a workflow on the input {"n": n}. moreParams is empty, or else has
// further parameters of run.start, each after a comma.
func (c *caller) start(ctx context.Context, workflow string, n int, moreParams string, isRight replyCheck) (reply, error) {
	if err := c.publishOnce[workflow](); err != nil {
		return reply{}, err
	}
	const params = `{"deployment": "%s.default", "input": {"n": %d}%s}`
	return c.invoke(ctx, isRight, "run.start", params, workflow, n, moreParams)
}

// runToEnd returns an operation that runs a workflow, whose output must be its input plus added.
func (c *caller) runToEnd(workflow string, added int) operation {
	return func(ctx context.Context, n int) error {
		_, err := c.start(ctx, workflow, n, "", completedWith(n+added))
		return err
	}
}

func (c *caller) runToFailure(ctx context.Context, n int) error {
	_, err := c.start(ctx, "fails", n, "", hasStatus("failed"))
	return err
}

// seed makes ten-step runs, and one in ten that fails, so that a list by status has work to do.
func (c *caller) seed(ctx context.Context, n int) error {
	if n%10 == 0 {
		return c.runToFailure(ctx, n)
	}
	return c.runToEnd("ten", steps)(ctx, n)
}

// park makes runs that are interrupted and runs that sleep, by turns.
func (c *caller) park(ctx context.Context, n int) error {
	if n%2 == 0 {
		_, err := c.start(ctx, "asks", n, "", hasStatus("interrupted"))
		return err
	}
	_, err := c.start(ctx, "waits", n, `, "wait_seconds": 0`, hasStatus("waiting"))
	return err
}

// listRuns returns an operation that lists runs, and wants at least one. An empty filter is left out.
func (c *caller) listRuns(deployment, status string) operation {
	var filters []string
	if deployment != "" {
		filters = append(filters, fmt.Sprintf(`"deployment": %q`, deployment))
	}
	if status != "" {
		filters = append(filters, fmt.Sprintf(`"status": %q`, status))
	}
	isRight := func(r reply) bool {
		for _, run := range r.Items {
			if deployment != "" && run.Deployment != deployment {
				return false
			}
			if status != "" && run.Status != status {
				return false
			}
		}
		return len(r.Items) > 0
	}
	return func(ctx context.Context, _ int) error {
		_, err := c.invoke(ctx, isRight, "run.list", `{%s}`, strings.Join(filters, ", "))
		return err
	}
}

// wholeTrace is the number of items to want from a trace that fits into one slice.
const wholeTrace = 0

// trace reads a slice of a run's trace, which must have the wanted number of items.
func (c *caller) trace(ctx context.Context, id string, from, wantItems int) error {
	isRight := func(r reply) bool {
		want := wantItems
		if want == wholeTrace {
			want = r.TraceCount
		}
		return len(r.Items) > 0 && len(r.Items) == want && r.Items[0].Seq == from
	}
	_, err := c.invoke(ctx, isRight, "run.trace", `{"id": %q, "from": %d, "limit": %d}`, id, from, sliceItems)
	return err
}

// traceRandomRun picks one of the copied runs of a filled store, so that caches help little.
func (c *caller) traceRandomRun(ctx context.Context, _ int) error {
	copies := c.spec.Stored - seedRuns
	return c.trace(ctx, copiedRunID(seedRuns+1+rand.IntN(copies)), 0, wholeTrace)
}

func (c *caller) traceFirstSlice(ctx context.Context, _ int) error {
	return c.trace(ctx, c.longRun.ID, 0, sliceItems)
}

func (c *caller) traceLastSlice(ctx context.Context, _ int) error {
	return c.trace(ctx, c.longRun.ID, c.longRun.TraceCount-sliceItems, sliceItems)
}

// startLongRun makes one run with a call for each of spec.Items. It is for a single caller.
func (c *caller) startLongRun(ctx context.Context, _ int) error {
	if err := c.publishOnce["long"](); err != nil {
		return err
	}
	count := c.spec.Items
	isRight := func(r reply) bool { return completedWith(count)(r) && r.TraceCount >= count }
	const params = `{"deployment": "long.default", "input": {"items": [1%s]}, "wait_seconds": 600}`
	run, err := c.invoke(ctx, isRight, "run.start", params, strings.Repeat(",1", count-1))
	if err != nil {
		return err
	}
	c.longRun = run
	return nil
}

// mixed is the soak's load: runs of every sort, and reads of them. Of 20 calls, 13 are ten-step runs.
func (c *caller) mixed(ctx context.Context, n int) error {
	switch n % 20 {
	case 0:
		return c.runToEnd("naps", 0)(ctx, n)
	case 1, 2:
		return c.runToEnd("mcp", steps)(ctx, n)
	case 3:
		return c.runToFailure(ctx, n)
	case 4, 5:
		return c.interruptThen(ctx, n, "run.resume", completedWith(n))
	case 6:
		return c.interruptThen(ctx, n, "run.cancel", hasStatus("cancelled"))
	}
	run, err := c.start(ctx, "ten", n, fmt.Sprintf(`, "idempotency_key": "%d"`, n), completedWith(n+steps))
	if err != nil {
		return err
	}
	if n%4 != 0 {
		return nil
	}
	if err := c.trace(ctx, run.ID, 0, steps); err != nil {
		return err
	}
	return c.listRuns("ten.default", "")(ctx, n)
}

// interruptThen starts a run that stops at an interrupt, and calls one of wf's operations on it.
func (c *caller) interruptThen(ctx context.Context, n int, name string, isRight replyCheck) error {
	run, err := c.start(ctx, "asks", n, "", hasStatus("interrupted"))
	if err != nil {
		return err
	}
	_, err = c.invoke(ctx, isRight, name, `{"id": %q}`, run.ID)
	return err
}
