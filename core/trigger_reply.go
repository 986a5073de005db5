package core

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/trigger"
	"github.com/wf/wf/core/record"
)

const (
	shownTimes = 3
	// defaultWebhookPath is shown while no transport serves webhooks.
	defaultWebhookPath = "/hooks"
)

type triggerItem struct {
	ID         string       `json:"id"`
	Deployment string       `json:"deployment"`
	Kind       string       `json:"kind"`
	Status     string       `json:"status"`
	Cron       string       `json:"cron,omitzero"`
	Timezone   string       `json:"timezone,omitzero"`
	Missed     string       `json:"missed,omitzero"`
	Overlap    string       `json:"overlap,omitzero"`
	NextTimes  []string     `json:"next_times,omitzero"`
	Path       string       `json:"path,omitzero"`
	URL        string       `json:"url,omitzero"`
	Firings    []firingItem `json:"firings"`
	// LastRejection is the last request that did not prove a webhook's secret. Such a request is no firing.
	LastRejection *rejectionItem `json:"last_rejection,omitzero"`
	reply.Updated
}

type rejectionItem struct {
	At     string `json:"at"`
	Reason string `json:"reason"`
}

type firingItem struct {
	// Firing is the number that trigger.replay takes. Only a firing whose request is kept shows it.
	Firing      int64  `json:"firing,omitzero"`
	At          string `json:"at"`
	ScheduledAt string `json:"scheduled_at,omitzero"`
	Outcome     string `json:"outcome"`
	Run         string `json:"run,omitzero"`
	Reason      string `json:"reason,omitzero"`
}

type triggerReply struct {
	triggerItem
	// Secret is given only by the save that makes it.
	Secret string         `json:"secret,omitzero"`
	Input  jsontext.Value `json:"input,omitzero"`
	trigger.Settings
	// Request is that of the firing which trigger.inspect was asked for.
	Request jsontext.Value `json:"request,omitzero"`
	reply.Findings
	reply.Bounds
	reply.Advice
}

func (a *WorkflowApi) newTriggerItem(ctx context.Context, t record.Trigger, firings []record.Firing) triggerItem {
	item := triggerItem{
		ID:         t.ID,
		Deployment: t.Deployment,
		Kind:       trigger.KindOf(t),
		Status:     "active",
		Updated:    reply.UpdatedOn(t.UpdatedAt, t.UpdatedBy),
	}
	if t.Paused {
		item.Status = "paused"
	}
	switch {
	case trigger.IsForm(t):
		item.Path, item.URL = a.formAddress(ctx, t)
	case trigger.IsWebhook(t):
		item.Path, item.URL = a.webhookAddress("/" + t.ID)
		if !t.RejectedAt.IsZero() {
			item.LastRejection = &rejectionItem{At: reply.Timestamp(t.RejectedAt), Reason: t.Rejection}
		}
	default:
		item.showSchedule(t)
	}
	for _, firing := range firings {
		item.Firings = append(item.Firings, newFiringItem(firing))
	}
	return item
}

// webhookAddress returns the path and the URL of what the webhook transport serves
// at rest, such as "/push". The URL is "" if it is not known.
func (a *WorkflowApi) webhookAddress(rest string) (path, url string) {
	path = strings.TrimSuffix(cmp.Or(a.webhookPath, defaultWebhookPath), "/") + rest
	if base := a.webhookURL(); base != "" {
		return path, base + rest
	}
	return path, ""
}

func (item *triggerItem) showSchedule(t record.Trigger) {
	item.Cron = t.Cron
	item.Timezone = t.Timezone
	item.Missed = "catch_up"
	if t.SkipMissed {
		item.Missed = "skip"
	}
	item.Overlap = "skip"
	if t.AllowOverlap {
		item.Overlap = "allow"
	}
	item.NextTimes = []string{} // A paused schedule shows an empty list, and a webhook none.
	for _, at := range trigger.NextTimes(t, shownTimes) {
		item.NextTimes = append(item.NextTimes, reply.Timestamp(at))
	}
}

func newFiringItem(firing record.Firing) firingItem {
	item := firingItem{At: reply.Timestamp(firing.At), Outcome: firing.Outcome, Run: firing.Run, Reason: firing.Reason}
	if firing.HasRequest {
		item.Firing = firing.Number
	}
	if !firing.DueAt.IsZero() {
		item.ScheduledAt = reply.Timestamp(firing.DueAt)
	}
	return item
}

// describeTrigger shows a trigger, and warns of what is known to stand in the way of its next firing.
func (a *WorkflowApi) describeTrigger(ctx context.Context, t record.Trigger, maxFirings int, warnings ...diag.Diagnostic) (triggerReply, error) {
	firings, err := a.store.Triggers.Firings(ctx, t.ID, maxFirings)
	if err != nil {
		return triggerReply{}, err
	}
	d, err := lookup.Deployment(ctx, a.store.Deployments, t.Deployment)
	if err != nil {
		return triggerReply{}, err
	}
	out := triggerReply{triggerItem: a.newTriggerItem(ctx, t, firings), Settings: trigger.SettingsOf(t)}

	problems := a.admitter.KnownProblems(ctx, d)
	if len(problems) > 0 {
		out.Suggest("deploy.validate", reply.Params{"id": d.ID}, "see why the deployment can't run")
	}
	if err := trigger.CheckFeatures(t); err != nil {
		problems = append(problems, diag.Warning(diag.NeedsNewerWf, "", "%v", err))
	} else if err := a.triggers.CheckSecret(ctx, t); err != nil {
		problems = append(problems, diag.Warning(diag.AuthMissing, "/webhook", "%v", err))
	}
	unfit := misfits(ctx, a.triggers, t, d)
	problems = append(problems, unfit...)
	if !slices.ContainsFunc(unfit, isAboutInput) { // That may be about the same key.
		problems = append(problems, a.triggers.UndeclaredInput(ctx, t, d)...)
	}
	problems = append(problems, a.serverWarnings(ctx, t)...)
	problems = append(problems, a.triggers.FormWarnings(ctx, t, d)...)
	if t.Cron == "" && a.webhookPath == "" {
		problems = append(problems, diag.Warning(diag.InvalidConfig, "/"+out.Kind,
			`no request can arrive: add {"kind": "webhook_http"} to server.transports`))
	}
	for i := range problems { // The trigger is stored all the same.
		problems[i].Severity = diag.SeverityWarning
	}
	out.Findings = reply.Found(append(warnings, problems...))

	if t.Paused {
		out.Suggest("trigger.resume", reply.Params{"id": t.ID}, "let it fire again")
	}
	out.Suggest("run.list", reply.Params{"deployment": d.ID}, "see its runs; triggers fire only while a server is up")
	return out, nil
}
