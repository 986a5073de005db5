package trigger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// maxLateness is when a time counts as missed though the server was up, as on a laptop that slept.
const maxLateness = time.Minute

// serverView is what a firing needs to know of the server that fires it.
type serverView struct {
	startedAt time.Time
	leads     bool
}

// fire deals with the latest time at which a schedule has been due, which stands
// for any before it. After an error that time is still owed.
func (s *Service) fire(ctx context.Context, id string, server serverView) error {
	trigger, err := s.Store.Triggers.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	now := time.Now()
	if trigger.DueAt.IsZero() || trigger.DueAt.After(now) { // It has fired or changed since it was listed.
		return nil
	}
	if err := CheckFeatures(trigger); err != nil {
		return err
	}
	times, err := schedule.Parse(trigger.Cron, trigger.Timezone)
	if err != nil {
		return fmt.Errorf("the trigger %s: %w", id, err)
	}
	due := times.Latest(trigger.DueAt, now)
	firing := record.Firing{
		Trigger: id,
		DueAt:   due,
		Advance: &record.Advance{Revision: trigger.Revision, From: trigger.DueAt, To: times.Next(due)},
	}

	tooLate := now.Sub(due) > maxLateness
	missed := tooLate || due.Before(server.startedAt)
	if missed && trigger.SkipMissed {
		// That a time came before this server started says nothing about the leader,
		// which may have been up and be firing it. So only the leader skips for that reason.
		if !server.leads && !tooLate {
			return nil
		}
		return s.skip(ctx, trigger, firing, "missed: no server fired it since "+reply.Timestamp(trigger.DueAt))
	}
	if missed || due.After(trigger.DueAt) {
		firing.Reason = "the one run for all that was due since " + reply.Timestamp(trigger.DueAt)
	}
	return s.startScheduled(ctx, trigger, firing)
}

// startScheduled starts the run of a due time, or records why there is none.
func (s *Service) startScheduled(ctx context.Context, trigger record.Trigger, firing record.Firing) error {
	overlap, err := s.describeOverlap(ctx, trigger)
	if err != nil {
		return err
	}
	if overlap != "" {
		return s.skip(ctx, trigger, firing, overlap)
	}
	input := admit.BuiltInput(func(*schema.Schema) (any, error) { return value.Decode(trigger.Input) })
	_, err = s.startRun(ctx, admit.Request{Deployment: trigger.Deployment, Input: input}, firing)
	refusal, refused := errors.AsType[*admit.Refusal](err)
	if !refused {
		return err
	}
	firing = refusedFiring(firing, refusal)
	if !firing.Intended {
		firing.Alert = s.Alerts.ForFiring(ctx, trigger, firing)
	}
	return s.recordWithoutRun(ctx, firing)
}

// describeOverlap returns why the trigger's previous run is in the way of a new one, or "" if it isn't.
func (s *Service) describeOverlap(ctx context.Context, trigger record.Trigger) (string, error) {
	if trigger.AllowOverlap || trigger.LastRun == "" {
		return "", nil
	}
	last, err := s.Store.Runs.Get(ctx, trigger.LastRun)
	if errors.Is(err, record.ErrNotFound) {
		return "", nil
	}
	if err != nil || last.Status.Ended() {
		return "", err
	}
	return fmt.Sprintf("overlap: the previous run %s is still %s", last.ID, last.Status), nil
}

// NextTimes returns up to count times at which a schedule is to fire. The first
// is in the past while a firing is owed. A paused schedule has none.
func NextTimes(trigger record.Trigger, count int) []time.Time {
	times, err := schedule.Parse(trigger.Cron, trigger.Timezone)
	if err != nil || trigger.DueAt.IsZero() {
		return nil
	}
	at := trigger.DueAt
	if now := time.Now(); at.Before(now) {
		at = times.Latest(at, now)
	}
	var next []time.Time
	for len(next) < count && !at.IsZero() {
		next = append(next, at)
		at = times.Next(at)
	}
	return next
}
