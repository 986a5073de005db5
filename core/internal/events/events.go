// Package events is the one way to send an event to the runs that wait for it. The operation
// event.send, the capability wf.event.send and a webhook's "event" all call [Service.Send].
//
// Sending only stores the event and marks its waits as woken. Each run takes it later, by itself: see events.go in the package driver.
package events

import (
	"context"
	"crypto/sha256"
	"log/slog"
	"strconv"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/chore"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// DefaultRetention is how long an event is kept unless the config says otherwise.
const DefaultRetention = 30 * 24 * time.Hour

// Service sends events, and deletes old ones. It is safe for concurrent use.
type Service struct {
	// Store is nil if the store keeps no events.
	Store record.Events
	// Wake is called once an event has woken runs. It must not block.
	Wake func()
	Log  *slog.Logger
}

// Message is an event that is yet to be sent.
type Message struct {
	Name string
	// Key is a string, a number, a boolean, or nil for none.
	Key any
	// Payload is a JSON value within the limits.
	Payload any
	// By is the sender, such as a token's name or "trigger:<id>". Run is set if a run sends it.
	By  string
	Run string
	// Once, if not empty, makes a repeat return the first event, whatever else it says. Its first
	// item names the kind of sender, such as "hook", so that the keys of two kinds never collide.
	Once []string
}

// Sent is an event that is on disk.
type Sent struct {
	ID string `json:"id"`
	// Woke counts the runs that were waiting for it.
	Woke int `json:"woke"`
	// IsRepeat says that an earlier message with the same Once sent the event.
	IsRepeat bool `json:"-"`
	// Differs says that this was a repeat, and that the first event had another name, key or payload.
	Differs bool `json:"-"`
}

// ErrUnsupported is the error of a store without record.Events.
var ErrUnsupported = diag.Errorf(diag.Unavailable, "this store keeps no events")

// Send stores an event, and wakes the runs that wait for it. A name or a key that can't be one gives invalid_params.
func (s Service) Send(ctx context.Context, m Message) (Sent, error) {
	if s.Store == nil {
		return Sent{}, ErrUnsupported
	}
	if err := workflow.CheckEventName(m.Name); err != nil {
		return Sent{}, diag.Errorf(diag.InvalidParams, "%v", err)
	}
	key, err := workflow.EventKey(m.Key)
	if err != nil {
		return Sent{}, diag.Errorf(diag.InvalidParams, "%v", err)
	}
	event := record.Event{
		Topic:   record.Topic{Name: m.Name, Key: key},
		Payload: value.Encode(m.Payload),
		SentAt:  time.Now(),
		SentBy:  m.By,
		Run:     m.Run,
		OnceKey: onceKey(m.Once),
	}
	stored, isRepeat, err := s.Store.Send(ctx, event)
	if err != nil {
		return Sent{}, err
	}
	if stored.Woke > 0 && !isRepeat {
		s.Wake()
	}
	differs := stored.Topic != event.Topic || string(stored.Payload) != string(event.Payload)
	return Sent{ID: journal.EventID(stored.Seq), Woke: stored.Woke, IsRepeat: isRepeat, Differs: differs}, nil
}

// onceKey is a stored format. It is a hash, so that the parts may have any length.
func onceKey(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	var joined []byte
	for _, part := range parts {
		joined = strconv.AppendQuoteToASCII(joined, part)
	}
	sum := sha256.Sum256(joined)
	return string(sum[:])
}

// Expire deletes the events whose retention has passed, until ctx ends. In a cluster, which may be nil, it leaves that to the leader.
func (s Service) Expire(ctx context.Context, retention time.Duration, cluster record.Cluster) {
	interval := min(max(retention/4, chore.PollInterval), 10*time.Minute)
	expiry := chore.Chore{Name: "deleting old events", Log: s.Log}
	expiry.Repeat(ctx, func(ctx context.Context) (time.Duration, error) {
		if s.Store == nil || !chore.Leads(cluster) {
			return interval, nil
		}
		return interval, s.Store.DeleteExpired(ctx, time.Now().Add(-retention))
	})
}
