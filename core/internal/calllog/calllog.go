// Package calllog keeps the recent calls of cap.call, which are made outside
// any run. cap.result shows one again, and draft.create turns several into a workflow.
package calllog

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// Calls are kept within all three of these limits. The oldest go first.
const (
	lifetime = 24 * time.Hour
	maxCalls = 1000
	maxBytes = 256 << 20
)

const (
	// formatVersion is that of the stored JSON of a Call.
	formatVersion = 1
	pruneInterval = 10 * time.Minute
)

// Result is what a call gave. Its JSON is both stored and shown.
type Result struct {
	// Call is the call's id. It is empty if the call could not be recorded.
	Call            string            `json:"call,omitzero"`
	Name            string            `json:"name"`
	Outcome         string            `json:"outcome"`
	Output          jsontext.Value    `json:"output,omitzero"`
	Error           *journal.Failure  `json:"error,omitzero"`
	Warnings        []diag.Diagnostic `json:"warnings,omitzero"`
	DurationMS      float64           `json:"duration_ms"`
	SessionReopened bool              `json:"session_reopened,omitzero"`
}

// Call is a recorded call.
type Call struct {
	Version int            `json:"v"`
	Source  string         `json:"source"`
	Input   jsontext.Value `json:"input"`
	Result
}

// Log holds the recorded calls. It is safe for concurrent use.
type Log struct {
	Calls  record.Calls
	Logger *slog.Logger
}

// Record stores a call, and returns its new id. If that fails, it logs the cause
// and returns "": the call has been made, so its caller must still get the result.
func (l Log) Record(ctx context.Context, call Call) string {
	ctx = context.WithoutCancel(ctx)
	call.Version = formatVersion
	call.Call = "call_" + strings.ToLower(rand.Text()[:12])
	if err := l.put(ctx, call); err != nil {
		l.Logger.Warn("a call could not be recorded", "capability", call.Name, "error", err)
		return ""
	}
	l.prune(ctx)
	return call.Call
}

func (l Log) put(ctx context.Context, call Call) error {
	data, err := reply.Marshal(call)
	if err != nil {
		return err
	}
	return l.Calls.Put(ctx, record.Call{ID: call.Call, At: time.Now(), Data: data})
}

// Get returns a recorded call. One that is too old is not found, even if it has not been deleted yet.
func (l Log) Get(ctx context.Context, id string) (Call, error) {
	stored, err := l.Calls.Get(ctx, id)
	expired := err == nil && time.Since(stored.At) > lifetime
	if expired || errors.Is(err, record.ErrNotFound) {
		return Call{}, diag.Errorf(diag.NotFound, "there is no call %q; the last %d calls are kept, for a day", id, maxCalls)
	}
	if err != nil {
		return Call{}, err
	}
	var call Call
	if err := reply.Unmarshal(stored.Data, &call); err != nil {
		return Call{}, err
	}
	return call, nil
}

// Expire deletes old calls until ctx ends. Record does that too, so this matters
// on a server where no new calls are made.
func (l Log) Expire(ctx context.Context) {
	ticker := time.NewTicker(pruneInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			l.prune(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (l Log) prune(ctx context.Context) {
	err := l.Calls.Prune(ctx, time.Now().Add(-lifetime), maxCalls, maxBytes)
	if err != nil && ctx.Err() == nil {
		l.Logger.Warn("old calls could not be deleted", "error", err)
	}
}
