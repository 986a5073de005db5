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

func triggerOperations() []Operation {
	return []Operation{
		operation("trigger.save", Author, writes,
			"Run a deployment on a cron schedule, or from a webhook or form.", (*WorkflowApi).saveTrigger),
		operation("trigger.list", Viewer, reads,
			"List triggers, with next times and recent firings.", (*WorkflowApi).listTriggers),
		operation("trigger.inspect", Viewer, reads,
			"Show a trigger's input and firings.", (*WorkflowApi).inspectTrigger),
		operation("trigger.next_times", Viewer, reads,
			"Show when a schedule would fire. It stores nothing.", (*WorkflowApi).previewSchedule),
		operation("trigger.pause", Operator, writes,
			"Stop a trigger from firing.", setTriggerPaused(true)),
		operation("trigger.resume", Operator, writes,
			"Let a paused trigger fire again.", setTriggerPaused(false)),
		operation("trigger.replay", Operator, writes,
			"Send a kept delivery through its webhook again.", (*WorkflowApi).replayDelivery),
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
	Form       bool            `json:"form,omitzero" jsonschema:"A public page made from input_schema"`
	Webhook    bool            `json:"webhook,omitzero"`
	Rotate     bool            `json:"rotate,omitzero" jsonschema:"Make a new secret"`
	Secret     string          `json:"secret,omitzero"`
	trigger.Settings
}

func (r saveTriggerRequest) check() error {
	isSchedule := r.Cron != ""
	hasScheduleOptions := cmp.Or(r.Timezone, r.Missed, r.Overlap) != ""
	switch {
	case isSchedule == (r.Webhook || r.Form), r.Webhook && r.Form:
		return diag.Errorf(diag.InvalidParams, "a trigger has exactly one of cron, webhook: true and form: true")
	case !isSchedule && hasScheduleOptions:
		return diag.Errorf(diag.InvalidParams,
			"timezone, missed and overlap go with cron; a webhook starts a run for every delivery, and a form for every submission")
	case isSchedule && r.Rotate:
		return diag.Errorf(diag.InvalidParams, "rotate goes with webhook; a schedule has no secret")
	case !r.Webhook && (r.Secret != "" || !r.AreDefault()):
		return diag.Errorf(diag.InvalidParams,
			"verify, secret, secret_env, if, map, key, wait_seconds, reply, methods and event go with webhook: true")
	}
	if isSchedule {
		if _, err := parseNewSchedule(r.Cron, r.Timezone); err != nil {
			return err
		}
	}
	return checkID("trigger", r.ID)
}

// parseNewSchedule is stricter than the reading of a stored schedule.
func parseNewSchedule(cron, timezone string) (schedule.Schedule, error) {
	parsed, err := schedule.Parse(cron, timezone)
	if err == nil {
		err = schedule.CheckSteps(cron)
	}
	if err != nil {
		return schedule.Schedule{}, diag.Errorf(diag.InvalidParams, "%v", err)
	}
	return parsed, nil
}

type nextTimesRequest struct {
	Cron     string `json:"cron" jsonschema:"5 fields, @daily or @every 90s"`
	Timezone string `json:"timezone,omitzero" jsonschema:"Default UTC"`
}

type nextTimesReply struct {
	NextTimes []string `json:"next_times"`
}

func (*WorkflowApi) previewSchedule(_ context.Context, r nextTimesRequest) (nextTimesReply, error) {
	parsed, err := parseNewSchedule(r.Cron, r.Timezone)
	if err != nil {
		return nextTimesReply{}, err
	}
	var out nextTimesReply
	for at := parsed.First(time.Now()); !at.IsZero() && len(out.NextTimes) < shownTimes; at = parsed.Next(at) {
		out.NextTimes = append(out.NextTimes, reply.Timestamp(at))
	}
	return out, nil
}

func (a *WorkflowApi) saveTrigger(ctx context.Context, r saveTriggerRequest) (triggerReply, error) {
	if err := r.check(); err != nil {
		return triggerReply{}, err
	}
	if caller := PrincipalOf(ctx); r.SecretEnv != "" && caller.Role < Admin {
		return triggerReply{}, forbidden("secret_env", Admin, caller)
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
		Secret:       r.Secret,
		Settings:     r.Settings,
	}
	if !r.Webhook {
		spec.Timezone = cmp.Or(r.Timezone, "UTC")
	}
	before, err := a.store.Triggers.Get(ctx, r.ID)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		return triggerReply{}, err
	}
	var saved record.Trigger
	var newSecret string
	if r.Form {
		saved, err = a.triggers.SaveForm(ctx, spec, PrincipalOf(ctx).Name)
	} else {
		saved, newSecret, err = a.triggers.Save(ctx, spec, PrincipalOf(ctx).Name)
	}
	if err != nil {
		return triggerReply{}, err
	}
	out, err := a.describeTrigger(ctx, saved, listedFirings, trigger.WarnOfRemoved(before, saved)...)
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

type triggerList struct {
	reply.Page
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitzero"`
}

type listedTrigger struct {
	triggerItem
	// Diagnostics has the first way in which the trigger doesn't fit its deployment. trigger.inspect has all.
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitzero"`
}

func (a *WorkflowApi) listTriggers(ctx context.Context, r listTriggersRequest) (triggerList, error) {
	triggers, err := a.store.Triggers.List(ctx, r.Deployment, r.StorePage())
	if err != nil {
		return triggerList{}, err
	}
	page, err := reply.Fill(r.PageRequest, triggers, func(t record.Trigger) (any, string, error) {
		firings, err := a.store.Triggers.Firings(ctx, t.ID, listedFirings)
		if err != nil {
			return nil, "", err
		}
		item := listedTrigger{triggerItem: a.newTriggerItem(ctx, t, firings), Diagnostics: a.firstMisfit(ctx, t.ID)}
		return item, t.ID, nil
	})
	if err != nil {
		return triggerList{}, err
	}
	return triggerList{Page: page, Diagnostics: a.serverWarnings(ctx, triggers...)}, nil
}

type inspectTriggerRequest struct {
	inspectRequest
	Firing int `json:"firing,omitzero" wf:"min=1" jsonschema:"Show its request"`
}

func (a *WorkflowApi) inspectTrigger(ctx context.Context, r inspectTriggerRequest) (triggerReply, error) {
	t, err := lookup.Trigger(ctx, a.store.Triggers, r.ID)
	if err != nil {
		return triggerReply{}, err
	}
	out, err := a.describeTrigger(ctx, t, trigger.MaxKeptFirings)
	if err != nil {
		return triggerReply{}, err
	}
	out.Firings = latestAndReplayable(out.Firings)
	if len(t.Input) > 0 {
		out.Input = out.Bound("/input", t.Input, r.Full)
	}
	if r.Firing != 0 {
		request, err := a.triggers.KeptRequest(ctx, t.ID, int64(r.Firing))
		if err != nil {
			return triggerReply{}, err
		}
		out.Request = out.Bound("/request", request.Show(), r.Full)
	}
	return out, nil
}

// latestAndReplayable returns the latest firings, and those before them whose requests are still kept.
func latestAndReplayable(firings []firingItem) []firingItem {
	var shown []firingItem
	for i, firing := range firings {
		if i < inspectedFirings || firing.Firing != 0 {
			shown = append(shown, firing)
		}
	}
	return shown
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
		"delete the trigger %s (%s) of %s, and the record of its firings", t.ID, cmp.Or(t.Cron, "a "+trigger.KindOf(t)), t.Deployment)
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
