package core

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/core/record"
)

const (
	// lookInterval is how soon a new trigger or alert, of any process, is noticed.
	lookInterval = 500 * time.Millisecond
	// firingsAtOnce bounds the triggers of one deployment that are due together.
	firingsAtOnce = 64
)

// chore is work that a serving process does unasked.
type chore struct {
	*WorkflowApi
	name string

	mu         sync.Mutex
	complained time.Time
}

// repeat calls pass, and pauses for as long as that says, until ctx ends.
func (c *chore) repeat(ctx context.Context, pass func(context.Context) (time.Duration, error)) {
	for ctx.Err() == nil {
		pause := lookInterval
		if c.store.Cluster == nil || c.store.Cluster.Leads() {
			c.try(ctx, func() (err error) {
				pause, err = pass(ctx)
				return err
			})
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}

// try logs a failure, or a panic, at most once a minute. A conflict is none: another process came first.
func (c *chore) try(ctx context.Context, do func() error) {
	err := func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return do()
	}()
	if err == nil || ctx.Err() != nil || errors.Is(err, record.ErrConflict) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.complained) >= time.Minute {
		c.complained = time.Now()
		c.log.Error(c.name+" failed, and is tried again", "error", err)
	}
}

// ticker fires the schedules. Each deployment's have their own goroutines, so that a slow source holds up only those that need it.
type ticker struct {
	chore
	began time.Time
	// busy holds the ids of the triggers that are firing.
	busy sync.Map
}

func (a *WorkflowApi) fireSchedules(ctx context.Context) {
	t := &ticker{chore: chore{WorkflowApi: a, name: "firing a trigger"}, began: time.Now()}
	t.repeat(ctx, t.pass)
}

func (t *ticker) pass(ctx context.Context) (time.Duration, error) {
	now := time.Now()
	wake, byDeployment := now.Add(lookInterval), map[string][]string{}
	soon, err := t.store.Triggers.Due(ctx, wake)
	for _, due := range soon {
		if due.At.After(now) {
			wake = due.At
			break
		}
		if _, taken := t.busy.LoadOrStore(due.Trigger, nil); !taken {
			byDeployment[due.Deployment] = append(byDeployment[due.Deployment], due.Trigger)
		}
	}
	for _, ids := range byDeployment {
		t.chores.Go(func() { t.fireAll(ctx, ids) })
	}
	return time.Until(wake), err
}

func (t *ticker) fireAll(ctx context.Context, ids []string) {
	var firings errgroup.Group
	firings.SetLimit(firingsAtOnce)
	for _, id := range ids {
		firings.Go(func() error {
			defer t.busy.Delete(id)
			t.try(ctx, func() error { return t.fire(ctx, id) })
			return nil
		})
	}
	_ = firings.Wait() // Each has logged its own failure.
}
