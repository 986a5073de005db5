package trigger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/internal/chore"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/record"
)

const (
	// upkeepInterval is the pause between two readings of all triggers.
	upkeepInterval = time.Minute
	// maxStepBack is how far a clock may be set back while schedules simply wait
	// for it, and so fire no time twice. A larger step corrects a clock that was wrong.
	maxStepBack = 10 * time.Minute
)

// KeepUp corrects the stored triggers, at once and then every minute, until ctx
// ends: due times from before a clock was set back, and secrets from before the
// store had a key. In a cluster only the leader does so, since its clock fires the schedules.
func (s *Service) KeepUp(ctx context.Context) {
	work := &chore.Chore{Name: "the upkeep of triggers", Log: s.Log}
	work.Repeat(ctx, func(ctx context.Context) (time.Duration, error) {
		if !chore.Leads(s.Store.Cluster) {
			return chore.PollInterval, nil
		}
		triggers, err := s.Store.Triggers.List(ctx, "", record.Page{})
		if err != nil {
			return upkeepInterval, err
		}
		triggers = slices.DeleteFunc(triggers, func(t record.Trigger) bool { return CheckFeatures(t) != nil })
		return upkeepInterval, errors.Join(s.correctDueTimes(ctx, triggers), s.sealPlainSecrets(ctx, triggers))
	})
}

// rewrite stores a listed trigger that has been corrected, and reports whether it did.
// One that has changed since it was listed is left to the next upkeep.
func (s *Service) rewrite(ctx context.Context, corrected record.Trigger) (bool, error) {
	stored, err := s.Store.Triggers.Get(ctx, corrected.ID)
	if errors.Is(err, record.ErrNotFound) {
		return false, nil
	}
	// A trigger that was deleted and saved again may have reached the same revision.
	if err != nil || !stored.UpdatedAt.Equal(corrected.UpdatedAt) {
		return false, err
	}
	corrected.Input = stored.Input
	err = s.Store.Triggers.Put(ctx, corrected)
	if errors.Is(err, record.ErrConflict) {
		return false, nil
	}
	return err == nil, err
}

func (s *Service) correctDueTimes(ctx context.Context, triggers []record.Trigger) error {
	now := time.Now()
	for _, trigger := range triggers {
		was := trigger.DueAt
		if !was.After(now.Add(maxStepBack)) {
			continue
		}
		times, err := schedule.Parse(trigger.Cron, trigger.Timezone)
		if err != nil {
			continue // Its firing reports that.
		}
		trigger.DueAt = correctDue(times, was, trigger.LastDue, now)
		if trigger.DueAt.Equal(was) {
			continue
		}
		written, err := s.rewrite(ctx, trigger)
		if err != nil {
			return err
		}
		if written {
			s.Log.Warn("a schedule was computed again, as after a clock was set back",
				"trigger", trigger.ID, "was", was, "due", trigger.DueAt)
		}
	}
	return nil
}

// correctDue returns due, unless only a clock more than maxStepBack ahead of now
// can have given it. Then it returns the schedule's next time that is not the one last fired.
func correctDue(times schedule.Schedule, due, lastFired, now time.Time) time.Time {
	latest := times.Next(now.Add(maxStepBack))
	if latest.IsZero() || !due.After(latest) {
		return due
	}
	next := times.First(now)
	if next.Equal(lastFired) {
		return times.Next(next)
	}
	return next
}

// sealPlainSecrets encrypts the secrets that are stored as they are, if the store has a key.
func (s *Service) sealPlainSecrets(ctx context.Context, triggers []record.Trigger) error {
	if !slices.ContainsFunc(triggers, hasPlainSecret) {
		return nil
	}
	key, err := s.keyForSealing(ctx)
	if isNoKey(err) {
		return nil
	}
	if err != nil {
		return err
	}
	// A key that doesn't open the other secrets may be the wrong one, and would lock these away.
	check := s.NewCheck()
	for _, trigger := range triggers {
		if err := check(trigger); err != nil {
			return err
		}
	}
	if mixed, err := s.hasMixedVersions(ctx); err != nil || mixed {
		return err
	}
	for _, trigger := range triggers {
		if !hasPlainSecret(trigger) {
			continue
		}
		seal(&trigger, key)
		if _, err := s.rewrite(ctx, trigger); err != nil {
			return err
		}
	}
	return nil
}

// hasMixedVersions reports whether an upgrade of the cluster is under way. An
// older node would turn away every delivery to a webhook whose secret is encrypted.
func (s *Service) hasMixedVersions(ctx context.Context) (bool, error) {
	if s.Store.Cluster == nil {
		return false, nil
	}
	nodes, err := s.Store.Cluster.Nodes(ctx)
	versions := map[string]bool{}
	for _, node := range nodes {
		if node.Alive {
			versions[node.Version] = true
		}
	}
	return len(versions) > 1, err
}
