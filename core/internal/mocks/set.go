// Package mocks holds the results that stand in for a workflow's calls and interrupts
// in draft.test. They are given by the caller, and held to the real schemas, or else taken from an earlier run.
// recording.go goes the other way, and writes the mocks that repeat a run, for run.export.
package mocks

import (
	"cmp"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Set is the mocks of one test, and the results of the run that it replays. It is not safe for concurrent use.
type Set struct {
	// Program is the workflow to rehearse. In it, each mocked subworkflow has become a call.
	Program *check.Program

	// given is keyed by a step's id or address, and replayed by address.
	given    map[string]*series
	replayed map[string]*series
	// outdated has the addresses of the calls whose replayed failure was for another input.
	outdated []string
}

// series gives its results in turn, and then the last one again and again.
type series struct {
	results []*replay.Mock
	// use names the capability that gave replayed results. It is empty for an interrupt.
	use    string
	isUsed bool
	// failedInput is that of a replayed call whose last attempt failed, and else nil.
	failedInput any
}

func (s *series) next() *replay.Mock {
	s.isUsed = true
	result := s.results[0]
	if len(s.results) > 1 {
		s.results = s.results[1:]
	}
	return result
}

// isOf reports whether the replayed results are those of the same capability, on any source. Use is nil for an interrupt.
func (s *series) isOf(use *check.Contract) bool {
	if use == nil {
		return s.use == ""
	}
	return strings.HasSuffix(s.use, "."+use.Name)
}

func (s *series) endsInDoubt() bool {
	return s.results[len(s.results)-1].Outcome == workflow.InDoubt
}

// Next is a replay.Mocker. A mock for the address goes before one for the id, and both go before the earlier run.
func (set *Set) Next(attempt replay.Attempt) *replay.Mock {
	if given := cmp.Or(set.given[attempt.Address], set.givenByID(attempt.Step)); given != nil {
		return given.next()
	}
	if replayed := set.replayed[attempt.Address]; replayed != nil && replayed.isOf(attempt.Use) {
		if !replayed.isUsed && replayed.failedInput != nil && !value.Equal(replayed.failedInput, attempt.Input) {
			set.outdated = append(set.outdated, attempt.Address)
		}
		return replayed.next()
	}
	return nil
}

// Unused returns a warning for each key whose mocks the test has never asked for.
func (set *Set) Unused() []diag.Diagnostic {
	var warnings []diag.Diagnostic
	for _, key := range value.Keys(set.given) {
		if !set.given[key].isUsed {
			warnings = append(warnings, diag.Warning(diag.MockUnused, value.Key("/mocks", key), "the test has not used the mock for %s", key))
		}
	}
	return warnings
}

// Outdated returns a warning for each call that has got an earlier run's failure, though its input is another.
func (set *Set) Outdated() []diag.Diagnostic {
	var warnings []diag.Diagnostic
	for _, address := range set.outdated {
		warnings = append(warnings, diag.Warning(diag.ReplayOutdated, "/replay",
			"the failure of %s is the earlier run's, and says nothing of its new input; give the step a mock to test what follows", address))
	}
	return warnings
}

// givenByID returns the mocks for all executions of a step. Of an agent's parts, only the turns have those, as <id>.turn.
func (set *Set) givenByID(step *workflow.Step) *series {
	switch {
	case step.IsTurn():
		return set.given[step.ID+".turn"]
	case step.Owner != nil:
		return nil
	}
	return set.given[step.ID]
}

// Replay adds one attempt of an earlier run. Whatever follows an attempt in doubt takes its place.
func (set *Set) Replay(attempt replay.Traced) {
	mock := mockOf(attempt)
	if mock == nil {
		return
	}
	earlier := set.replayed[attempt.Step]
	if earlier == nil || earlier.endsInDoubt() {
		earlier = &series{use: attempt.Use}
		set.replayed[attempt.Step] = earlier
	}
	earlier.results = append(earlier.results, mock)
	earlier.failedInput = nil
	if mock.Error != nil && attempt.Use != "" {
		earlier.failedInput, _ = value.Decode(attempt.Input) // Without one, nothing is compared.
	}
}

// mockOf returns nil for an attempt that says nothing of its source: one that was cut short, deferred, passed over or never sent.
func mockOf(attempt replay.Traced) *replay.Mock {
	output, _ := value.Decode(attempt.Output)
	event := attempt.Event
	if callSucceeded := attempt.Caused && event.Kind == journal.Returned && event.Error == nil; callSucceeded {
		return &replay.Mock{Outcome: event.Outcome, Output: output} // Its step's "set" may have failed afterwards.
	}
	if refused := event.RefusedOutput(); attempt.Caused && refused != nil {
		output, _ = value.Decode(refused)
		return &replay.Mock{Outcome: event.Outcome, Output: output} // The draft may read other parts of it.
	}
	if attempt.Caused && event.Deferred || attempt.Outcome == machine.PassedOver || machine.IsAnswerToFailedUndo(&attempt.Item, event) {
		return nil
	}
	if attempt.Error != nil {
		switch attempt.Error.Code {
		case journal.CodeCancelled, journal.CodeCrashed, journal.CodeInvalidInput, journal.CodeExpression:
			return nil
		}
	}
	if attempt.Caused && event.Kind == journal.Returned {
		return &replay.Mock{Outcome: attempt.Outcome, Error: event.Error} // The trace's message may add why it was not retried.
	}
	return &replay.Mock{Outcome: attempt.Outcome, Output: output, Error: attempt.Error}
}
