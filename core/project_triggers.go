package core

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// projectTrigger is a trigger as a project has it.
type projectTrigger struct {
	saveTriggerRequest
	// Paused is nil for a trigger that is paused only if a person has paused it.
	Paused *bool `json:"paused,omitzero"`
}

var projectTriggerParams = sync.OnceValue(func() *params.Set { return params.Of(reflect.TypeFor[projectTrigger]()) })

// asProjectTrigger returns the parameters that would save a trigger as it is, but for its secret. It leaves out the defaults.
func asProjectTrigger(t record.Trigger) projectTrigger {
	out := projectTrigger{saveTriggerRequest: saveTriggerRequest{
		byID:       byID{t.ID},
		Deployment: t.Deployment,
		Cron:       t.Cron,
		Form:       trigger.IsForm(t),
		Webhook:    trigger.IsWebhook(t),
		Settings:   trigger.SettingsOf(t),
	}}
	if string(t.Input) != "{}" {
		out.Input = t.Input
	}
	if t.Cron != "" && t.Timezone != "UTC" {
		out.Timezone = t.Timezone
	}
	if t.SkipMissed {
		out.Missed = "skip"
	}
	if t.AllowOverlap {
		out.Overlap = "allow"
	}
	if t.Paused {
		out.Paused = &t.Paused
	}
	return out
}

// triggerFields returns what a plan compares, by the names that it shows. It returns nil for the zero Trigger.
func triggerFields(t record.Trigger) map[string]any {
	if t.ID == "" {
		return nil
	}
	encoded, _ := json.Marshal(asProjectTrigger(t)) // Its parts were read from JSON.
	decoded, _ := value.Decode(encoded)
	fields, _ := decoded.(map[string]any)
	delete(fields, "id")
	return fields
}

func (p *planner) planTriggers(ctx context.Context) error {
	for i, wanted := range p.triggers {
		at := value.Index("/triggers", i)
		if err := p.refuse(at, p.planTrigger(ctx, at, wanted)); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) planTrigger(ctx context.Context, at string, wanted projectTrigger) error {
	if wanted.Secret != "" || wanted.Rotate {
		return diag.Errorf(diag.InvalidParams, "a project has neither secret nor rotate; use secret_env, or trigger.save")
	}
	before, err := p.live.store.Triggers.Get(ctx, wanted.ID)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return err
	}
	if wanted.Webhook && wanted.SecretEnv == trigger.SettingsOf(before).SecretEnv {
		wanted.SecretEnv = "" // A save keeps it, and only an admin may name one.
	}
	saved, err := p.staged.saveTrigger(ctx, wanted.saveTriggerRequest)
	if err != nil {
		return err
	}
	after, err := p.planPause(ctx, before, wanted)
	if err != nil {
		return err
	}

	change := describeChange(projectItem{kindTrigger, wanted.ID}, triggerFields(before), triggerFields(after))
	if p.request.Confirm && after.Secret != before.Secret {
		change.Secret = saved.Secret
		change.URL = saved.URL
	}
	p.record(at, change)
	if change.Action == "" {
		return nil
	}
	for _, warning := range saved.Diagnostics {
		if warning.Code != diag.SettingRemoved { // The details show that.
			p.note(at, warning)
		}
	}
	after.Revision = before.Revision
	p.release.Triggers = append(p.release.Triggers, after)
	return nil
}

// planPause returns the saved trigger with the pause that it is to have. A pause that
// an apply has made lasts while the project asks for it. Only "paused": false ends a person's.
func (p *planner) planPause(ctx context.Context, before record.Trigger, wanted projectTrigger) (record.Trigger, error) {
	isPausedByPerson := before.Paused && !before.PausedByApply
	paused := isPausedByPerson
	if wanted.Paused != nil {
		paused = *wanted.Paused
	} else if isPausedByPerson {
		p.stillPaused = append(p.stillPaused, projectItem{kindTrigger, wanted.ID})
	}
	after, err := p.staged.triggers.SetPaused(ctx, wanted.ID, paused, PrincipalOf(ctx).Name)
	after.PausedByApply = paused && !isPausedByPerson
	return after, err
}
