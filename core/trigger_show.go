package core

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schedule"
	"github.com/wf/wf/core/record"
)

const (
	shownTimes       = 3
	listedFirings    = 5
	inspectedFirings = 20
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
	Firings    []firingItem `json:"firings"`
	updated
}

type firingItem struct {
	At          string `json:"at"`
	ScheduledAt string `json:"scheduled_at,omitzero"`
	Outcome     string `json:"outcome"`
	Run         string `json:"run,omitzero"`
	Reason      string `json:"reason,omitzero"`
}

type triggerReply struct {
	triggerItem
	Secret string         `json:"secret,omitzero"`
	Input  jsontext.Value `json:"input,omitzero"`
	findings
	bounds
	advice
}

func (a *WorkflowApi) itemOfTrigger(ctx context.Context, t record.Trigger, firings int) (triggerItem, error) {
	item := triggerItem{ID: t.ID, Deployment: t.Deployment, Status: either(t.Paused, "paused", "active"), updated: updated{stamp(t.UpdatedAt), t.UpdatedBy}}
	if t.Cron == "" {
		item.Kind, item.Path = "webhook", strings.TrimSuffix(cmp.Or(a.webhookPath, "/hooks"), "/")+"/"+t.ID
	} else {
		item.Kind, item.Cron, item.Timezone, item.NextTimes = "cron", t.Cron, t.Timezone, nextTimes(t)
		item.Missed, item.Overlap = either(t.SkipMissed, "skip", "catch_up"), either(t.AllowOverlap, "allow", "skip")
	}
	recent, err := a.store.Triggers.Firings(ctx, t.ID, firings)
	for _, f := range recent {
		shown := firingItem{At: stamp(f.At), Outcome: f.Outcome, Run: f.Run, Reason: f.Reason}
		if !f.DueAt.IsZero() {
			shown.ScheduledAt = stamp(f.DueAt)
		}
		item.Firings = append(item.Firings, shown)
	}
	return item, err
}

func either(first bool, a, b string) string {
	if first {
		return a
	}
	return b
}

// nextTimes begins in the past while a firing is owed.
func nextTimes(t record.Trigger) []string {
	times := []string{}
	s, err := schedule.Parse(t.Cron, t.Timezone)
	if err != nil || t.DueAt.IsZero() {
		return times
	}
	at := t.DueAt
	if now := time.Now(); at.Before(now) {
		at = s.Latest(at, now)
	}
	for ; len(times) < shownTimes && !at.IsZero(); at = s.Next(at) {
		times = append(times, stamp(at))
	}
	return times
}

// describeTrigger warns of what is known to stand in the way of the next firing.
func (a *WorkflowApi) describeTrigger(ctx context.Context, t record.Trigger, firings int) (reply triggerReply, err error) {
	if reply.triggerItem, err = a.itemOfTrigger(ctx, t, firings); err != nil {
		return reply, err
	}
	d, err := a.deployment(ctx, t.Deployment)
	if err != nil {
		return reply, err
	}
	problems := a.knownProblems(ctx, d)
	if len(problems) > 0 {
		reply.suggest("deploy.validate", with{"id": d.ID}, "see why the deployment can't run")
	}
	if _, err := a.triggerInput(ctx, d, t.Input, t.Cron == ""); err != nil {
		problems = append(problems, translate(err).Diagnostics...)
	}
	if t.Cron == "" && a.webhookPath == "" {
		problems = append(problems, diag.Warning(diag.InvalidConfig, "/webhook", `no delivery can arrive: add {"kind": "webhook_http"} to server.transports`))
	}
	for i := range problems {
		problems[i].Severity = diag.SeverityWarning
	}
	reply.findings = found(problems)
	if t.Paused {
		reply.suggest("trigger.resume", with{"id": t.ID}, "let it fire again")
	}
	reply.suggest("run.list", with{"deployment": d.ID}, "see its runs; triggers fire only while a server is up")
	return reply, nil
}

// triggerWarnings tells whoever changes a deployment which of its first triggers have input that no longer fits.
func (a *WorkflowApi) triggerWarnings(ctx context.Context, d record.Deployment) (warnings []diag.Diagnostic) {
	triggers, _ := a.store.Triggers.List(ctx, d.ID, record.Page{Limit: maxDiagnostics}) // The deployment stands without them.
	for _, listed := range triggers {
		t, err := a.store.Triggers.Get(ctx, listed.ID)
		if err != nil {
			continue
		}
		if _, err := a.triggerInput(ctx, d, t.Input, t.Cron == ""); err != nil {
			warnings = append(warnings, diag.Warning(diag.InvalidValue, "/input_schema", "save the trigger %s again: %s", t.ID, translate(err).Message))
		}
	}
	return warnings
}

func (a *WorkflowApi) inspectTrigger(ctx context.Context, r inspectRequest) (triggerReply, error) {
	t, err := a.store.Triggers.Get(ctx, r.ID)
	if err != nil {
		return triggerReply{}, a.triggerNotFound(ctx, err, r.ID)
	}
	reply, err := a.describeTrigger(ctx, t, inspectedFirings)
	if len(t.Input) > 0 {
		reply.Input = reply.bound("/input", t.Input, r.Full)
	}
	return reply, err
}

type listTriggersRequest struct {
	Deployment string `json:"deployment,omitzero"`
	paged
}

func (a *WorkflowApi) listTriggers(ctx context.Context, r listTriggersRequest) (page, error) {
	triggers, failed := a.store.Triggers.List(ctx, r.Deployment, r.stored())
	p, err := fill(r.paged, triggers, func(t record.Trigger) (any, string) {
		item, err := a.itemOfTrigger(ctx, t, listedFirings)
		failed = cmp.Or(failed, err)
		return item, t.ID
	})
	return p, cmp.Or(failed, err)
}
