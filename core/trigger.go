package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func triggerOperations() []Operation {
	return []Operation{
		operation("trigger.save", Author, writes, "Run a deployment on a cron schedule, or from a webhook.", (*WorkflowApi).saveTrigger),
		operation("trigger.list", Viewer, reads, "List triggers, with next times and recent firings.", (*WorkflowApi).listTriggers),
		operation("trigger.inspect", Viewer, reads, "Show a trigger's input and firings.", (*WorkflowApi).inspectTrigger),
		operation("trigger.pause", Operator, writes, "Stop a trigger from firing.", pauseTrigger(true)),
		operation("trigger.resume", Operator, writes, "Let a paused trigger fire again.", pauseTrigger(false)),
		operation("trigger.delete", Author, destroys, "Delete a trigger. Its runs stay.", (*WorkflowApi).deleteTrigger),
	}
}

type saveTriggerRequest struct {
	byID
	Deployment string          `json:"deployment"`
	Input      json.RawMessage `json:"input,omitzero" wf:"loose"`
	Cron       string          `json:"cron,omitzero" jsonschema:"5 fields, @daily or @every 90s"`
	Timezone   string          `json:"timezone,omitzero" jsonschema:"Default UTC"`
	Missed     string          `json:"missed,omitzero" wf:"enum=catch_up|skip"`
	Overlap    string          `json:"overlap,omitzero" wf:"enum=skip|allow"`
	Webhook    bool            `json:"webhook,omitzero"`
	Rotate     bool            `json:"rotate,omitzero" jsonschema:"Make a new secret"`
}

func (r saveTriggerRequest) check() error {
	switch {
	case r.Webhook == (r.Cron != ""):
		return diag.Errorf(diag.InvalidParams, "a trigger has exactly one of cron and webhook: true")
	case r.Webhook && r.Timezone+r.Missed+r.Overlap != "":
		return diag.Errorf(diag.InvalidParams, "timezone, missed and overlap go with cron; a webhook starts a run for every delivery")
	case !r.Webhook && r.Rotate:
		return diag.Errorf(diag.InvalidParams, "rotate goes with webhook; a schedule has no secret")
	case !r.Webhook:
		if _, err := schedule.Parse(r.Cron, r.Timezone); err != nil {
			return diag.Errorf(diag.InvalidParams, "%v", err)
		}
	}
	return checkID("trigger", r.ID)
}

// saveTrigger keeps, of the trigger that it replaces, the pause, the secret, and the due time of an unchanged schedule.
func (a *WorkflowApi) saveTrigger(ctx context.Context, r saveTriggerRequest) (triggerReply, error) {
	if err := r.check(); err != nil {
		return triggerReply{}, err
	}
	d, err := a.deployment(ctx, r.Deployment)
	if err != nil {
		return triggerReply{}, err
	}
	input, err := a.triggerInput(ctx, d, r.Input, r.Webhook)
	if err != nil {
		return triggerReply{}, err
	}
	if !r.Webhook {
		r.Timezone = cmp.Or(r.Timezone, "UTC")
	}
	var newSecret string
	t, err := a.changeTrigger(ctx, r.ID, func(t *record.Trigger) error {
		if t.Cron != r.Cron || t.Timezone != r.Timezone {
			t.DueAt = time.Time{}
		}
		t.Deployment, t.Input, t.Cron, t.Timezone = d.ID, input, r.Cron, r.Timezone
		t.SkipMissed, t.AllowOverlap = r.Missed == "skip", r.Overlap == "allow"
		if newSecret = ""; !r.Webhook {
			t.Secret = ""
		} else if r.Rotate || t.Secret == "" {
			newSecret = "wfh_" + rand.Text()
			t.Secret = newSecret
		}
		return nil
	})
	if err != nil {
		return triggerReply{}, err
	}
	reply, err := a.describeTrigger(ctx, t, listedFirings)
	reply.Secret = newSecret
	return reply, err
}

// triggerInput returns the input to store: without the schema's defaults, so that a later deployment's apply.
// A webhook's need not be whole, since each delivery adds to it.
func (a *WorkflowApi) triggerInput(ctx context.Context, d record.Deployment, given []byte, isWebhook bool) ([]byte, error) {
	artifact, err := a.library.Artifact(ctx, d.Artifact)
	if err != nil || isWebhook && len(given) == 0 {
		return nil, err
	}
	wanted := artifact.Program.Input
	input, err := a.decodeInput(given, wanted)
	if err != nil {
		return nil, err
	}
	issues := wanted.Validate(wanted.Type.WithDefaults(input))
	if _, isObject := input.(map[string]any); isWebhook && !isObject {
		return nil, diag.Errorf(diag.InvalidParams, "a webhook's input is an object of the fields that a delivery may leave out")
	} else if isWebhook {
		issues = slices.DeleteFunc(issues, func(i schema.Issue) bool { return i.Path == "" && i.Code == diag.MissingInput })
	}
	if len(issues) == 0 {
		issues = wanted.Type.Slips(input)
	}
	return value.Encode(input), misfit(d.Artifact.ID, issues)
}

// changeTrigger stores a changed trigger, whose Revision is 0 if it is new. It
// begins again if a firing comes between, which could otherwise be undone.
func (a *WorkflowApi) changeTrigger(ctx context.Context, id string, change func(*record.Trigger) error) (record.Trigger, error) {
	for {
		t, err := a.store.Triggers.Get(ctx, id)
		if errors.Is(err, record.ErrNotFound) {
			t, err = record.Trigger{ID: id}, nil
		}
		if err == nil {
			err = change(&t)
		}
		if err != nil {
			return t, err
		}
		t.UpdatedAt, t.UpdatedBy = time.Now(), PrincipalOf(ctx).Name
		t.DueAt = dueAfterChange(t)
		if err := a.store.Triggers.Put(ctx, t); !errors.Is(err, record.ErrConflict) {
			return t, err
		}
	}
}

// dueAfterChange never returns to a time that has fired, as it could when clocks differ.
func dueAfterChange(t record.Trigger) time.Time {
	s, err := schedule.Parse(t.Cron, t.Timezone)
	switch {
	case t.Paused || err != nil: // A webhook has no schedule.
		return time.Time{}
	case !t.DueAt.IsZero():
		return t.DueAt
	case t.LastDue.After(t.UpdatedAt):
		return s.Next(t.LastDue)
	}
	return s.First(t.UpdatedAt)
}

func pauseTrigger(paused bool) func(*WorkflowApi, context.Context, byID) (triggerReply, error) {
	return func(a *WorkflowApi, ctx context.Context, r byID) (triggerReply, error) {
		t, err := a.changeTrigger(ctx, r.ID, func(t *record.Trigger) error {
			if t.Paused = paused; t.Revision == 0 {
				return a.triggerNotFound(ctx, record.ErrNotFound, r.ID)
			}
			return nil
		})
		if err != nil {
			return triggerReply{}, err
		}
		return a.describeTrigger(ctx, t, listedFirings)
	}
}

func (a *WorkflowApi) triggerNotFound(ctx context.Context, err error, id string) error {
	list := func(ctx context.Context, page record.Page) ([]record.Trigger, error) {
		return a.store.Triggers.List(ctx, "", page)
	}
	return notFound(ctx, err, "trigger", id, "trigger.list", list, func(t record.Trigger) string { return t.ID })
}

func (a *WorkflowApi) deleteTrigger(ctx context.Context, r deleteRequest) (deleted, error) {
	t, err := a.store.Triggers.Get(ctx, r.ID)
	if err == nil {
		err = r.confirm("trigger.delete", with{"id": r.ID}, "delete the trigger %s (%s) of %s, and the record of its firings", t.ID, cmp.Or(t.Cron, "a webhook"), t.Deployment)
	}
	if err == nil {
		err = a.store.Triggers.Delete(ctx, r.ID)
	}
	return deleted{r.ID, true}, a.triggerNotFound(ctx, err, r.ID)
}

// refuseIfTriggered is for a deployment that is to be deleted.
func (a *WorkflowApi) refuseIfTriggered(ctx context.Context, deployment string) error {
	triggers, err := a.store.Triggers.List(ctx, deployment, record.Page{Limit: 20})
	if len(triggers) == 0 {
		return err
	}
	var users []string
	for _, t := range triggers {
		users = append(users, "trigger "+t.ID)
	}
	return advise(inUse("the deployment "+deployment, users), "trigger.list", with{"deployment": deployment}, "see its triggers, and delete them first")
}
