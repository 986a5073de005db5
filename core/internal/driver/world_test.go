package driver_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/tracing"
)

// moment is all that outlives a crash: one run in a store, and what its calls have done.
type moment struct {
	at       time.Time
	row      record.Run
	entries  []record.Entry
	state    []byte
	snapshot []byte
	// effects has, by address, the output of each call that took effect. Refused has those that failed once.
	effects map[string]string
	refused map[string]bool
	events  sentEvents
	// inOrder has the addresses in effects, in the order in which they took effect.
	inOrder []string
	// spans has those that were exported. LostSpans says that a crash came between a commit and its export.
	spans     []tracing.StepSpan
	lostSpans bool
}

// world is the store and the sources of a simulated engine, each with random delays.
// It keeps the moments just before and just after every commit.
type world struct {
	record.Runs
	record.Requests
	program *check.Program
	skew    time.Duration
	limits  driver.SourceLimits

	mu sync.Mutex
	moment
	random   *rand.Rand
	orphaned bool
	started  bool
	// out counts the calls in flight.
	out    int
	cuts   []moment
	faults []string
	// arrivals counts the events by when they came.
	arrivals map[string]int
	// passedOn has the span that each call has named to its source.
	passedOn []tracing.SpanID
}

func (m moment) clone(at time.Time) moment {
	m.at, m.entries, m.effects, m.refused = at, slices.Clip(m.entries), maps.Clone(m.effects), maps.Clone(m.refused)
	m.events = m.events.clone()
	m.inOrder = slices.Clip(m.inOrder)
	m.spans = slices.Clip(m.spans)
	return m
}

func (w *world) now() time.Time { return time.Now().Add(w.skew) }

// delay is often zero, so that things also happen at the same time.
func (w *world) delay() <-chan time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.After(time.Duration(w.random.IntN(3)*w.random.IntN(8)) * time.Millisecond)
}

func (w *world) Commit(_ context.Context, c record.Commit) (err error) {
	<-w.delay()
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.Create != nil {
		w.row = *c.Create
	} else if w.cuts = append(w.cuts, w.clone(w.now())); !w.row.Owned || c.Epoch != w.row.Epoch {
		w.faults = append(w.faults, "a commit came from no owner")
		return record.ErrConflict
	}
	if c.State != nil {
		w.row.RunState = *c.State
	}
	for _, entry := range c.Entries {
		w.entries, w.row.TraceCount = append(w.entries, entry), entry.Traced
	}
	if c.Snapshot != nil {
		w.snapshot = c.Snapshot
	}
	if c.EventWaits != nil {
		w.commitEventWaits(c.EventWaits)
		w.maybeLetEventsArrive("")
	}
	if c.Persist != nil {
		w.state, err = c.Persist(w.state)
	}
	committed := w.clone(w.now())
	committed.lostSpans = true
	w.cuts = append(w.cuts, committed)
	return err
}

func (w *world) Read(_ context.Context, _ string, from int, yield func(record.Entry) bool) error {
	w.mu.Lock()
	entries := w.entries
	w.mu.Unlock()
	for _, entry := range entries {
		if entry.Traced >= from && !yield(entry) {
			break
		}
	}
	return nil
}

// worldSnapshots is the world's record.Snapshots.
type worldSnapshots struct{ *world }

func (w worldSnapshots) Get(context.Context, string) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.snapshot, nil
}

func (w *world) Get(context.Context, string) (record.Run, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.row, nil
}

func (w *world) Claim(context.Context, string) (record.Run, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.row.Status.Ended() || w.row.Owned && !w.orphaned {
		return record.Run{}, record.ErrConflict
	}
	w.row.Owned, w.row.Epoch, w.orphaned = true, w.row.Epoch+1, false
	return w.row, nil
}

func (w *world) ClaimDue(ctx context.Context, now time.Time, _ int) ([]record.Run, error) {
	if due, _ := w.NextDue(ctx); !due.IsZero() && !due.After(now) {
		if row, err := w.Claim(ctx, ""); err == nil {
			return []record.Run{row}, nil
		}
	}
	return nil, nil
}

func (w *world) NextDue(context.Context) (time.Time, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.row.Owned {
		return time.Time{}, nil
	}
	return w.row.WakeAt, nil
}

func (w *world) ReleaseOrphans(context.Context) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.orphaned {
		w.row.Owned, w.row.WakeAt, w.orphaned = false, w.row.UpdatedAt, false
	}
	return 0, nil
}

// Post is reached when a request meets a run that is just being claimed. The driver asks again.
func (w *world) Post(context.Context, record.Request) error { return record.ErrUnavailable }

func (w *world) Pending(context.Context) ([]record.Request, error) { return nil, nil }

func (w *world) Program(context.Context, record.ArtifactRef) (*check.Program, error) {
	return w.program, nil
}

func (w *world) Contract(_ context.Context, _ string, pinned *check.Contract) (*check.Contract, *journal.Failure) {
	return pinned, nil
}

func (w *world) Prepared(string, string) (driver.SourceLimits, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.limits, w.started
}

// Prepare starts the source, which each engine must do anew, and again after an outage.
func (w *world) Prepare(context.Context, string, string) *journal.Failure {
	<-w.delay()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.started = true
	return nil
}

func (w *world) EndRun(string) {}

func (w *world) Observe(context.Context, *check.Contract, any, []byte) {}

func (w *world) Call(ctx context.Context, _ string, call capability.Call) capability.Result {
	output := fmt.Sprintf(`{"at": %q, "in": %s, "first": %t, "odd": [3.0, 1e21, 9007199254740993, "a\u0000é", null]}`,
		call.Step, call.Input, !strings.HasSuffix(call.Step, "#2"))
	result := capability.Result{Output: []byte(output)}
	if call.Capability == "order" {
		return w.orderEvents(call)
	}
	if call.Capability == "local" {
		return result
	}
	w.notePassedOn(call)
	if call.Capability == workflow.ChatCapability {
		w.wantUnfinished(call.Step)
		result.Output = simReply(call)
	}
	if call.Capability == "start" {
		return w.startChild(call)
	}
	w.countOut(1)
	defer w.countOut(-1)
	<-w.delay()
	refused := w.act(call, output)
	<-w.delay()
	switch {
	case refused && call.Capability == "down":
		return capability.Failed(capability.Unsent, diag.SourceUnavailable, "connection refused")
	case refused && call.Capability == "busy":
		result = capability.Failed(capability.Answered, capability.CallFailed, "429")
		result.Throttled, result.RetryAfter = true, 30*time.Millisecond
		return result
	case refused:
		return capability.Failed(capability.Answered, capability.CallFailed, "not now")
	case call.Capability == "hang" || call.Capability == "stall":
		<-ctx.Done()
		fallthrough
	case call.Capability == "lost":
		return capability.Failed(capability.Unanswered, capability.ConnectionLost, "no answer")
	}
	return result
}

// startChild notes a child under its step's address. The store knows a repeat by
// that and the run's id, so no attempt of the step may differ in those, or in its input.
func (w *world) startChild(call capability.Call) capability.Result {
	<-w.delay()
	w.mu.Lock()
	key := "child of " + call.Step
	if first := w.effects[key]; call.Run != w.row.ID || first != "" && first != string(call.Input) {
		w.faults = append(w.faults, "the attempts of the start at "+call.Step+" differ")
	}
	w.effects[key] = string(call.Input)
	w.mu.Unlock()
	<-w.delay()
	return capability.Result{Output: fmt.Appendf(nil, `{"id": %q, "created": true}`, call.Step)}
}

// simReply is a model's turn. It asks for tools twice, then gives an answer that needs a correction, and then a good one.
func simReply(call capability.Call) []byte {
	digest := journal.HashInput(call.Input)
	toolCall := func(name string) string {
		return fmt.Sprintf(`{"id": %q, "name": %[1]q, "input": {"n": -1, "after": %q}}`, name, digest)
	}
	replies := []string{
		`"content": "", "tool_calls": [` + toolCall("first") + `, ` + toolCall("second") + `, ` + toolCall("look") + `]`,
		`"content": "", "tool_calls": [` + toolCall("unknown") + `, ` + toolCall("third") + `]`,
		`"content": "no JSON"`,
		`"content": "{\"after\": \"` + digest + `\"}"`,
	}
	turn := strings.Count(string(call.Input), `"role":"assistant"`)
	return []byte(`{"message": {"role": "assistant", ` + replies[turn] + `}, "usage": {"input_tokens": 1, "output_tokens": 1}}`)
}

// wantUnfinished notes a fault if the journal has the turn's reply already.
func (w *world) wantUnfinished(turn string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, stored := range w.entries {
		var event journal.Event
		if journal.Unmarshal(stored.Data, &event) != nil || event.Step == turn && event.Output != nil {
			w.faults = append(w.faults, "the finished turn "+turn+" was asked again")
		}
	}
}

func (w *world) countOut(change int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.out += change; w.limits.MaxConcurrent > 0 && w.out > w.limits.MaxConcurrent {
		w.faults = append(w.faults, "more calls were out than max_concurrent")
	}
}

func (w *world) act(call capability.Call, output string) (refused bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case call.Capability == "broken" || simRefusesOnce[call.Capability] && !w.refused[call.Step]:
		w.refused[call.Step] = true
		w.started = w.started && call.Capability != "down"
		return true
	case simIdempotent[call.Capability]:
	case w.effects[call.Step] != "":
		w.faults = append(w.faults, "the effect at "+call.Step+" was repeated")
	default:
		w.effects[call.Step] = output
		w.inOrder = append(w.inOrder, call.Step)
	}
	return false
}

var simRefusesOnce = map[string]bool{"flaky": true, "down": true, "busy": true}

var simIdempotent = map[string]bool{"read": true, "pass": true, "order": true, "stall": true, "local": true, workflow.ChatCapability: true}

// simChat is both the input and the output of the model.
var simChat, _ = schema.Parse([]byte(`{"type": "object", "properties": {"messages": {"type": "array"}, "message": {}}}`))

// simCatalog has any capability of the source s, and the subworkflows by name.
type simCatalog map[string]*check.Program

func (simCatalog) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	name := strings.TrimPrefix(ref.Name, "s.")
	values := schema.Any
	if name == workflow.ChatCapability {
		values = simChat
	}
	return &check.Contract{
		Ref: workflow.Ref{Source: "s", Name: name}, Input: values, Output: values,
		Outcomes: []string{workflow.OK}, Idempotent: simIdempotent[name], Local: name == "local",
	}, nil
}

func (c simCatalog) Workflow(name string, _ int) (*check.Program, *check.Miss) { return c[name], nil }
