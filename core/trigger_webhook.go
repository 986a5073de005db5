package core

import (
	"context"
	"net/url"
	"time"

	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/sender"
	"github.com/wf/wf/core/internal/trigger"
)

// deliveryTimeout bounds a delivery's reads of a store that doesn't answer.
const deliveryTimeout = time.Minute

// WebhookCall is an HTTP request to a webhook, whose sender has proved nothing yet.
type WebhookCall struct {
	// Trigger is the webhook's id.
	Trigger string
	Method  string
	// Header has its names in canonical form, as an http.Header does.
	Header map[string][]string
	Query  url.Values
	// Body is without its Content-Encoding. If it had one, PackedBody is what was sent.
	Body       []byte
	PackedBody []byte
	// OnProved, if set, is called once the sender has proved the secret.
	OnProved func()
}

// WebhookReply is the HTTP reply to a WebhookCall. A workflow may have written
// it, so whoever serves it must keep a browser from running it.
type WebhookReply struct {
	Status int
	Header map[string]string
	Body   []byte
}

// Receive does all that a webhook's settings say: it verifies the sender, starts the run or sends
// the event, and waits for the run until ctx ends. Its errors are those of Deliver.
func (a *WorkflowApi) Receive(ctx context.Context, call WebhookCall) (WebhookReply, error) {
	receipt, err := a.deliver(ctx, trigger.Delivery{
		Trigger:    call.Trigger,
		Request:    trigger.Request{Method: call.Method, Header: call.Header, Query: call.Query, Body: call.Body},
		PackedBody: call.PackedBody,
		OnProved:   call.OnProved,
	})
	if err != nil {
		return WebhookReply{}, err
	}
	return WebhookReply(a.triggers.Answer(ctx, receipt)), nil
}

// WebhookRequest is one delivery to a webhook, from a program that checks the sender's proof itself.
type WebhookRequest struct {
	// Trigger is the webhook's id.
	Trigger string
	// Body is JSON, a form, a file, or empty for {}.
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

// Deliver starts a webhook's run as a POST would, and returns its id once that is on disk, or "" if the
// webhook wants no run. It needs no principal. Its error is a *diag.Error. The code forbidden is for a
// sender without the secret, and needs_newer_wf for a delivery that only a newer
// server can take. It goes on if ctx ends, since a sender who hangs up may never send again.
func (a *WorkflowApi) Deliver(ctx context.Context, d WebhookRequest) (run string, err error) {
	request := trigger.Request{
		Method: "POST",
		Header: sender.Header{"Content-Type": {d.ContentType}, "Idempotency-Key": {d.Key}},
		Query:  url.Values{"name": {d.FileName}},
		Body:   d.Body,
	}
	receipt, err := a.deliver(ctx, trigger.Delivery{Trigger: d.Trigger, Request: request, Proves: d.Proves})
	return receipt.Run, err
}

func (a *WorkflowApi) deliver(ctx context.Context, delivery trigger.Delivery) (trigger.Receipt, error) {
	return asDelivery(ctx, a, func(ctx context.Context) (trigger.Receipt, error) { return a.triggers.Deliver(ctx, delivery) })
}

// asDelivery takes what a sender has handed over. It goes on if ctx ends, and Close waits for it. Its error is a *diag.Error.
func asDelivery[T any](ctx context.Context, a *WorkflowApi, take func(context.Context) (T, error)) (T, error) {
	var none T
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deliveryTimeout)
	defer cancel()
	if err := a.deliveries.Acquire(ctx, 1); err != nil {
		return none, reply.AsError(err)
	}
	defer a.deliveries.Release(1)
	taken, err := take(ctx)
	if err != nil {
		return none, reply.AsError(err)
	}
	return taken, nil
}

type replayDeliveryRequest struct {
	byID
	Firing int `json:"firing" wf:"min=1"`
	confirmed
}

type replayDeliveryReply struct {
	ID      string `json:"id"`
	Outcome string `json:"outcome"`
	Run     string `json:"run,omitzero"`
	Event   string `json:"event,omitzero"`
	Reason  string `json:"reason,omitzero"`
	reply.Advice
}

func (a *WorkflowApi) replayDelivery(ctx context.Context, r replayDeliveryRequest) (replayDeliveryReply, error) {
	if _, err := lookup.Trigger(ctx, a.store.Triggers, r.ID); err != nil {
		return replayDeliveryReply{}, err
	}
	confirm := func(done string) error {
		return r.require("trigger.replay", reply.Params{"id": r.ID, "firing": r.Firing}, "repeat a delivery that has already %s", done)
	}
	receipt, err := a.triggers.Replay(ctx, r.ID, int64(r.Firing), confirm)
	if err != nil {
		return replayDeliveryReply{}, reply.Advise(err, "trigger.inspect", reply.Params{"id": r.ID}, "see its settings and firings")
	}
	out := replayDeliveryReply{ID: r.ID, Outcome: receipt.Outcome, Run: receipt.Run, Event: receipt.Event.ID, Reason: receipt.Reason}
	if out.Run != "" {
		out.Suggest("run.inspect", reply.Params{"id": out.Run, "wait_seconds": reply.DefaultWaitSeconds}, "wait for the run")
	}
	return out, nil
}
