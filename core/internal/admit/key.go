package admit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/params"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// MaxKeyBytes is the length of the longest idempotency key that may be sent.
const MaxKeyBytes = 1024

// ownKey begins each key that wf makes itself. A caller's key can't hold this
// character, so the two kinds never collide. Keys are stored, so their forms never change.
const ownKey = "\x00"

// Key is unique among the runs of one deployment.
type Key struct {
	name string
	// inputHash tells a repeated request from another that uses the same name.
	inputHash string
}

// CheckCallerKey refuses an idempotency_key that CallerKey can't take.
func CheckCallerKey(name string) error {
	if len(name) > MaxKeyBytes {
		return diag.Errorf(diag.TooLarge, "an idempotency_key has at most %d bytes", MaxKeyBytes)
	}
	if strings.Contains(name, ownKey) {
		return diag.Errorf(diag.InvalidParams, "an idempotency_key can't hold a NUL character")
	}
	return nil
}

// CallerKey is the key of a request with that idempotency_key and input. An empty name gives the zero Key.
func CallerKey(name string, input []byte) Key {
	if name == "" {
		return Key{}
	}
	return Key{name: name, inputHash: hashInput(input)}
}

// DeliveryKey is CallerKey for a delivery to a webhook. It holds the webhook's
// id, because the senders of two webhooks may number their deliveries alike.
func DeliveryKey(webhook, name string, body []byte) Key {
	if name == "" {
		return Key{}
	}
	return Key{name: ownKey + "hook " + webhook + " " + name, inputHash: hashInput(body)}
}

// SubmissionKey is the key of what was sent from one visit to a form. It holds the input's
// hash, so that a person who goes back and changes a field makes a new submission.
func SubmissionKey(form, visit string, input []byte) Key {
	return Key{name: ownKey + "form " + form + " " + hex.EncodeToString([]byte(visit)) + " " + hashInput(input)}
}

// AlertKey is the key of the run that passes an alert on.
func AlertKey(alert string) Key {
	return Key{name: ownKey + "alert " + alert}
}

// rerunKey is the key of the rerun that follows a run.
func rerunKey(after string) Key {
	return Key{name: ownKey + "after " + after}
}

// hashRerunKey returns the inputHash of a rerun. Its key's name is its place in the chain,
// so the caller's idempotency_key is stored here, where it tells a repeated request from another.
func hashRerunKey(callerKey string) string {
	if callerKey == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(callerKey))
	return hex.EncodeToString(sum[:])
}

// hashInput is the same for the same JSON, however it is written.
func hashInput(input []byte) string {
	decoded, err := value.Decode(params.Unquote(input))
	if err != nil { // The input is absent, which means {}, or it will be refused.
		decoded = map[string]any{}
	}
	dropFileIDs(decoded)
	sum := sha256.Sum256(value.Encode(decoded))
	return hex.EncodeToString(sum[:])
}

// dropFileIDs makes two uploads of one file the same, since a command that is repeated uploads its files again.
func dropFileIDs(v any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			dropFileIDs(item)
		}
	case map[string]any:
		if _, isFile := capability.FileOf(v); isFile {
			delete(v, "id")
		}
		for _, field := range v {
			dropFileIDs(field)
		}
	}
}

// FindRepeat returns the run of the deployment that has the key, with Repeated
// set, or else the zero Result. If that run had other input, it refuses with KeyReused.
//
// Start does this itself. It is for a caller who must know before it changes something else.
func (a *Admitter) FindRepeat(ctx context.Context, deployment string, key Key) (Result, error) {
	if key.name == "" {
		return Result{}, nil
	}
	first, err := a.Store.Runs.ByKey(ctx, deployment, key.name)
	if errors.Is(err, record.ErrNotFound) {
		return Result{}, nil
	}
	if err != nil {
		return Result{}, err
	}
	if first.InputHash != key.inputHash {
		cause := diag.Errorf(diag.Conflict, "the idempotency_key %q started the run %s, with other input", key.name, first.ID)
		return Result{}, &Refusal{Reason: KeyReused, Cause: cause, FirstRun: first.ID}
	}
	return Result{Run: first, Repeated: true}, nil
}
