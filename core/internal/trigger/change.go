package trigger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/inputs"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// Spec is what a caller chooses of a trigger.
type Spec struct {
	ID         string
	Deployment record.Deployment
	// Input is JSON as the caller wrote it. Save checks it.
	Input []byte
	// Cron is empty for a webhook. Otherwise it and Timezone must be a valid schedule.
	Cron         string
	Timezone     string
	SkipMissed   bool
	AllowOverlap bool
	// Rotate replaces a webhook's secret.
	Rotate bool
	// Secret, if not empty, is the one that a webhook's sender has issued.
	Secret   string
	Settings Settings
}

// Save makes or replaces a trigger, in the name of a principal. Of the trigger
// that it replaces, it keeps the pause, the secret, and the due time of an
// unchanged schedule. It returns a secret only if it has made a new one.
func (s *Service) Save(ctx context.Context, spec Spec, by string) (saved record.Trigger, newSecret string, err error) {
	isWebhook := spec.Cron == ""
	input, err := s.inputToStore(ctx, spec.Deployment, spec.Input, isWebhook)
	if err != nil {
		return record.Trigger{}, "", err
	}
	var webhook *webhookChange
	if isWebhook {
		webhook, err = s.prepareWebhook(ctx, spec, input)
		if err != nil {
			return record.Trigger{}, "", err
		}
	}
	saved, err = s.change(ctx, spec.ID, by, func(trigger *record.Trigger) error {
		dropForm(trigger)
		if trigger.Cron != spec.Cron || trigger.Timezone != spec.Timezone {
			trigger.DueAt = time.Time{}
		}
		// Every feature but that of a secret which is kept follows from the spec.
		trigger.Needs = slices.DeleteFunc(trigger.Needs, func(name string) bool { return name != feature.SealedSecret })
		trigger.Deployment = spec.Deployment.ID
		trigger.Input = input
		setCron(trigger, spec.Cron)
		trigger.Timezone = spec.Timezone
		trigger.SkipMissed = spec.SkipMissed
		trigger.AllowOverlap = spec.AllowOverlap
		if isWebhook {
			newSecret, err = s.applyWebhook(ctx, trigger, webhook)
			return err
		}
		setPlainSecret(trigger, "")
		trigger.Settings = nil
		return nil
	})
	if err != nil {
		return record.Trigger{}, "", err
	}
	return saved, newSecret, nil
}

// setCron also notes the feature that the expression needs, if any.
func setCron(trigger *record.Trigger, cron string) {
	trigger.Cron = cron
	if schedule.HasStepToSunday(cron) {
		trigger.Needs = append(trigger.Needs, feature.StepToSunday)
	}
}

// SetPaused pauses or resumes a trigger. The times that pass during a pause are not caught up.
func (s *Service) SetPaused(ctx context.Context, id string, paused bool, by string) (record.Trigger, error) {
	return s.change(ctx, id, by, func(trigger *record.Trigger) error {
		if trigger.Revision == 0 {
			return lookup.TriggerNotFound(ctx, s.Store.Triggers, id)
		}
		trigger.Paused = paused
		trigger.PausedByApply = false
		return nil
	})
}

// change reads a trigger, edits it and stores it. A new trigger has the Revision 0.
// If a firing comes between the read and the write, change begins again, because
// the write would undo that firing. So edit may be called more than once.
func (s *Service) change(ctx context.Context, id, by string, edit func(*record.Trigger) error) (record.Trigger, error) {
	for {
		trigger, err := s.Store.Triggers.Get(ctx, id)
		if errors.Is(err, record.ErrNotFound) {
			trigger = record.Trigger{ID: id}
		} else if err != nil {
			return record.Trigger{}, err
		}
		if err := CheckFeatures(trigger); err != nil {
			return record.Trigger{}, err
		}
		if err := edit(&trigger); err != nil {
			return record.Trigger{}, err
		}
		trigger.UpdatedAt = time.Now()
		trigger.UpdatedBy = by
		trigger.DueAt = dueAfterChange(trigger)
		err = s.Store.Triggers.Put(ctx, trigger)
		if errors.Is(err, record.ErrConflict) {
			continue
		}
		if err != nil {
			return record.Trigger{}, err
		}
		return trigger, nil
	}
}

// dueAfterChange returns when a changed trigger is next due, or zero for never.
func dueAfterChange(trigger record.Trigger) time.Time {
	times, err := schedule.Parse(trigger.Cron, trigger.Timezone)
	if trigger.Paused || err != nil { // A webhook has no schedule.
		return time.Time{}
	}
	now := trigger.UpdatedAt
	switch {
	case !trigger.DueAt.IsZero():
		return correctDue(times, trigger.DueAt, trigger.LastDue, now)
	case trigger.LastDue.After(now):
		// The clock of the server that last fired may be ahead of this one's. A time must not fire twice.
		return correctDue(times, times.Next(trigger.LastDue), trigger.LastDue, now)
	default:
		return times.First(now)
	}
}

// CheckInput returns an error if a stored trigger's input or templates don't fit the
// deployment as it is now. The input of a trigger that needs a newer wf may mean
// something else, so it is not checked.
func (s *Service) CheckInput(ctx context.Context, trigger record.Trigger, deployment record.Deployment) error {
	if isNewer := CheckFeatures(trigger) != nil; isNewer {
		return nil
	}
	if _, err := s.inputToStore(ctx, deployment, trigger.Input, trigger.Cron == ""); err != nil {
		return err
	}
	if IsForm(trigger) {
		return s.checkFixedFields(ctx, deployment, trigger.Input)
	}
	return refusal(s.TemplateProblems(ctx, trigger, deployment))
}

// inputToStore checks a trigger's input, and returns it without the schema's
// defaults, so that those of a later deployment apply. A webhook's input need
// not be whole, since each delivery adds to it.
func (s *Service) inputToStore(ctx context.Context, d record.Deployment, given []byte, isWebhook bool) ([]byte, error) {
	artifact, err := s.Library.Artifact(ctx, d.Artifact)
	if err != nil {
		return nil, err
	}
	if isWebhook && len(given) == 0 {
		return nil, nil
	}
	wanted := artifact.Program.Input
	input, err := s.Decoder.Decode(given, wanted)
	if err != nil {
		return nil, err
	}
	issues := wanted.Validate(wanted.Type.WithDefaults(input))
	if isWebhook {
		if _, isObject := input.(map[string]any); !isObject {
			return nil, diag.Errorf(diag.InvalidParams,
				"the input of a webhook or a form is an object of the fields that a request need not give")
		}
		issues = slices.DeleteFunc(issues, isMissingTopLevelField)
	}
	if len(issues) == 0 {
		issues = wanted.Type.NearMisses(input)
	}
	if len(issues) > 0 {
		return nil, inputs.Mismatch(d.Artifact.ID, issues)
	}
	if !isWebhook {
		if err := s.Admitter.CheckTurnKey(d, artifact.Program, wanted.Type.WithDefaults(input)); err != nil {
			return nil, err
		}
	}
	return value.Encode(input), nil
}

func isMissingTopLevelField(issue schema.Issue) bool {
	return issue.Path == "" && issue.Code == diag.MissingInput
}
