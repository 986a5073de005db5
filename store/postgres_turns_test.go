package store

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
)

// turnAnswer is what Take returned, with the wait rounded to minutes.
type turnAnswer struct {
	Taken bool
	Wait  time.Duration
}

func (f *fixture) takeTurn(source string, maxConcurrent int, spacing time.Duration) turnAnswer {
	f.t.Helper()
	taken, wait, err := f.Turns.Take(f.t.Context(), source, maxConcurrent, spacing)
	ok(f.t, err)
	return turnAnswer{taken, wait.Round(time.Minute)}
}

// awaitTurn asks until it gets a turn. The test's timeout ends it if one has leaked.
func (f *fixture) awaitTurn(source string, maxConcurrent int) {
	f.t.Helper()
	for !f.takeTurn(source, maxConcurrent, 0).Taken {
		<-time.After(time.Millisecond)
	}
}

func threeNodes(t *testing.T) []*fixture {
	first := open(t, backends["postgres"](t))
	return []*fixture{first, first.beside(), first.beside()}
}

func TestAFileHasNoTurns(t *testing.T) {
	equal(t, open(t, inDir(t.TempDir())).Turns == nil, true)
}

func TestThreeNodesNeverHaveMoreTurnsOutThanTheLimit(t *testing.T) {
	const limit = 4
	nodes := threeNodes(t)
	var out, excess atomic.Int64
	together(12, func(i int) error {
		node := nodes[i%3]
		for range 20 {
			node.awaitTurn("crm", limit)
			if out.Add(1) > limit {
				excess.Add(1)
			}
			node.takeTurn("other", 1, 0) // This stands for the call.
			out.Add(-1)
			node.Turns.Release("crm")
		}
		return nil
	})
	equal(t, excess.Load(), 0)
	for range limit {
		nodes[0].awaitTurn("crm", limit)
	}
	for _, node := range nodes {
		equal(t, node.takeTurn("crm", limit, 0), turnAnswer{})
	}
}

func TestSpacingAndDelaysHoldForAllNodes(t *testing.T) {
	ctx, nodes := t.Context(), threeNodes(t)
	var taken atomic.Int64
	together(9, func(i int) error {
		if nodes[i%3].takeTurn("crm", 0, time.Hour).Taken {
			taken.Add(1)
		}
		return nil
	})
	equal(t, taken.Load(), 1)
	equal(t, nodes[1].takeTurn("crm", 0, time.Hour), turnAnswer{Wait: time.Hour})
	equal(t, nodes[1].takeTurn("crm", 1, time.Hour), turnAnswer{})

	// The database's clock is set back by a day.
	direct(t, nodes[0].config.Default.URL, `UPDATE source_turns SET taken_at = now() + interval '1 day'`)
	equal(t, nodes[1].takeTurn("crm", 0, time.Hour), turnAnswer{Taken: true})

	ok(t, nodes[0].Turns.Delay(ctx, "mail", 2*time.Hour))
	ok(t, nodes[1].Turns.Delay(ctx, "mail", time.Hour))
	equal(t, nodes[2].takeTurn("mail", 0, 0), turnAnswer{Wait: 2 * time.Hour})
}

func TestTheTurnsOfANodeThatIsGoneDoNotCount(t *testing.T) {
	nodes := threeNodes(t)
	killed, closed, survivor := nodes[0], nodes[1], nodes[2]
	for _, node := range nodes {
		node.awaitTurn("crm", 3)
	}
	// From here on the node writes nothing, and its rows stay, as after a kill.
	backend := killed.store.dbs[roleWorkflow].backend
	backend.StopWaiting()
	equal(t, survivor.takeTurn("crm", 3, 0).Taken, false)
	direct(t, killed.config.Default.URL, `UPDATE nodes SET seen_at = now() - interval '30 minutes' WHERE id = $1`, backend.Self())
	equal(t, survivor.takeTurn("crm", 3, 0).Taken, true)
	equal(t, survivor.takeTurn("crm", 3, 0).Taken, false)

	ok(t, closed.store.Close())
	equal(t, survivor.takeTurn("crm", 3, 0).Taken, true)
	_, _, err := closed.Turns.Take(t.Context(), "crm", 3, 0)
	is(t, err, record.ErrUnavailable, "closed")
}

func TestATurnThatIsReleasedDuringAnOutageIsNotLeaked(t *testing.T) {
	server := pgtest.Own(t)
	first := open(t, onServer(must(server.Database())))
	second := first.beside()
	first.awaitTurn("crm", 1)
	direct(t, first.config.Default.URL, `CHECKPOINT`)
	server.Stop()
	first.Turns.Release("crm")
	_, _, err := first.Turns.Take(t.Context(), "crm", 1, 0)
	is(t, err, record.ErrUnavailable)
	ok(t, server.Start())
	for taken := false; !taken; <-time.After(10 * time.Millisecond) {
		taken, _, _ = second.Turns.Take(t.Context(), "crm", 1, 0) // Its connection may be dead.
	}
	equal(t, first.takeTurn("crm", 1, 0).Taken, false)
}
