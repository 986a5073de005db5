package trigger

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/events"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Delivery is one request to a webhook, whose sender has proved nothing yet.
type Delivery struct {
	Trigger string
	Request
	// PackedBody is the body as it was sent, if that was packed. A signature may cover either.
	PackedBody []byte
	// Proves, if set, takes the place of the webhook's own verify.
	Proves func(secret string) bool
	// OnProved, if set, is called once the sender has proved the secret.
	OnProved func()
}

// Receipt is what came of a delivery that was not refused.
type Receipt struct {
	// Outcome is that of a firing: started, sent or ignored.
	Outcome string
	// Run is set if the outcome is started, Event if it is sent, and Reason if it is ignored.
	Run    string
	Event  events.Sent
	Reason string

	// fixed is the answer, if that depends on no run and no template. Otherwise the other fields are set.
	fixed   *Answer
	trigger string
	hook    *hook
	scope   scope
}

// Deliver starts a webhook's run or sends its event, and returns once that is on disk. A repeated delivery
// gets the first one's. Only a delivery that proves the secret is recorded as a firing, or has its files stored.
func (s *Service) Deliver(ctx context.Context, delivery Delivery) (Receipt, error) {
	read, err := s.readForDelivery(ctx, delivery.Trigger)
	isUnknown := err != nil && diag.AsError(err).Code == diag.NotFound
	if isUnknown && delivery.Method != "POST" {
		// This is a plain webhook's answer too, so a GET doesn't tell whether one exists.
		return Receipt{fixed: wrongMethod([]string{"POST"}, delivery.Method)}, nil
	}
	if err != nil {
		return Receipt{}, err
	}
	webhook := read.webhook
	h := read.hook
	if !slices.Contains(h.methods, delivery.Method) {
		return Receipt{fixed: wrongMethod(h.methods, delivery.Method)}, nil
	}
	secret, err := s.authenticate(ctx, read, delivery)
	if err != nil {
		return Receipt{}, err
	}
	if err := CheckFeatures(webhook); err != nil {
		return Receipt{}, err
	}
	request := delivery.Request
	request.Header = h.withoutCredentials(request.Header, secret)
	return s.newArrival(webhook, h, request).take(ctx)
}

// findWebhook is asked by anyone who sends a delivery, so its errors name no other webhook and no cause in the store.
func (s *Service) findWebhook(ctx context.Context, id string) (record.Trigger, *hook, error) {
	if !workflow.IsName(id) {
		return record.Trigger{}, nil, noSuchWebhook(id)
	}
	webhook, err := s.Store.Triggers.Get(ctx, id)
	if err != nil && !errors.Is(err, record.ErrNotFound) {
		s.Log.Error("a webhook can't be read", "trigger", id, "error", err)
		return record.Trigger{}, nil, diag.Errorf(diag.Unavailable, "the store can't be read")
	}
	if err != nil || !IsWebhook(webhook) {
		s.hooks.Delete(id)
		return record.Trigger{}, nil, noSuchWebhook(id)
	}
	// A newer wf's settings may ask for a proof that this one can't check.
	if err := CheckFeatures(webhook); err != nil && slices.Contains(webhook.Needs, feature.WebhookSettings) {
		return record.Trigger{}, nil, err
	}
	h, err := s.hookOf(webhook)
	return webhook, h, err
}

func noSuchWebhook(id string) error {
	return diag.Errorf(diag.NotFound, "there is no webhook %.140q", id)
}

func wrongMethod(methods []string, method string) *Answer {
	allowed := strings.Join(methods, ", ")
	cause := diag.Errorf(diag.InvalidParams, "this webhook takes %s, not %.20s", allowed, method)
	answer := jsonAnswer(statusMethodNotAllowed, map[string]any{"error": map[string]any{"code": cause.Code, "message": cause.Message}})
	answer.Header["allow"] = allowed
	return &answer
}

// authenticate returns the secret that a delivery has proved, or "" for a webhook that asks for none.
func (s *Service) authenticate(ctx context.Context, read *webhookRead, d Delivery) (string, error) {
	webhook := read.webhook
	h := read.hook
	if !h.sender.NeedsSecret() {
		return "", nil
	}
	secret, err := read.secret()
	if err != nil {
		if h.rejectionLogs.allows(time.Now(), logRejectionEvery) {
			s.Log.Warn("a delivery was refused", "trigger", webhook.ID, "error", err)
		}
		return "", diag.Errorf(diag.Unavailable,
			"the secret of the webhook %s can't be read; the server's status says why", webhook.ID)
	}
	if secret == "" {
		return "", noSuchWebhook(webhook.ID)
	}
	if d.Proves == nil {
		err = h.sender.Verify(d.Header, secret, time.Now(), h.signedForms(d)...)
	} else if !d.Proves(secret) {
		err = diag.Errorf(diag.Forbidden, "the proof doesn't match the secret of the webhook %s", webhook.ID)
	}
	if err != nil {
		s.noteRejection(ctx, webhook, h, err)
		return "", err
	}
	if d.OnProved != nil {
		d.OnProved()
	}
	return secret, nil
}

// signedForms returns each form of a body that its sender may have signed.
func (h *hook) signedForms(d Delivery) [][]byte {
	forms := [][]byte{d.Body}
	if d.PackedBody != nil {
		forms = append(forms, d.PackedBody)
	}
	if payload := h.payloadOf(d.Body); payload != nil { // GitHub signs the whole form, and Gitea only this.
		forms = append(forms, payload)
	}
	return forms
}
