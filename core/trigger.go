package core

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/record"
)

// The number of firings that a reply shows for each trigger.
const (
	listedFirings    = 5
	inspectedFirings = 20
)

// deliveryTimeout bounds a delivery's reads of a store that doesn't answer.
const deliveryTimeout = time.Minute

func triggerOperations() []Operation {
	return []Operation{
		operation("trigger.save", Author, writes,
			"Run a deployment on a cron schedule, or from a webhook.", (*WorkflowApi).saveTrigger),
		operation("trigger.list", Viewer, reads,
			"List triggers, with next times and recent firings.", (*WorkflowApi).listTriggers),
		operation("trigger.inspect", Viewer, reads,
			"Show a trigger's input and firings.", (*WorkflowApi).inspectTrigger),
		operation("trigger.pause", Operator, writes,
			"Stop a trigger from firing.", setTriggerPaused(true)),
		operation("trigger.resume", Operator, writes,
			"Let a paused trigger fire again.", setTriggerPaused(false)),
		operation("trigger.delete", Author, destroys,
			"Delete a trigger. Its runs stay.", (*WorkflowApi).deleteTrigger),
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
	isSchedule := r.Cron != ""
	hasScheduleOptions := cmp.Or(r.Timezone, r.Missed, r.Overlap) != ""
	switch {
	case isSchedule == r.Webhook:
		return diag.Errorf(diag.InvalidParams, "a trigger has exactly one of cron and webhook: true")
	case r.Webhook && hasScheduleOptions:
		return diag.Errorf(diag.InvalidParams,
			"timezone, missed and overlap go with cron; a webhook starts a run for every delivery")
	case isSchedule && r.Rotate:
		return diag.Errorf(diag.InvalidParams, "rotate goes with webhook; a schedule has no secret")
	}
	if isSchedule {
		if _, err := schedule.Parse(r.Cron, r.Timezone); err != nil {
			return diag.Errorf(diag.InvalidParams, "%v", err)
		}
		if err := schedule.CheckSteps(r.Cron); err != nil {
			return diag.Errorf(diag.InvalidParams, "%v", err)
		}
	}
	return checkID("trigger", r.ID)
}

func (a *WorkflowApi) saveTrigger(ctx context.Context, r saveTriggerRequest) (triggerReply, error) {
	if err := r.check(); err != nil {
		return triggerReply{}, err
	}
	d, err := lookup.Deployment(ctx, a.store.Deployments, r.Deployment)
	if err != nil {
		return triggerReply{}, err
	}
	spec := trigger.Spec{
		ID:           r.ID,
		Deployment:   d,
		Input:        r.Input,
		Cron:         r.Cron,
		SkipMissed:   r.Missed == "skip",
		AllowOverlap: r.Overlap == "allow",
		Rotate:       r.Rotate,
	}
	if !r.Webhook {
		spec.Timezone = cmp.Or(r.Timezone, "UTC")
	}
	saved, newSecret, err := a.triggers.Save(ctx, spec, PrincipalOf(ctx).Name)
	if err != nil {
		return triggerReply{}, err
	}
	out, err := a.describeTrigger(ctx, saved, listedFirings)
	if err != nil {
		return triggerReply{}, err
	}
	out.Secret = newSecret
	return out, nil
}

type listTriggersRequest struct {
	Deployment string `json:"deployment,omitzero"`
	reply.PageRequest
}

func (a *WorkflowApi) listTriggers(ctx context.Context, r listTriggersRequest) (reply.Page, error) {
	triggers, err := a.store.Triggers.List(ctx, r.Deployment, r.StorePage())
	if err != nil {
		return reply.Page{}, err
	}
	return reply.Fill(r.PageRequest, triggers, func(t record.Trigger) (any, string, error) {
		firings, err := a.store.Triggers.Firings(ctx, t.ID, listedFirings)
		if err != nil {
			return nil, "", err
		}
		return a.newTriggerItem(t, firings), t.ID, nil
	})
}

func (a *WorkflowApi) inspectTrigger(ctx context.Context, r inspectRequest) (triggerReply, error) {
	t, err := lookup.Trigger(ctx, a.store.Triggers, r.ID)
	if err != nil {
		return triggerReply{}, err
	}
	out, err := a.describeTrigger(ctx, t, inspectedFirings)
	if err != nil {
		return triggerReply{}, err
	}
	if len(t.Input) > 0 {
		out.Input = out.Bound("/input", t.Input, r.Full)
	}
	return out, nil
}

// setTriggerPaused returns the handler of trigger.pause or trigger.resume.
func setTriggerPaused(paused bool) func(*WorkflowApi, context.Context, byID) (triggerReply, error) {
	return func(a *WorkflowApi, ctx context.Context, r byID) (triggerReply, error) {
		t, err := a.triggers.SetPaused(ctx, r.ID, paused, PrincipalOf(ctx).Name)
		if err != nil {
			return triggerReply{}, err
		}
		return a.describeTrigger(ctx, t, listedFirings)
	}
}

func (a *WorkflowApi) deleteTrigger(ctx context.Context, r deleteRequest) (deleteReply, error) {
	t, err := lookup.Trigger(ctx, a.store.Triggers, r.ID)
	if err != nil {
		return deleteReply{}, err
	}
	if err := trigger.CheckFeatures(t); err != nil {
		return deleteReply{}, err
	}
	err = r.require("trigger.delete", reply.Params{"id": r.ID},
		"delete the trigger %s (%s) of %s, and the record of its firings", t.ID, cmp.Or(t.Cron, "a webhook"), t.Deployment)
	if err != nil {
		return deleteReply{}, err
	}
	err = a.store.Triggers.Delete(ctx, r.ID)
	if errors.Is(err, record.ErrNotFound) {
		return deleteReply{}, lookup.TriggerNotFound(ctx, a.store.Triggers, r.ID)
	}
	if err != nil {
		return deleteReply{}, err
	}
	return deleted(r.ID), nil
}

// WebhookRequest is one delivery to a webhook.
type WebhookRequest struct {
	// Trigger is the webhook's id.
	Trigger string
	// Body is JSON, a multipart form, a file, or empty for {}.
	Body []byte
	// Key, if not empty, makes a repeat return the first run.
	Key string
	// Proves reports whether the sender has shown that it knows the secret.
	Proves func(secret string) bool
	// ContentType tells a form or a file from text, and may name the charset of a Body that is not UTF-8.
	ContentType string
	// FileName, if not empty, is the name of a Body that is a file.
	FileName string
}

// Deliver starts a webhook's run, and returns its id once that is on disk. It
// needs no principal. Its error is a *diag.Error. The code forbidden is for a
// sender without the secret, and needs_newer_wf for a delivery that only a newer
// server can take. It goes on if ctx ends, since a sender who hangs up may never send again.
func (a *WorkflowApi) Deliver(ctx context.Context, d WebhookRequest) (run string, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTimeout)
	defer cancel()
	if err := a.deliveries.Acquire(ctx, 1); err != nil {
		return "", reply.AsError(err)
	}
	defer a.deliveries.Release(1)
	run, err = a.triggers.Deliver(ctx, trigger.Delivery(d))
	if err != nil {
		return "", reply.AsError(err)
	}
	return run, nil
}
