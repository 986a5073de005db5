// Package chore runs the work that a serving process does unasked, such as
// firing schedules. A chore never gives up: after a failure it is tried again,
// so its failures are logged at most once a minute.
package chore

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/record"
)

// PollInterval is how soon a chore notices work that any process has stored.
const PollInterval = 500 * time.Millisecond

const logInterval = time.Minute

// Chore is one kind of background work. It is safe for concurrent use.
type Chore struct {
	// Name is the subject of its log messages, such as "firing a trigger".
	Name string
	Log  *slog.Logger

	// Work that is left to a newer wf may be there for days. It has a throttle
	// of its own, so that it hides no real failure.
	failures     throttle
	leftForNewer throttle
}

// Repeat calls pass, and pauses for as long as that says, until ctx ends. The
// pause holds after an error too. After a panic it is PollInterval.
func (c *Chore) Repeat(ctx context.Context, pass func(context.Context) (pause time.Duration, err error)) {
	for ctx.Err() == nil {
		pause := PollInterval
		c.Try(ctx, func() error {
			var err error
			pause, err = pass(ctx)
			return err
		})
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// Try calls do, and logs its error or its panic. A conflict is not logged: it
// means that another process has done the work.
func (c *Chore) Try(ctx context.Context, do func() error) {
	err := recovering(do)
	if err == nil || ctx.Err() != nil || errors.Is(err, record.ErrConflict) {
		return
	}
	if feature.IsMissing(err) {
		if c.leftForNewer.allow() {
			c.Log.Warn(c.Name+" is left to a newer wf", "error", err)
		}
		return
	}
	if c.failures.allow() {
		c.Log.Error(c.Name+" failed, and is tried again", "error", err)
	}
}

func recovering(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// Leads reports whether this process leads. Without a cluster, every process does.
func Leads(cluster record.Cluster) bool {
	return cluster == nil || cluster.Leads()
}

// throttle allows one event in each logInterval.
type throttle struct {
	mu   sync.Mutex
	last time.Time
}

func (t *throttle) allow() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.last) < logInterval {
		return false
	}
	t.last = time.Now()
	return true
}
