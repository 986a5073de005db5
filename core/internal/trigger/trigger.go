package trigger

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/attention"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/events"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// The outcomes of a firing. They are stored and shown, so they never change.
const (
	outcomeStarted    = "started"
	outcomeSent       = "sent"
	outcomeIgnored    = "ignored"
	outcomeSkipped    = "skipped"
	outcomeRefused    = "refused"
	outcomeUnrunnable = "unrunnable"
)

// Service changes and fires the triggers of one store. It is safe for concurrent use.
type Service struct {
	Store    record.Store
	Library  *contracts.Library
	Admitter *admit.Admitter
	Alerts   *attention.Alerts
	Decoder  inputs.Decoder
	Log      *slog.Logger
	// LoadKey returns the store's key, or an error of the code not_found if there is none.
	LoadKey func() (Key, error)
	// MakeKey is LoadKey that makes the key if the store has none, and can have one.
	MakeKey func(context.Context) (Key, error)
	Events  events.Service
	// MaxExpressionCost bounds each expression of a webhook's templates.
	MaxExpressionCost func() int

	// hooks maps a webhook's id to the *hook that its last delivery used.
	hooks sync.Map
	// nextReads maps a webhook's id to the *webhookRead that is about to begin.
	nextReads sync.Map
}

// IsWebhook reports whether a trigger is a webhook, and not a schedule or a form.
func IsWebhook(trigger record.Trigger) bool {
	return trigger.Cron == "" && !IsForm(trigger)
}

// KindOf returns "cron", "webhook" or "form".
func KindOf(trigger record.Trigger) string {
	switch {
	case IsForm(trigger):
		return "form"
	case IsWebhook(trigger):
		return "webhook"
	}
	return "cron"
}

// CheckFeatures returns needs_newer_wf for a trigger that this wf may neither fire nor change.
func CheckFeatures(trigger record.Trigger) error {
	return feature.Check("the trigger "+trigger.ID, trigger.Needs)
}

// startRun asks for the run of a firing. The firing is recorded only if a new run is created.
func (s *Service) startRun(ctx context.Context, request admit.Request, firing record.Firing) (string, error) {
	firing.Outcome = outcomeStarted
	request.Firing = &firing
	request.StartedBy = "trigger:" + firing.Trigger
	result, err := s.Admitter.Start(ctx, request)
	if err != nil {
		return "", err
	}
	if !result.Repeated {
		s.Log.Debug("a trigger fired", "trigger", firing.Trigger, "run", result.Run.ID)
	}
	return result.Run.ID, nil
}

// refusedFiring returns the firing with the outcome and the reason that a refusal gives it.
func refusedFiring(firing record.Firing, refusal *admit.Refusal) record.Firing {
	firing.Outcome = outcomeUnrunnable
	switch refusal.Reason {
	case admit.BadInput:
		firing.Outcome = outcomeRefused
	case admit.Skipped:
		firing.Outcome = outcomeSkipped
		firing.Intended = true
	}
	firing.Reason = reply.Shorten(refusal.Error())
	return firing
}

// skip records a firing for which no run is wanted.
func (s *Service) skip(ctx context.Context, trigger record.Trigger, firing record.Firing, reason string) error {
	// No run is asked for, so nothing else would notice that the trigger is a newer wf's to deal with.
	if err := s.checkArtifactFeatures(ctx, trigger.Deployment); err != nil {
		return err
	}
	firing.Outcome = outcomeSkipped
	firing.Reason = reply.Shorten(reason)
	return s.recordWithoutRun(ctx, firing)
}

// checkArtifactFeatures returns needs_newer_wf if a deployment's artifact does,
// and the store's error if that can't be told now.
func (s *Service) checkArtifactFeatures(ctx context.Context, id string) error {
	deployment, err := s.Store.Deployments.Get(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = s.Library.Artifact(ctx, deployment.Artifact)
	return err
}

// recordWithoutRun stores a firing that has its outcome, and logs it.
func (s *Service) recordWithoutRun(ctx context.Context, firing record.Firing) error {
	firing.At = time.Now()
	if err := s.Store.Triggers.Pass(ctx, firing); err != nil {
		return err
	}
	level := slog.LevelWarn
	if firing.Intended {
		level = slog.LevelDebug
	}
	s.Log.Log(ctx, level, "a trigger started no run", "trigger", firing.Trigger, "outcome", firing.Outcome, "reason", firing.Reason)
	return nil
}
