package core

import (
	"context"
	"encoding/json"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/events"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

func eventOperations() []Operation {
	return []Operation{
		operation("event.send", Operator, writes,
			"Send an event to the runs that wait for it, now or later.", (*WorkflowApi).sendEvent),
		operation("event.list", Viewer, reads,
			"List events, newest first.", (*WorkflowApi).listEvents),
	}
}

type sendEventRequest struct {
	Name           string          `json:"name" wf:"positional"`
	Key            string          `json:"key,omitzero" wf:"text" jsonschema:"What it is about, such as an order's id"`
	Payload        json.RawMessage `json:"payload,omitzero" wf:"loose" jsonschema:"The wait step's output; default {}"`
	IdempotencyKey string          `json:"idempotency_key,omitzero"`
}

func (a *WorkflowApi) sendEvent(ctx context.Context, r sendEventRequest) (events.Sent, error) {
	if err := admit.CheckCallerKey(r.IdempotencyKey); err != nil {
		return events.Sent{}, err
	}
	payload, err := a.decoder.Decode(params.Unquote(r.Payload), schema.Any)
	if err != nil {
		return events.Sent{}, err
	}
	message := events.Message{Name: r.Name, Key: r.Key, Payload: payload, By: PrincipalOf(ctx).Name}
	if r.IdempotencyKey != "" {
		message.Once = []string{"caller", r.Name, r.IdempotencyKey}
	}
	sent, err := a.events.Send(ctx, message)
	if sent.Differs {
		return sent, diag.Errorf(diag.Conflict, "the idempotency_key %q sent the event %s, with another key or payload", r.IdempotencyKey, sent.ID)
	}
	return sent, err
}

// sendEventFromStep is the storeCall of wf.event.send. Its input fits that capability's schema.
func (a *WorkflowApi) sendEventFromStep(ctx context.Context, call capability.Call) (any, error) {
	decoded, err := value.Decode(call.Input)
	if err != nil {
		return nil, err
	}
	input, _ := decoded.(map[string]any)
	name, _ := input["name"].(string)
	payload, hasPayload := input["payload"]
	if !hasPayload {
		payload = map[string]any{}
	}
	message := events.Message{Name: name, Key: input["key"], Payload: payload, By: PrincipalOf(ctx).Name}
	if call.Run != "" {
		message.By = "run:" + call.Run
		message.Run = call.Run
		message.Once = []string{"step", stepKey(call)}
	}
	return a.events.Send(ctx, message)
}

type listEventsRequest struct {
	Name string `json:"name,omitzero"`
	Key  string `json:"key,omitzero" wf:"text"`
	reply.PageRequest
	unbounded
}

type eventItem struct {
	ID      string         `json:"id"`
	Name    string         `json:"name"`
	Key     string         `json:"key,omitzero"`
	Woke    int            `json:"woke"`
	SentAt  string         `json:"sent_at"`
	SentBy  string         `json:"sent_by,omitzero"`
	Payload jsontext.Value `json:"payload,omitzero"`
	reply.Bounds
}

func (a *WorkflowApi) listEvents(ctx context.Context, r listEventsRequest) (reply.Page, error) {
	if a.store.Events == nil {
		return reply.Page{}, events.ErrUnsupported
	}
	if r.Key != "" && r.Name == "" {
		return reply.Page{}, diag.Errorf(diag.InvalidParams, "key goes only with name")
	}
	before, isID := journal.ParseEventID(r.Cursor)
	if r.Cursor == "" {
		before = math.MaxInt64
	} else if !isID {
		return reply.Page{}, diag.Errorf(diag.InvalidParams, "the cursor %q is not one that this list gave", r.Cursor)
	}
	listed, hasMore, err := a.store.Events.List(ctx, record.Topic{Name: r.Name, Key: r.Key}, before, r.Size())
	if err != nil {
		return reply.Page{}, err
	}
	page, err := reply.Fill(r.PageRequest, listed, func(e record.Event) (any, string, error) {
		item := eventItem{ID: journal.EventID(e.Seq), Name: e.Name, Key: e.Key, Woke: e.Woke, SentAt: reply.Timestamp(e.SentAt), SentBy: e.SentBy}
		item.Payload = item.Bound("/payload", e.Payload, r.Full)
		return item, item.ID, nil
	})
	if hasMore && page.NextCursor == "" {
		page.NextCursor = journal.EventID(listed[len(listed)-1].Seq)
	}
	return page, err
}
