package admit

import (
	"errors"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// makeTakeTurns gives a new run its key, if its workflow has "concurrency". The start then has no
// persisted state, since the run reads that when its turn comes.
func (a *Admitter) makeTakeTurns(run *record.Run, start *journal.Start, ready Readiness, scope headScope) error {
	concurrency := ready.Artifact.Program.Concurrency
	if concurrency == nil {
		return nil
	}
	if a.Store.Places == nil {
		return diag.Errorf(diag.Unavailable, `this store can't make runs take turns, as "concurrency" asks`)
	}
	start.TakesTurns = true
	start.TakeStateOf(&journal.Start{})
	run.StateChain = ""
	run.StateFiles = nil
	if concurrency.Key == nil {
		return nil
	}
	var cause *diag.Error
	start.TurnKey, cause = keyText(a.evalHead(concurrency.Key, scope))
	if cause != nil {
		return &Refusal{Reason: BadInput, Cause: cause, Readiness: ready}
	}
	return nil
}

// CheckTurnKey returns the error with which the key of a program's "concurrency" refuses an input, if it does.
// The input must have its defaults.
func (a *Admitter) CheckTurnKey(d record.Deployment, program *check.Program, input any) error {
	if program.Concurrency == nil || program.Concurrency.Key == nil {
		return nil
	}
	vars, err := inputs.VarsOfRun(d.Vars, program.Workflow)
	if err != nil {
		return err
	}
	_, cause := keyText(a.evalHead(program.Concurrency.Key, headScope{input: input, vars: vars}))
	if cause == nil {
		return nil
	}
	cause.Diagnostics = []diag.Diagnostic{diag.Problem(diag.InvalidValue, "/input", "%s", cause.Message)}
	return cause
}

// keyText returns what a key's template has given, as text. A run without a key is
// refused, since it might otherwise overlap with one that it should have waited for.
func keyText(key any, err error) (string, *diag.Error) {
	if err != nil {
		return "", diag.Errorf(diag.InvalidParams, `the "key" of "concurrency" fails for this input: %v`, err)
	}
	_, isText := key.(string)
	if _, isNumber := value.AsFloat(key); !isText && !isNumber {
		return "", diag.Errorf(diag.InvalidParams,
			`the "key" of "concurrency" must give text or a number, and for this input gives %s`, value.Preview(value.Encode(key), 60))
	}
	text := value.Text(key)
	if len(text) > MaxKeyBytes {
		return "", diag.Errorf(diag.TooLarge, `the "key" of "concurrency" has at most %d bytes, and for this input has %d`, MaxKeyBytes, len(text))
	}
	return text, nil
}

// skipped is the refusal of a run whose key is at its limit.
func skipped(full *record.FullError) *Refusal {
	cause := diag.Errorf(diag.Conflict, `the run %s is under way, and "concurrency" says to skip another`, full.Run)
	return &Refusal{Reason: Skipped, Cause: cause, FirstRun: full.Run}
}

// SkippedFor reports whether an error is a refusal for the reason Skipped, and returns the id of the run that is under way.
func SkippedFor(err error) (run string, isSkipped bool) {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || refusal.Reason != Skipped {
		return "", false
	}
	return refusal.FirstRun, true
}
