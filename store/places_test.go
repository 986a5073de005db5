package store

import (
	"errors"
	"testing"

	"github.com/wf/wf/core/record"
)

func awaitingTurn() record.RunState {
	state := parked(record.Queued)
	state.AwaitsTurn = true
	return state
}

func (f *fixture) createInPlace(id string, state record.RunState, place record.Place) error {
	run := newRun(id, state)
	run.Place = &place
	return f.commit(record.Commit{Create: run})
}

func (f *fixture) endInPlace(id string, epoch int64) error {
	return f.commit(record.Commit{Run: id, Epoch: epoch, State: new(parked(record.Completed)), LeavesPlace: true})
}

// usePlaces runs the statements on the places of one key, for the tests of their plans.
func (f *fixture) usePlaces(tag string) error {
	ctx := f.t.Context()
	place := record.Place{Key: tag, Limit: 1}
	replacing := record.Place{Key: tag, Limit: 1, Replacement: []byte("cancel")}
	return errors.Join(
		f.createInPlace(tag+" first", running(), place),
		f.createInPlace(tag+" second", awaitingTurn(), replacing),
		f.createInPlace(tag+" long queue", awaitingTurn(), record.Place{Key: "long", Limit: 1}),
		errOf(f.Places.Turn(ctx, tag+" long queue")),
		errOf(f.Places.Turn(ctx, tag+" second")),
		f.endInPlace(tag+" first", 1),
	)
}

func TestATurnThatComesWhileItsRunHasAnOwnerIsNotLost(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		place := record.Place{Key: "k", Limit: 1}
		ok(t, f.createInPlace("first", running(), place))
		equal(t, f.createInPlace("second", running(), place), error(&record.FullError{Run: "first"}))
		ok(t, f.createInPlace("second", awaitingTurn(), place))
		equal(t, must(f.Places.Turn(ctx, "second")), record.Turn{Behind: []string{"first"}})
		equal(t, must(f.Owners.NextDue(ctx)).IsZero(), true)

		owned := must(f.Owners.Claim(ctx, "second"))
		ok(t, f.endInPlace("first", 1))
		equal(t, must(f.Owners.NextDue(ctx)).IsZero(), true)
		ok(t, f.commit(record.Commit{Run: "second", Epoch: owned.Epoch, State: new(awaitingTurn())}))
		equal(t, must(f.Places.Turn(ctx, "second")), record.Turn{HasCome: true})
		equal(t, must(f.Owners.NextDue(ctx)).IsZero(), false)
	})
}

func TestARunThatMayWaitIsDueAtOnceIfItsKeyIsFree(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ok(t, f.createInPlace("only", awaitingTurn(), record.Place{Limit: 1}))
		equal(t, must(f.Owners.NextDue(t.Context())).IsZero(), false)
	})
}
