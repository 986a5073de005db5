package sources

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// A cause, in this package, is the diagnostics that say why a source is down.
// It has at least one, and the first has an outage code.

// isOutageCode reports whether a code means that the source, and not one call, is at fault.
func isOutageCode(code string) bool {
	return code == diag.SourceUnavailable || code == diag.AuthMissing
}

// causeOf returns the cause that a family gave in its error, or makes one from the error's text.
func causeOf(err error) []diag.Diagnostic {
	coded, ok := errors.AsType[*diag.Error](err)
	hasDiagnostics := ok && len(coded.Diagnostics) > 0
	if hasDiagnostics && isOutageCode(coded.Diagnostics[0].Code) {
		return coded.Diagnostics
	}
	message := cmp.Or(err.Error(), "it gave no reason")
	return []diag.Diagnostic{diag.Problem(diag.SourceUnavailable, "", "%s", message)}
}

// causeOfFailure is for a failed call that has an outage code.
func causeOfFailure(failure *capability.Failure) []diag.Diagnostic {
	return []diag.Diagnostic{diag.Problem(failure.Code, "", "%s", failure.Message)}
}

// unsent returns the result of a call that the catalog refused.
func unsent(err error) capability.Result {
	return capability.Failed(capability.Unsent, causeOf(err)[0].Code, "%v", err)
}

func (e *entry) unavailableError(cause []diag.Diagnostic) *diag.Error {
	return &diag.Error{
		Code:        diag.Unavailable,
		Message:     fmt.Sprintf("the source %q is unavailable: %s", e.id, cause[0].Message),
		Diagnostics: cause,
		NextActions: e.nextAction("source.refresh", "try it again now"),
	}
}

func (e *entry) disabledError() *diag.Error {
	err := diag.Errorf(diag.Unavailable, "the source %q is disabled", e.id)
	if e.origin == core.OriginStore {
		err.NextActions = e.nextAction("source.enable", "turn it on")
	} else {
		err.Message += " in " + e.opts.ConfigName
	}
	err.Diagnostics = []diag.Diagnostic{diag.Problem(diag.SourceUnavailable, "", "%s", err.Message)}
	return err
}

// existsError refuses another source with this one's id, and says how this one is changed.
func (e *entry) existsError() *diag.Error {
	err := diag.Errorf(diag.Conflict, "the %s already has a source %q", e.origin, e.id)
	switch e.origin {
	case core.OriginStore:
		err.Message += "; source.update changes it"
		err.NextActions = e.nextAction("source.inspect", "see its settings")
	case core.OriginConfig:
		err.Message += "; to change it, edit " + e.opts.ConfigName
	}
	return err
}

// nextAction suggests an operation on this source.
func (e *entry) nextAction(operation, why string) []diag.NextAction {
	return []diag.NextAction{{Operation: operation, Params: map[string]any{"id": e.id}, Why: why}}
}

// withCode gives a code, and a few words before its message, to an error that has no code. Nil stays nil.
func withCode(code, what string, err error) error {
	if err == nil || hasCode(err) {
		return err
	}
	return diag.Errorf(code, "%s: %v", what, err)
}

func hasCode(err error) bool {
	_, ok := errors.AsType[*diag.Error](err)
	return ok
}

// errorFromProblems returns an error with the problems, which must not all be
// warnings. Its message is the first of them, and the warnings are left out.
func errorFromProblems(code string, problems []diag.Diagnostic) *diag.Error {
	errs := slices.DeleteFunc(slices.Clone(problems), func(problem diag.Diagnostic) bool {
		return problem.Severity != diag.SeverityError
	})
	err := diag.Errorf(code, "%s: %s", cmp.Or(errs[0].Path, "/"), errs[0].Message)
	err.Diagnostics = errs
	return err
}

// withPathPrefix returns a copy of the diagnostics with prefix before each path.
func withPathPrefix(prefix string, problems []diag.Diagnostic) []diag.Diagnostic {
	moved := slices.Clone(problems)
	for i := range moved {
		moved[i].Path = prefix + moved[i].Path
	}
	return moved
}
