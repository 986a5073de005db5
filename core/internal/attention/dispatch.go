package attention

import (
	"context"
	"errors"
	"time"

	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/chore"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	alertsPerPass = 50
	// retryDelay is how long all alerts wait while the deployment can't be started.
	retryDelay = 2 * time.Second
	// refusedDelay is how long one alert waits after the deployment has refused it as input.
	refusedDelay = 30 * time.Second
)

// Dispatch turns each stored alert into one run of the on_attention deployment,
// until ctx ends. In a cluster, only the leader does so.
func (a *Alerts) Dispatch(ctx context.Context, admitter *admit.Admitter) {
	work := &chore.Chore{Name: "starting the on_attention deployment", Log: a.Log}
	work.Repeat(ctx, func(ctx context.Context) (time.Duration, error) {
		if !chore.Leads(a.Store.Cluster) {
			return chore.PollInterval, nil
		}
		return a.dispatchDue(ctx, admitter)
	})
}

// dispatchDue passes on one batch of alerts, and returns the pause before the next.
func (a *Alerts) dispatchDue(ctx context.Context, admitter *admit.Admitter) (time.Duration, error) {
	alerts, err := a.Store.Alerts.Due(ctx, time.Now(), alertsPerPass)
	if err != nil {
		return chore.PollInterval, err
	}
	for _, alert := range alerts {
		if err := a.dispatch(ctx, admitter, alert); err != nil {
			return retryDelay, err
		}
	}
	if len(alerts) == alertsPerPass { // More may be waiting.
		return 0, nil
	}
	return chore.PollInterval, nil
}

// dispatch starts the run for one alert. After an error the alert is still stored.
func (a *Alerts) dispatch(ctx context.Context, admitter *admit.Admitter, alert record.Alert) error {
	input := admit.BuiltInput(func(wanted *schema.Schema) (any, error) {
		summary, err := value.Decode(alert.Summary)
		if err != nil {
			return nil, err
		}
		keepAllowedFields(wanted.Type, summary)
		return summary, nil
	})
	result, err := admitter.Start(ctx, admit.Request{
		Deployment: a.Deployment,
		Input:      input,
		Key:        admit.AlertKey(alert.ID),
		StartedBy:  startedByAlert,
		Alert:      alert.ID,
	})
	if refusal, ok := errors.AsType[*admit.Refusal](err); ok && refusal.Reason == admit.BadInput {
		// Another alert may fit, so only this one waits.
		return a.Store.Alerts.Postpone(ctx, alert.ID, time.Now().Add(refusedDelay), reply.Shorten(refusal.Error()))
	}
	// A run whose row lacks Detail.Asked raises its latest alert once more.
	passedOnBefore := result.Repeated || errors.Is(err, record.ErrConflict)
	if _, isSkipped := admit.SkippedFor(err); passedOnBefore || isSkipped {
		return a.Store.Alerts.Drop(ctx, alert.ID)
	}
	return err
}

// keepAllowedFields deletes from v, at every depth, the fields that a closed
// object doesn't declare. So a workflow need declare only the fields that it reads.
func keepAllowedFields(wanted *schema.Type, v any) {
	switch v := v.(type) {
	case []any:
		list := variantOf(wanted, schema.List)
		if list == nil {
			return
		}
		for _, item := range v {
			keepAllowedFields(list.Items, item)
		}
	case map[string]any:
		object := variantOf(wanted, schema.Object)
		if object == nil {
			return
		}
		for name, field := range v {
			if declared := object.Props[name]; declared != nil {
				keepAllowedFields(declared, field)
			} else if object.Closed {
				delete(v, name)
			}
		}
	}
}

// variantOf returns a type's first variant of that kind, or nil.
func variantOf(t *schema.Type, kind schema.Kind) *schema.Type {
	for _, variant := range t.Variants() {
		if variant.Kind == kind {
			return variant
		}
	}
	return nil
}
