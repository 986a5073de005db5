package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/events"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/sender"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// arrival is a request that has passed its webhook's verify, on its way to a run or an event.
type arrival struct {
	*Service
	webhook record.Trigger
	hook    *hook
	request Request
	body    body
	// replay is nil for a request that comes from its sender.
	replay *replayed

	// scope is nil for a webhook without templates.
	scope scope
	key   deliveryKey
}

// deliveryKey tells a repeat from a new delivery.
type deliveryKey struct {
	// name is "" if every delivery is new.
	name string
	// isID says that a repeat may have another body. A sender's own Idempotency-Key must come with the same.
	isID bool
}

func (s *Service) newArrival(webhook record.Trigger, h *hook, request Request) *arrival {
	if payload := h.payloadOf(request.Body); payload != nil {
		request.Body = payload
	}
	b := readBody(request)
	if len(h.stored) == 0 {
		b.urlEncoded = nil
	}
	return &arrival{Service: s, webhook: webhook, hook: h, request: request, body: b}
}

// take does what the webhook says, and records a refusal as a firing.
func (a *arrival) take(ctx context.Context) (Receipt, error) {
	receipt, err := a.route(ctx)
	if refusal, refused := errors.AsType[*admit.Refusal](err); refused {
		if err := a.recordWithoutRun(ctx, refusedFiring(a.firing(), refusal)); err != nil {
			return Receipt{}, err
		}
	}
	if underWay, isSkipped := admit.SkippedFor(err); isSkipped {
		receipt = Receipt{Outcome: outcomeSkipped, Run: underWay}
	} else if err != nil {
		return Receipt{}, err
	}
	receipt.trigger = a.webhook.ID
	receipt.hook = a.hook
	receipt.scope = a.scope
	return receipt, nil
}

func (a *arrival) route(ctx context.Context) (Receipt, error) {
	fromSender := sender.Request{Header: a.request.Header, Field: fieldReader(a.body)}
	if handshake := a.hook.sender.Handshake(fromSender); handshake != nil {
		return a.ignore(ctx, "the sender's "+handshake.Name+" was answered", handshake.Answer)
	}
	if len(a.hook.templates()) > 0 {
		body, err := a.templateBody(ctx, a.body)
		if err != nil {
			return Receipt{}, badInput(err)
		}
		a.scope = scope{"request": a.request.withBody(body)}
	}
	isWanted, err := a.meetsCondition()
	if err != nil {
		return Receipt{}, badInput(err)
	}
	if !isWanted {
		return a.ignore(ctx, `the condition in "if" doesn't hold`, nil)
	}
	a.key, err = a.findKey(fromSender)
	if err != nil {
		return Receipt{}, badInput(err)
	}
	if a.replay != nil {
		if err := a.replay.confirmIfTaken(); err != nil {
			return Receipt{}, err
		}
		a.key = cmp.Or(a.key, a.replay.ownKey())
	}
	if a.hook.event != nil {
		return a.sendEvent(ctx)
	}
	run, err := a.start(ctx)
	return Receipt{Outcome: outcomeStarted, Run: run}, err
}

// badInput makes a refusal of an error that the request has caused, and leaves a fault of the store as it is.
func badInput(err error) error {
	cause := reply.AsError(err)
	if cause.Code == diag.Unavailable || cause.Code == diag.Internal {
		return err
	}
	return &admit.Refusal{Reason: admit.BadInput, Cause: cause}
}

// firing returns the arrival's record, without an outcome.
func (a *arrival) firing() record.Firing {
	firing := record.Firing{Trigger: a.webhook.ID, Request: a.request.encode()}
	if a.replay != nil {
		firing.Reason = fmt.Sprintf("a replay of the firing %d", a.replay.of.Number)
	}
	return firing
}

// recordIntended stores a firing that was not meant to start a run, and so needs nobody's attention.
func (a *arrival) recordIntended(ctx context.Context, outcome, reason string) error {
	firing := a.firing()
	firing.At = time.Now()
	firing.Outcome = outcome
	firing.Reason = reason
	firing.Intended = true
	return a.Store.Triggers.Pass(ctx, firing)
}

// ignore starts nothing, and tells the sender that all is well. Body is nil unless the sender expects a certain one.
func (a *arrival) ignore(ctx context.Context, reason string, body map[string]any) (Receipt, error) {
	if body == nil {
		body = map[string]any{"ignored": true}
	}
	receipt := Receipt{Outcome: outcomeIgnored, Reason: reason, fixed: new(jsonAnswer(statusOK, body))}
	return receipt, a.recordIntended(ctx, outcomeIgnored, reason)
}

func (a *arrival) meetsCondition() (bool, error) {
	if a.hook.condition == nil {
		return true, nil
	}
	result, err := a.evaluate(a.hook, a.hook.condition, a.scope)
	if err != nil {
		return false, err
	}
	holds, isBool := result.(bool)
	if !isBool && result != nil {
		return false, diag.Errorf(diag.InvalidParams, `the webhook's "if" must give true or false, not %.100s`, value.Encode(result))
	}
	return holds, nil
}

func (a *arrival) findKey(fromSender sender.Request) (deliveryKey, error) {
	key := deliveryKey{isID: true}
	if a.hook.key == nil {
		key.name = a.hook.sender.DeliveryID(fromSender)
	} else {
		result, err := a.evaluate(a.hook, a.hook.key, a.scope)
		if err != nil {
			return key, err
		}
		if issues := keyType.Check(result); len(issues) > 0 {
			return key, diag.Errorf(diag.InvalidParams, `the webhook's "key": %s`, issues[0])
		}
		key.name = value.Text(result)
	}
	if key.name == "" {
		header := a.request.Header
		key = deliveryKey{name: cmp.Or(header.Get("Idempotency-Key"), header.Get("X-GitHub-Delivery"))}
	}
	if len(key.name) > admit.MaxKeyBytes {
		return key, diag.Errorf(diag.InvalidParams, "an idempotency key has at most %d bytes", admit.MaxKeyBytes)
	}
	return key, nil
}

// start returns the id of the new run, or of the one that has the key.
func (a *arrival) start(ctx context.Context) (string, error) {
	var key admit.Key
	if a.key.isID {
		key = admit.DeliveryKey(a.webhook.ID, a.key.name, nil)
	} else if a.key.name != "" {
		key = admit.DeliveryKey(a.webhook.ID, a.key.name, a.body.identity())
	}
	if a.replay != nil {
		var err error
		key, err = a.keyForReplay(ctx, key)
		if err != nil {
			return "", err
		}
	}
	run, err := a.startWithKey(ctx, key)
	refusal, refused := errors.AsType[*admit.Refusal](err)
	if !refused || refusal.Reason != admit.KeyReused {
		return run, err
	}
	if a.key.isID { // The first run is from before the webhook had this setting.
		return refusal.FirstRun, nil
	}
	return "", a.keyReused("started the run " + refusal.FirstRun)
}

func (a *arrival) keyReused(what string) error {
	return diag.Errorf(diag.Conflict, "the idempotency key %q %s, with another body", a.key.name, what)
}

func (a *arrival) startWithKey(ctx context.Context, key admit.Key) (string, error) {
	if a.webhook.Paused {
		// A repeat of a delivery from before the pause still gets its run.
		first, err := a.Admitter.FindRepeat(ctx, a.webhook.Deployment, key)
		if err != nil || first.Repeated {
			return first.Run.ID, err
		}
		return "", a.skipPaused(ctx)
	}
	input := admit.BuiltInput(func(wanted *schema.Schema) (any, error) { return a.input(ctx, wanted) })
	// Any other body may hold files, which a repeat must not store a second time.
	request := admit.Request{Deployment: a.webhook.Deployment, Input: input, Key: key, Optimistic: a.body.isJSON}
	return a.startRun(ctx, request, a.firing())
}

func (a *arrival) skipPaused(ctx context.Context) error {
	reason := fmt.Sprintf("the webhook %s is paused", a.webhook.ID)
	if err := a.skip(ctx, a.webhook, a.firing(), reason); err != nil {
		return err
	}
	return diag.Errorf(diag.Conflict, "%s", reason)
}

func (a *arrival) sendEvent(ctx context.Context) (Receipt, error) {
	if a.webhook.Paused {
		return Receipt{}, a.skipPaused(ctx)
	}
	evaluated, err := a.evaluate(a.hook, a.hook.event, a.scope)
	if err != nil {
		return Receipt{}, badInput(err)
	}
	payload, err := a.input(ctx, schema.Any)
	if err != nil {
		return Receipt{}, badInput(err)
	}
	topic, _ := evaluated.(map[string]any)
	name, _ := topic["name"].(string)
	message := events.Message{Name: name, Key: topic["key"], Payload: payload, By: "trigger:" + a.webhook.ID}
	if a.key.name != "" {
		message.Once = []string{"hook", a.webhook.ID, a.key.name}
	}
	sent, err := a.Events.Send(ctx, message)
	if sent.IsRepeat && a.replay != nil {
		if err := a.replay.confirm("sent the event " + sent.ID); err != nil {
			return Receipt{}, err
		}
		message.Once = nil
		sent, err = a.Events.Send(ctx, message)
	}
	if err != nil {
		return Receipt{}, badInput(err)
	}
	if sent.Differs && !a.key.isID {
		return Receipt{}, a.keyReused("sent the event " + sent.ID)
	}
	receipt := Receipt{Outcome: outcomeSent, Event: sent}
	if sent.IsRepeat { // As with a run, only the first delivery is a firing.
		return receipt, nil
	}
	reason := fmt.Sprintf("the event %s, for which %d of the runs were waiting", sent.ID, sent.Woke)
	return receipt, a.recordIntended(ctx, outcomeSent, reason)
}

// input returns the run's input, or the event's payload.
func (a *arrival) input(ctx context.Context, wanted *schema.Schema) (any, error) {
	var input any
	var err error
	if a.hook.mapping == nil {
		input, err = a.inputOf(ctx, a.body, wanted)
	} else {
		input, err = a.mappedInput()
	}
	if err != nil {
		return nil, err
	}
	return withSavedFields(input, a.webhook), nil
}

func (a *arrival) mappedInput() (any, error) {
	mapped, err := a.evaluate(a.hook, a.hook.mapping, a.scope)
	if err != nil {
		return nil, err
	}
	return a.Decoder.Decode(value.Encode(mapped), schema.Any) // This applies the limits of any input.
}

// withSavedFields adds the webhook's own input for the top-level fields that a delivered input leaves out.
func withSavedFields(input any, webhook record.Trigger) any {
	delivered, isObject := input.(map[string]any)
	if !isObject || len(webhook.Input) == 0 {
		return input
	}
	saved, _ := value.Decode(webhook.Input) // Save has checked it.
	merged, _ := saved.(map[string]any)
	if merged == nil {
		return input
	}
	maps.Copy(merged, delivered)
	return merged
}

// fieldReader returns a function that reads a string at the top of a body. It decodes the body only if it is called.
func fieldReader(b body) func(name string) string {
	fields := sync.OnceValue(func() map[string]any {
		decoded, err := value.Decode(b.text)
		if err != nil {
			return textFields(b.urlEncoded)
		}
		object, _ := decoded.(map[string]any)
		return object
	})
	return func(name string) string {
		text, _ := fields()[name].(string)
		return text
	}
}

// scope holds the variables of a webhook's templates.
type scope map[string]any

// Variable implements expr.Scope.
func (s scope) Variable(name string) (any, bool) {
	v, ok := s[name]
	return v, ok
}

// Member implements expr.Scope.
func (s scope) Member(name, key string) (any, bool) {
	object, _ := s[name].(map[string]any)
	v, ok := object[key]
	return v, ok
}

func (s *Service) evaluate(h *hook, t *expr.Template, variables scope) (any, error) {
	result, err := t.Eval(variables, expr.Limits{Cost: s.MaxExpressionCost(), Bytes: s.Decoder.MaxBytes, Version: h.version})
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the webhook's %q failed %v", value.Dotted(t.Path), err)
	}
	return result, nil
}
