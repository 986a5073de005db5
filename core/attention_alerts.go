package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	alertBatch = 50
	// alertPatience is the pause for a deployment that can't run, and misfitPatience for an alert that it refuses.
	alertPatience  = 2 * time.Second
	misfitPatience = 30 * time.Second
)

// alertFor is called for the commit that fails or interrupts a run. It returns nil if nobody is to be told.
func (a *WorkflowApi) alertFor(run record.Run, news string) *record.Alert {
	if a.onAttention == "" || run.Deployment == a.onAttention {
		return nil
	}
	s, err := summarize(run, "", false)
	if s.Error != nil {
		s.Error.Message = value.Preview([]byte(s.Error.Message), engine.MaxShown)
	}
	summary, marshalErr := marshal(struct {
		runSummary
		Message string `json:"message"`
	}{s, fmt.Sprintf("The run %s of %s %s", run.ID, run.Deployment, plight(run))})
	if err := errors.Join(err, marshalErr); err != nil {
		a.log.Error("a run's alert can't be made", "run", run.ID, "error", err)
		return nil
	}
	return &record.Alert{ID: run.ID + " " + news, At: run.UpdatedAt, Summary: summary}
}

// alertForFiring tells of a schedule that can start no run, once until it has started one again.
func (a *WorkflowApi) alertForFiring(ctx context.Context, t record.Trigger, due time.Time, o obstacle) *record.Alert {
	if a.onAttention == "" || t.Deployment == a.onAttention {
		return nil
	}
	if last, _ := a.store.Triggers.Firings(ctx, t.ID, 1); len(last) > 0 && last[0].Outcome == o.outcome { // In doubt, it tells.
		return nil
	}
	d, _ := a.store.Deployments.Get(ctx, t.Deployment) // The message does without its artifact.
	summary := value.Encode(with{
		"id": t.ID, "status": unrunnable, "deployment": t.Deployment, "artifact": d.Artifact.ID, "version": int64(d.Artifact.Version), "interrupts": []any{},
		"message": fmt.Sprintf("The trigger %s started no run at %s: %s", t.ID, stamp(due), o.Error()),
	})
	return &record.Alert{ID: "trigger " + t.ID + " " + stamp(due), At: time.Now(), Summary: summary}
}

// passAlertsOn turns each alert into one run of the on_attention deployment.
func (a *WorkflowApi) passAlertsOn(ctx context.Context) {
	c := &chore{WorkflowApi: a, name: "starting the on_attention deployment"}
	c.repeat(ctx, func(ctx context.Context) (time.Duration, error) {
		alerts, err := a.store.Alerts.Due(ctx, time.Now(), alertBatch)
		for _, alert := range alerts {
			if err := a.passAlertOn(ctx, alert); err != nil {
				return alertPatience, err
			}
		}
		if len(alerts) == alertBatch {
			return 0, nil
		}
		return lookInterval, err
	})
}

func (a *WorkflowApi) passAlertOn(ctx context.Context, alert record.Alert) error {
	p, err := a.prepareRun(ctx, a.onAttention, func(wanted *schema.Schema) (any, error) {
		summary, err := value.Decode(alert.Summary)
		return welcomePart(wanted.Type, summary), err
	})
	if o, _ := errors.AsType[obstacle](err); o.outcome == firingRefused { // Another alert may fit.
		return a.store.Alerts.Postpone(ctx, alert.ID, time.Now().Add(misfitPatience), o.Error())
	} else if err != nil {
		return err
	}
	// The key stops an alert that is raised again, as when only one of two questions has been answered.
	p.run.Alert, p.run.Key, p.run.StartedBy = alert.ID, "\x00alert "+alert.ID, "on_attention"
	if _, err = a.engine.Start(ctx, p.run, p.ready.artifact.Program, p.start, 0); errors.Is(err, record.ErrConflict) {
		return a.store.Alerts.Drop(ctx, alert.ID)
	}
	return err
}

// welcomePart takes out of v, in place, the fields that a closed object doesn't declare.
func welcomePart(wanted *schema.Type, v any) any {
	object, _ := v.(map[string]any)
	list, _ := v.([]any)
	for _, t := range wanted.Variants() {
		switch {
		case t.Kind == schema.List && list != nil:
			for _, item := range list {
				welcomePart(t.Items, item)
			}
			return v
		case t.Kind == schema.Object && object != nil:
			for name, field := range object {
				if prop := t.Props[name]; prop != nil {
					welcomePart(prop, field)
				} else if t.Closed {
					delete(object, name)
				}
			}
			return v
		}
	}
	return v
}
