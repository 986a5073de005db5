package admit

import (
	"context"
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/persisted"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// The statuses of a deployment.
const (
	Runnable   = "runnable"
	Unrunnable = "unrunnable"
)

// Readiness is the verdict on a deployment: whether it can run now, and if not, why.
type Readiness struct {
	Deployment record.Deployment
	Artifact   *contracts.Artifact
	// State is what the deployment keeps between runs. It is empty if the workflow persists nothing.
	State persisted.State
	// Diagnostics may be shared with other verdicts, and must not be modified.
	Diagnostics []diag.Diagnostic
}

// CanRun reports whether no diagnostic is an error.
func (r Readiness) CanRun() bool {
	return !diag.HasErrors(r.Diagnostics)
}

// Refusal returns the error for a deployment that can't run.
func (r Readiness) Refusal() *Refusal {
	cause := diag.Errorf(diag.Unavailable, "the deployment %s can't run: %s", r.Deployment.ID, r.Errors()[0].Message)
	return &Refusal{Reason: NotRunnable, Cause: cause, Readiness: r}
}

// Status returns Runnable or Unrunnable.
func (r Readiness) Status() string {
	if r.CanRun() {
		return Runnable
	}
	return Unrunnable
}

// Has reports whether a diagnostic has one of the codes.
func (r Readiness) Has(codes ...string) bool {
	return slices.ContainsFunc(r.Diagnostics, func(d diag.Diagnostic) bool { return slices.Contains(codes, d.Code) })
}

// Errors returns, in a new slice, the diagnostics that keep the deployment from running.
func (r Readiness) Errors() []diag.Diagnostic {
	var found []diag.Diagnostic
	for _, d := range r.Diagnostics {
		if d.Severity == diag.SeverityError {
			found = append(found, d)
		}
	}
	return found
}

// Judge compares a deployment's workflow with its stored state, and with its
// sources as list gives them. A source that is down is part of the verdict. An
// error means that the store failed, or that the artifact needs a newer wf.
func (a *Admitter) Judge(ctx context.Context, deployment record.Deployment, list contracts.Lister) (Readiness, error) {
	artifact, err := a.Library.Artifact(ctx, deployment.Artifact)
	if err != nil {
		return Readiness{}, err
	}
	ready := Readiness{
		Deployment:  deployment,
		Artifact:    artifact,
		Diagnostics: a.Library.Judge(ctx, artifact, deployment.Bindings, list),
	}
	if !artifact.Program.Persists {
		return ready, nil
	}
	ready.State, err = a.States.Current(ctx, deployment.ID)
	if err != nil {
		return Readiness{}, err
	}
	ready.Diagnostics = slices.Concat(machine.CheckStored(artifact.Program, ready.State.Values), ready.Diagnostics)
	return ready, nil
}

var errNeverSeen = diag.Errorf(diag.Unavailable, "its listing has not been seen")

// KnownProblems returns why a deployment can't run, as far as that is known
// without reaching a source. A source that was never seen is no problem. An
// error that prevents the verdict is returned as a problem with that error's code.
func (a *Admitter) KnownProblems(ctx context.Context, deployment record.Deployment) []diag.Diagnostic {
	var sourcesDown []diag.Diagnostic
	list := func(ctx context.Context, source string) (*capability.Listing, error) {
		listing, err := a.Known(ctx, source)
		if err != nil {
			sourcesDown = append(sourcesDown, contracts.Unreachable(err, "/bindings"))
			return nil, err
		}
		if listing == nil {
			return nil, errNeverSeen
		}
		return listing, nil
	}
	ready, err := a.Judge(ctx, deployment, list)
	if err != nil {
		return []diag.Diagnostic{diag.Problem(reply.AsError(err).Code, "", "%v", err)}
	}
	// The verdict calls every source without a listing unreachable. Only those that are known to be down count.
	otherProblems := slices.DeleteFunc(ready.Errors(), IsSourceDown)
	return append(otherProblems, sourcesDown...)
}

// IsSourceDown reports whether a diagnostic says that a source can't be reached.
func IsSourceDown(d diag.Diagnostic) bool {
	return d.Code == diag.SourceUnavailable || d.Code == diag.AuthMissing
}
