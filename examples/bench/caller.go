package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"

	"github.com/wf/wf/core"
)

const sliceItems = 20

// caller uses wf as a program would, and verifies each reply.
type caller struct {
	api core.Invoker
	spec
	// published has a function for each workflow that publishes it once.
	published map[string]func() error
	// long is the run with the long trace.
	long reply
}

// reply has the fields that are verified, of any operation's reply.
type reply struct {
	ID, Status string
	Valid      bool
	Output     number
	TraceCount int `json:"trace_count"`
	Items      []struct {
		Seq                int
		Status, Deployment string
	}
}

func newCaller(api core.Invoker, s spec) *caller {
	c := &caller{api: api, spec: s, published: map[string]func() error{}}
	for name := range workflows {
		c.published[name] = sync.OnceValue(func() error {
			_, err := c.invoke(context.Background(), func(r reply) bool { return r.Valid }, "publish", `{"workflow": %s}`, document(name))
			return err
		})
	}
	return c
}

func (c *caller) operations() map[string]operation {
	return map[string]operation{
		"run": c.completes("ten", steps), "mcp": c.completes("mcp", steps), "slow": c.completes("slow", steps),
		"seed": c.seed, "park": c.park, "mixed": c.mixed, "long": c.startLong,
		"list": c.lists("", ""), "list status": c.lists("", "failed"),
		"list deployment": c.lists("fails.default", ""), "list both": c.lists("ten.default", "completed"),
		"trace": func(ctx context.Context, _ int) error {
			return c.trace(ctx, copyID(seeds+1+rand.IntN(c.Stored-seeds)), 0, 0)
		},
		"first slice": func(ctx context.Context, _ int) error { return c.trace(ctx, c.long.ID, 0, sliceItems) },
		"last slice": func(ctx context.Context, _ int) error {
			return c.trace(ctx, c.long.ID, c.long.TraceCount-sliceItems, sliceItems)
		},
	}
}

func (c *caller) invoke(ctx context.Context, right func(reply) bool, name, params string, args ...any) (r reply, err error) {
	text, err := c.api.Invoke(ctx, name, fmt.Appendf(nil, params, args...))
	if err != nil {
		return r, fmt.Errorf("%s: %w", name, err)
	}
	if json.Unmarshal(text, &r) != nil || !right(r) {
		return r, fmt.Errorf("%s gave a wrong reply: %.2000s", name, text)
	}
	return r, nil
}

func completedWith(n int) func(reply) bool {
	return func(r reply) bool { return r.Status == "completed" && r.Output.N == n }
}

func hasStatus(status string) func(reply) bool {
	return func(r reply) bool { return r.Status == status }
}

// start takes more parameters as members that each follow a comma.
func (c *caller) start(ctx context.Context, name string, n int, more string, right func(reply) bool) (reply, error) {
	if err := c.published[name](); err != nil {
		return reply{}, err
	}
	return c.invoke(ctx, right, "run.start", `{"deployment": "%s.default", "input": {"n": %d}%s}`, name, n, more)
}

func (c *caller) completes(name string, adds int) operation {
	return func(ctx context.Context, n int) error { return errOf(c.start(ctx, name, n, "", completedWith(n+adds))) }
}

// seed makes ten-step runs, and one in ten that fails.
func (c *caller) seed(ctx context.Context, n int) error {
	if n%10 == 0 {
		return errOf(c.start(ctx, "fails", n, "", hasStatus("failed")))
	}
	return c.completes("ten", steps)(ctx, n)
}

// park makes runs that are interrupted and runs that sleep, by turns.
func (c *caller) park(ctx context.Context, n int) error {
	if n%2 == 0 {
		return errOf(c.start(ctx, "asks", n, "", hasStatus("interrupted")))
	}
	return errOf(c.start(ctx, "waits", n, `, "wait_seconds": 0`, hasStatus("waiting")))
}

func (c *caller) lists(deployment, status string) operation {
	var filter []string
	for key, value := range map[string]string{"deployment": deployment, "status": status} {
		if value != "" {
			filter = append(filter, fmt.Sprintf("%q: %q", key, value))
		}
	}
	right := func(r reply) bool {
		for _, item := range r.Items {
			if item.Deployment != cmp.Or(deployment, item.Deployment) || item.Status != cmp.Or(status, item.Status) {
				return false
			}
		}
		return len(r.Items) > 0
	}
	return func(ctx context.Context, _ int) error {
		return errOf(c.invoke(ctx, right, "run.list", `{%s}`, strings.Join(filter, ", ")))
	}
}

// trace wants the given number of items, or with 0 all that the run has.
func (c *caller) trace(ctx context.Context, id string, from, items int) error {
	right := func(r reply) bool {
		return len(r.Items) > 0 && len(r.Items) == cmp.Or(items, r.TraceCount) && r.Items[0].Seq == from
	}
	return errOf(c.invoke(ctx, right, "run.trace", `{"id": %q, "from": %d, "limit": %d}`, id, from, sliceItems))
}

func (c *caller) startLong(ctx context.Context, _ int) (err error) {
	if err := c.published["long"](); err != nil {
		return err
	}
	right := func(r reply) bool { return completedWith(c.Items)(r) && r.TraceCount >= c.Items }
	c.long, err = c.invoke(ctx, right, "run.start", `{"deployment": "long.default", "input": {"items": [1%s]}, "wait_seconds": 600}`,
		strings.Repeat(",1", c.Items-1))
	return err
}

// mixed is the soak's load: runs of every sort, and reads of them.
func (c *caller) mixed(ctx context.Context, n int) error {
	switch n % 20 {
	case 0:
		return c.completes("naps", 0)(ctx, n)
	case 1, 2:
		return c.completes("mcp", steps)(ctx, n)
	case 3:
		return errOf(c.start(ctx, "fails", n, "", hasStatus("failed")))
	case 4, 5:
		return c.answer(ctx, n, "run.resume", completedWith(n))
	case 6:
		return c.answer(ctx, n, "run.cancel", hasStatus("cancelled"))
	}
	run, err := c.start(ctx, "ten", n, fmt.Sprintf(`, "idempotency_key": "%d"`, n), completedWith(n+steps))
	if err != nil || n%4 != 0 {
		return err
	}
	return cmp.Or(c.trace(ctx, run.ID, 0, steps), c.lists("ten.default", "")(ctx, n))
}

func (c *caller) answer(ctx context.Context, n int, name string, right func(reply) bool) error {
	run, err := c.start(ctx, "asks", n, "", hasStatus("interrupted"))
	if err != nil {
		return err
	}
	return errOf(c.invoke(ctx, right, name, `{"id": %q}`, run.ID))
}

func errOf[T any](_ T, err error) error { return err }
