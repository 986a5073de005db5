package attention

import (
	"context"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Alerts makes alerts, for its callers to commit, and passes stored alerts on. It is safe for concurrent use.
type Alerts struct {
	Store record.Store
	Log   *slog.Logger
	// Deployment is the on_attention deployment. If it is "", no alert is made.
	Deployment string
}

// startedByAlert is the StartedBy of an alert's run, and so of the runs that descend from it.
const startedByAlert = "on_attention"

// coversDeployment reports whether a deployment's troubles raise alerts. Those
// of the on_attention deployment don't, or one failure would go on for ever.
func (a *Alerts) coversDeployment(id string) bool {
	return a.Deployment != "" && id != a.Deployment
}

// runAlert is the input of the on_attention deployment, for a run.
type runAlert struct {
	reply.RunSummary
	Message string `json:"message"`
}

// ForRun returns the alert for the commit that asks the question or, without one,
// fails the run. It returns nil if nobody is to be told.
func (a *Alerts) ForRun(run record.Run, question *machine.Interrupt) *record.Alert {
	descendsFromAlert := run.Lineage.Parent != "" && run.StartedBy == startedByAlert
	if !a.coversDeployment(run.Deployment) || descendsFromAlert {
		return nil
	}
	alert, err := newRunAlert(run, question)
	if err != nil {
		a.Log.Error("a run's alert can't be made", "run", run.ID, "error", err)
	}
	return alert
}

// newRunAlert gives the alert an id that is a stored format: two alerts with the same id start one run.
func newRunAlert(run record.Run, question *machine.Interrupt) (*record.Alert, error) {
	detail, err := replay.DetailOf(run)
	if err != nil {
		return nil, err
	}
	var news string
	var item Item
	switch {
	case question == nil:
		news = "failed"
		item.describeFailure(detail.Error)
	case question.Kind == machine.KindSetAside:
		news = question.ID
		item.describeQuestion(*question, detail)
	case question.NotifyError != nil:
		news = "notify " + question.ID
		item.describeQuestion(*question, detail)
	default:
		news = "asked " + strconv.Itoa(detail.Asked)
		item.describeQuestion(*question, detail)
	}

	summary, err := reply.Summarize(run, detail, reply.View{})
	if err != nil {
		return nil, err
	}
	if summary.Error != nil {
		summary.Error.Message = value.Preview([]byte(summary.Error.Message), journal.MaxShown)
	}
	name := run.ID
	if run.Title != "" {
		name = fmt.Sprintf(`"%s" (%s)`, run.Title, run.ID)
	}
	message := fmt.Sprintf("The run %s of %s %s", name, run.Deployment, reply.Shorten(item.Message))
	input, err := reply.Marshal(runAlert{RunSummary: summary, Message: message})
	if err != nil {
		return nil, err
	}
	return &record.Alert{ID: run.ID + " " + news, At: run.UpdatedAt, Summary: input}, nil
}

// ForFiring returns the alert for a schedule's firing that started no run, or
// nil. A schedule alerts once, and again only after a firing with another outcome.
func (a *Alerts) ForFiring(ctx context.Context, trigger record.Trigger, firing record.Firing) *record.Alert {
	if !a.coversDeployment(trigger.Deployment) {
		return nil
	}
	// If the store can't tell, one alert too many is better than none.
	previous, _ := a.Store.Triggers.Firings(ctx, trigger.ID, 1)
	if len(previous) > 0 && previous[0].Outcome == firing.Outcome {
		return nil
	}
	deployment, _ := a.Store.Deployments.Get(ctx, trigger.Deployment) // The alert can do without its artifact.
	due := reply.Timestamp(firing.DueAt)
	// It has the fields that a run's alert always has, so that one workflow can read both.
	summary := value.Encode(map[string]any{
		"id":         trigger.ID,
		"status":     admit.Unrunnable,
		"deployment": trigger.Deployment,
		"artifact":   deployment.Artifact.ID,
		"version":    int64(deployment.Artifact.Version),
		"interrupts": []any{},
		"message":    fmt.Sprintf("The trigger %s started no run at %s: %s", trigger.ID, due, firing.Reason),
	})
	return &record.Alert{ID: "trigger " + trigger.ID + " " + due, At: time.Now(), Summary: summary}
}
