package admit

import (
	"context"
	"slices"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/record"
)

// secondLookTimeout is how long known drift waits for its sources to say that it
// is over. It is well below the ten seconds that a webhook's sender tends to wait.
const secondLookTimeout = 2 * time.Second

// judgeFor judges a deployment for one request. A caller is told of a source that
// is down. A trigger, an alert or a start step has nobody to tell, so its run is stored all the same.
func (a *Admitter) judgeFor(ctx context.Context, request Request, deployment record.Deployment) (Readiness, error) {
	ready, err := a.judgeFirst(ctx, request, deployment)
	if err != nil || !request.isUnattended() || !ready.Has(diag.SourceDrift, diag.CapabilityMissing) {
		return ready, err
	}
	// A refused request starts no run, so nothing else would notice that the source has been fixed.
	return a.judgeDespiteOutages(ctx, deployment, a.secondLook(time.Now().Add(secondLookTimeout)))
}

// judgeFirst is judgeFor without the second look.
func (a *Admitter) judgeFirst(ctx context.Context, request Request, deployment record.Deployment) (Readiness, error) {
	if request.isUnattended() {
		return a.judgeDespiteOutages(ctx, deployment, a.Known)
	}
	return a.Judge(ctx, deployment, a.Live)
}

// secondLook gives the live listing of a source that answers by the deadline, and otherwise the known one.
func (a *Admitter) secondLook(deadline time.Time) contracts.Lister {
	return func(ctx context.Context, source string) (*capability.Listing, error) {
		bounded, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		if listing, err := a.Live(bounded, source); err == nil {
			return listing, nil
		}
		return a.Known(ctx, source)
	}
}

// judgeDespiteOutages is Judge, for which a source that is down, disabled or never
// seen is no problem. A binding to a source that doesn't exist still is one.
func (a *Admitter) judgeDespiteOutages(
	ctx context.Context, deployment record.Deployment, list contracts.Lister,
) (Readiness, error) {
	var sourcesGone []diag.Diagnostic
	ready, err := a.Judge(ctx, deployment, func(ctx context.Context, source string) (*capability.Listing, error) {
		listing, err := list(ctx, source)
		if err != nil && diag.AsError(err).Code == diag.NotFound {
			sourcesGone = append(sourcesGone, contracts.Unreachable(err, "/bindings"))
		}
		if err == nil && listing == nil {
			return nil, errNeverSeen
		}
		return listing, err
	})
	if err != nil {
		return Readiness{}, err
	}
	others := slices.DeleteFunc(slices.Clone(ready.Diagnostics), IsSourceDown)
	ready.Diagnostics = append(others, sourcesGone...)
	return ready, nil
}
