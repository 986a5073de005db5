package mocks

import (
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Recording is what a real run has got from outside, from which the mocks of a test are written.
// The zero Recording is empty.
type Recording struct {
	// results has those of each address, in order.
	results map[string][]recorded
	// inputs has that of each call that got a result, by address.
	inputs map[string]jsontext.Value
	latest journal.Time
}

// recorded is the result of one attempt, and when it came.
type recorded struct {
	mock *replay.Mock
	at   journal.Time
}

// Add takes the next item of the run's whole trace.
func (r *Recording) Add(attempt replay.Traced) {
	if r.results == nil {
		r.results = map[string][]recorded{}
		r.inputs = map[string]jsontext.Value{}
	}
	mock := mockOf(attempt)
	if event := attempt.Event; attempt.Caused && isFailureOfSource(event) {
		// A test would refuse an output that the run has refused, so its mock is the failure.
		mock = &replay.Mock{Outcome: attempt.Outcome, Error: event.Error}
	}
	if mock == nil {
		return
	}
	if attempt.Use != "" {
		r.inputs[attempt.Step] = WithTestLinks(attempt.Input)
	}
	if attempt.Caused {
		r.latest = max(attempt.Event.At, r.latest+1) // Results keep their order, also within one microsecond.
	}
	earlier := r.results[attempt.Step]
	if n := len(earlier); n > 0 && earlier[n-1].mock.Outcome == workflow.InDoubt {
		earlier = earlier[:n-1] // A test has nobody to settle a doubt, so what followed takes its place.
	}
	r.results[attempt.Step] = append(earlier, recorded{mock: mock, at: r.latest})
}

func isFailureOfSource(event *journal.Event) bool {
	return event.Kind == journal.Returned && event.Error != nil && !event.Deferred && event.Delivery != journal.Orphaned
}

// SameCallsIn reports whether a rehearsal's trace has every call of the run, with the same input.
func (r *Recording) SameCallsIn(trace []journal.Item) bool {
	missing := maps.Clone(r.inputs)
	for _, item := range trace {
		if slices.Equal(missing[item.Step], item.Input) {
			delete(missing, item.Step)
		}
	}
	return len(missing) == 0
}

// realPlaceholder matches the placeholder of a real run, also after url.encode.
var realPlaceholder = regexp.MustCompile(`(approval-link\.invalid(?:/|%2F))[0-9a-f]{32}`)

// WithTestLinks returns a text of a real run with the placeholders that a test would have in it.
func WithTestLinks(text []byte) []byte {
	return realPlaceholder.ReplaceAll(text, []byte("${1}"+machine.TestLinkTag))
}

// Writer answers one rehearsal from a Recording, and writes down each mock that it gives.
type Writer struct {
	recording *Recording
	// isTimed gives each mock the time that its result took.
	isTimed bool
	// awaitsAnswer has the addresses of the run's open interrupts.
	awaitsAnswer map[string]bool
	written      map[string][]writtenMock
	// addresses has the keys of written, in the order of their first use.
	addresses []string
}

// writtenMock is a mock as a test has it.
type writtenMock struct {
	Outcome string           `json:"outcome,omitzero"`
	Output  jsontext.Value   `json:"output,omitzero"`
	Error   *journal.Failure `json:"error,omitzero"`
	After   string           `json:"after,omitzero"`
}

// Writer returns one whose mocks are timed or not, for a run with those open interrupts.
func (r *Recording) Writer(isTimed bool, open []machine.Interrupt) *Writer {
	w := &Writer{recording: r, isTimed: isTimed, awaitsAnswer: map[string]bool{}, written: map[string][]writtenMock{}}
	for _, question := range open {
		w.awaitsAnswer[question.Step] = question.Kind == machine.KindStep
	}
	return w
}

// Next is a replay.Mocker.
func (w *Writer) Next(attempt replay.Attempt) *replay.Mock {
	if w.awaitsAnswer[attempt.Address] || !w.isTimed && isRepeatable(attempt) {
		return nil
	}
	mock := replay.Mock{After: replay.Never}
	earlier := w.written[attempt.Address]
	if results := w.recording.results[attempt.Address]; len(earlier) < len(results) {
		result := results[len(earlier)]
		mock = *result.mock
		if w.isTimed {
			mock.After = max(result.at.Sub(attempt.At), time.Microsecond)
		}
	}
	if waitsOut := w.isTimed && attempt.Use == nil && mock.Outcome == workflow.TimedOut; waitsOut {
		mock = replay.Mock{After: replay.Never} // The outcome would make the clock jump over all else.
	}
	if earlier == nil {
		w.addresses = append(w.addresses, attempt.Address)
	}
	w.written[attempt.Address] = append(earlier, write(mock, attempt))
	return &mock
}

// usesClockOrChance matches all JavaScript that can give two results for one input, and some that can't.
var usesClockOrChance = regexp.MustCompile(`\b(Date|random|performance)\b`)

// isRepeatable reports whether a test can make a call itself, and get what the run got.
func isRepeatable(attempt replay.Attempt) bool {
	switch use := attempt.Use; {
	case use == check.CodeContract:
		return !usesClockOrChance.MatchString(attempt.Step.Script().Text)
	case use != nil && use.Source == "wf.std":
		return use.Name != "now" && use.Name != "uuid"
	}
	return false
}

func write(mock replay.Mock, attempt replay.Attempt) writtenMock {
	if mock.After == replay.Never {
		return writtenMock{After: never}
	}
	var written writtenMock
	if mock.Outcome != workflow.OK && mock.Outcome != workflow.Error {
		written.Outcome = mock.Outcome
	}
	if mock.After > 0 {
		written.After = mock.After.String()
	}
	switch {
	case mock.Error == nil:
		written.Output = value.Encode(mock.Output)
	case attempt.Use != nil:
		written.Error = mock.Error.At("")
	}
	return written
}

// Mocks returns what has been written, as the "mocks" of a test.
func (w *Writer) Mocks() (jsontext.Value, error) {
	object := []byte("{")
	for i, address := range w.addresses {
		var given any = w.written[address]
		if list := w.written[address]; len(list) == 1 {
			given = list[0]
		}
		encoded, err := reply.Marshal(given)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, slices.Concat(value.Encode(address), []byte(":"), encoded)...)
	}
	return WithTestLinks(append(object, '}')), nil
}

// Lenient returns a copy of an artifact's program in which an output may break its schema where nothing reads it.
// An artifact doesn't pin which sources allow that, and the run has judged its outputs already.
func Lenient(program *check.Program) *check.Program {
	return lenientCopy(program, map[*check.Program]*check.Program{})
}

func lenientCopy(program *check.Program, copies map[*check.Program]*check.Program) *check.Program {
	if copies[program] != nil {
		return copies[program]
	}
	own := *program
	copies[program] = &own
	own.Contracts = maps.Clone(program.Contracts)
	for step, contract := range program.Contracts {
		lenient := *contract
		lenient.Lenient = true
		own.Contracts[step] = &lenient
	}
	own.Children = maps.Clone(program.Children)
	for step, child := range program.Children {
		own.Children[step] = lenientCopy(child, copies)
	}
	return &own
}
