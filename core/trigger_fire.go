package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// The outcomes of a firing, beside unrunnable.
const (
	firingStarted = "started"
	firingSkipped = "skipped"
	firingRefused = "refused"
)

const (
	// maxLateness is when a time counts as missed though the process was up, as on a laptop that slept.
	maxLateness = time.Minute
	maxReason   = 500
)

// obstacle is why a trigger or an alert can't start its run now.
type obstacle struct {
	outcome string
	cause   *diag.Error
}

func (o obstacle) Error() string { return value.Preview([]byte(o.cause.Message), maxReason) }
func (o obstacle) Unwrap() error { return o.cause }

func skipped(format string, args ...any) error {
	return obstacle{firingSkipped, diag.Errorf(diag.Conflict, format, args...)}
}

// fire deals with the latest time at which a trigger has been due, which stands for any before it.
func (t *ticker) fire(ctx context.Context, id string) error {
	trigger, err := t.store.Triggers.Get(ctx, id)
	now := time.Now()
	if errors.Is(err, record.ErrNotFound) || err == nil && (trigger.DueAt.IsZero() || trigger.DueAt.After(now)) {
		return nil
	} else if err != nil {
		return err
	}
	s, err := schedule.Parse(trigger.Cron, trigger.Timezone)
	if err != nil {
		return fmt.Errorf("the trigger %s: %w", id, err)
	}
	due := s.Latest(trigger.DueAt, now)
	f := record.Firing{Trigger: id, DueAt: due, Advance: &record.Advance{Revision: trigger.Revision, From: trigger.DueAt, To: s.Next(due)}}
	missed := due.Before(t.began) || now.Sub(due) > maxLateness
	switch {
	case trigger.SkipMissed && missed:
		return t.passOver(ctx, f, skipped("missed: no server fired it since %s", stamp(trigger.DueAt)))
	case missed || due.After(trigger.DueAt):
		f.Reason = "the one run for all that was due since " + stamp(trigger.DueAt)
	}
	return t.startScheduled(ctx, trigger, f)
}

func (a *WorkflowApi) startScheduled(ctx context.Context, t record.Trigger, f record.Firing) error {
	if err := a.checkOverlap(ctx, t); err != nil {
		return a.passOver(ctx, f, err)
	}
	p, err := a.prepareRun(ctx, t.Deployment, func(*schema.Schema) (any, error) { return value.Decode(t.Input) })
	if o, isObstacle := errors.AsType[obstacle](err); isObstacle {
		f.Alert = a.alertForFiring(ctx, t, f.DueAt, o)
	}
	if err != nil {
		return a.passOver(ctx, f, err)
	}
	p.start.ScheduledAt = engine.TimeOf(f.DueAt)
	_, err = a.startFiring(ctx, p, f)
	return err
}

func (a *WorkflowApi) checkOverlap(ctx context.Context, t record.Trigger) error {
	if t.AllowOverlap || t.LastRun == "" {
		return nil
	}
	last, err := a.store.Runs.Get(ctx, t.LastRun)
	switch {
	case errors.Is(err, record.ErrNotFound):
		return nil
	case err == nil && !last.Status.Ended():
		return skipped("overlap: the previous run %s is still %s", last.ID, last.Status)
	}
	return err
}

// passOver records a firing that has met an obstacle. Any other error is returned, and the firing is still owed.
func (a *WorkflowApi) passOver(ctx context.Context, f record.Firing, cause error) error {
	o, isObstacle := errors.AsType[obstacle](cause)
	if !isObstacle {
		return cause
	}
	f.At, f.Outcome, f.Reason = time.Now(), o.outcome, o.Error()
	if err := a.store.Triggers.Pass(ctx, f); err != nil {
		return err
	}
	a.log.Warn("a trigger started no run", "trigger", f.Trigger, "outcome", f.Outcome, "reason", f.Reason)
	return nil
}

func (a *WorkflowApi) startFiring(ctx context.Context, p preparedRun, f record.Firing) (string, error) {
	f.At, f.Outcome = time.Now(), firingStarted
	p.run.Firing, p.run.StartedBy = &f, "trigger:"+f.Trigger
	run, err := a.engine.Start(ctx, p.run, p.ready.artifact.Program, p.start, 0)
	if err == nil {
		a.log.Debug("a trigger fired", "trigger", f.Trigger, "run", run.ID)
	}
	return run.ID, err
}

// preparedRun is a run that nobody has asked for in person, ready to be started.
type preparedRun struct {
	run   record.Run
	ready readiness
	start engine.Start
}

// prepareRun gives an obstacle for a deployment that can't run, or input that doesn't fit.
func (a *WorkflowApi) prepareRun(ctx context.Context, deployment string, inputFor func(*schema.Schema) (any, error)) (p preparedRun, err error) {
	d, err := a.store.Deployments.Get(ctx, deployment)
	if errors.Is(err, record.ErrNotFound) {
		return p, obstacle{unrunnable, diag.Errorf(diag.Unavailable, "there is no deployment %q", deployment)}
	} else if err != nil {
		return p, err
	}
	if p.ready, err = a.judge(ctx, d, Live); err != nil || ctx.Err() != nil {
		return p, cmp.Or(err, ctx.Err())
	}
	if problems := errorsOf(p.ready.diagnostics); len(problems) > 0 {
		return p, obstacle{unrunnable, diag.Errorf(diag.Unavailable, "the deployment %s can't run: %s", d.ID, problems[0].Message)}
	}
	wanted := p.ready.artifact.Program.Input
	input, err := inputFor(wanted)
	if err == nil {
		input, err = fitted(input, wanted, d.Artifact.ID)
	}
	if err != nil {
		return p, obstacle{firingRefused, translate(err)}
	}
	p.run, p.start = newRun(ctx, d), p.ready.start(input)
	return p, nil
}
