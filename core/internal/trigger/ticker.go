package trigger

import (
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/wf/wf/core/internal/chore"
	"github.com/wf/wf/core/internal/feature"
)

const (
	// maxFiringsAtOnce bounds the triggers of one deployment that fire together.
	maxFiringsAtOnce = 64
	// takeoverDelay is how long a node that doesn't lead leaves a due schedule to
	// the leader. The leader may be an older wf, which can't fire it.
	takeoverDelay = 5 * time.Second
	// recheckDelay is how long a schedule that needs a newer wf is left alone
	// before it is read again. It stays due, so every pass would find it.
	recheckDelay = 5 * time.Second
)

// ticker fires the schedules that are due. Each deployment's schedules have their
// own goroutines, so that one which is slow to be judged holds up no other.
type ticker struct {
	service *Service
	work    chore.Chore
	// startedAt is when this server began to fire schedules.
	startedAt time.Time
	firings   sync.WaitGroup

	mu sync.Mutex
	// busy holds the ids of the triggers that are firing.
	busy map[string]bool
	// leftUntil holds, by id, when to look again at a trigger that needs a newer wf.
	leftUntil map[string]time.Time
}

// FireSchedules fires each schedule when it is due. It returns once ctx has ended and no firing is under way.
func (s *Service) FireSchedules(ctx context.Context) {
	t := &ticker{
		service:   s,
		work:      chore.Chore{Name: "firing a trigger", Log: s.Log},
		startedAt: time.Now(),
		busy:      map[string]bool{},
		leftUntil: map[string]time.Time{},
	}
	t.work.Repeat(ctx, t.pass)
	t.firings.Wait()
}

// pass begins to fire what is due, and returns the pause until the next pass.
func (t *ticker) pass(ctx context.Context) (time.Duration, error) {
	leads := chore.Leads(t.service.Store.Cluster)
	var delay time.Duration
	if !leads {
		delay = takeoverDelay
	}
	now := time.Now()
	nextPass := now.Add(chore.PollInterval)
	dueSoon, err := t.service.Store.Triggers.Due(ctx, nextPass.Add(-delay))
	if err != nil {
		return time.Until(nextPass), err
	}

	t.forgetLeft(now)
	byDeployment := map[string][]string{}
	for _, due := range dueSoon {
		if fireAt := due.At.Add(delay); fireAt.After(now) {
			nextPass = fireAt
			break
		}
		if t.reserve(due.Trigger) {
			byDeployment[due.Deployment] = append(byDeployment[due.Deployment], due.Trigger)
		}
	}
	view := serverView{startedAt: t.startedAt, leads: leads}
	for _, ids := range byDeployment {
		t.firings.Go(func() { t.fireAll(ctx, ids, view) })
	}
	return time.Until(nextPass), nil
}

// fireAll fires the reserved triggers of one deployment, and releases each.
func (t *ticker) fireAll(ctx context.Context, ids []string, view serverView) {
	var group errgroup.Group
	group.SetLimit(maxFiringsAtOnce)
	for _, id := range ids {
		group.Go(func() error {
			defer t.release(id)
			t.work.Try(ctx, func() error { return t.fire(ctx, id, view) })
			return nil
		})
	}
	_ = group.Wait() // Each has logged its own failure.
}

func (t *ticker) fire(ctx context.Context, id string, view serverView) error {
	err := t.service.fire(ctx, id, view)
	if feature.IsMissing(err) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.leftUntil[id] = time.Now().Add(recheckDelay)
	}
	return err
}

// reserve marks a trigger as firing. It reports false if the trigger is firing already, or is being left alone.
func (t *ticker) reserve(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, isLeft := t.leftUntil[id]; isLeft || t.busy[id] {
		return false
	}
	t.busy[id] = true
	return true
}

func (t *ticker) release(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.busy, id)
}

// forgetLeft lets the triggers whose recheckDelay is over be reserved again.
func (t *ticker) forgetLeft(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.leftUntil, func(_ string, until time.Time) bool { return !until.After(now) })
}
