package persisted

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// chains is a record.States in memory, which deletes nothing.
type chains struct {
	record.States
	rows map[string][][]byte
}

func (c chains) Read(_ context.Context, chain string, first, last int) ([][]byte, error) {
	return c.rows[chain][first : last+1], nil
}

// write stores what follows a state, and returns that as a keeper reads it back.
func (c chains) write(t *testing.T, k *Keeper, current State, next map[string]any) (State, *record.StateRow) {
	t.Helper()
	stored, row := encodeNext(current, next)
	if row != nil {
		c.rows[row.Chain] = append(c.rows[row.Chain][:row.Seq], row.Data)
	}
	state, err := k.decode(t.Context(), stored)
	if err != nil {
		t.Fatal(err)
	}
	return state, row
}

func newChains() (chains, *Keeper) {
	c := chains{rows: map[string][][]byte{}}
	return c, NewKeeper(record.Store{States: c}, nil)
}

// mutate returns a value that differs from v in some random way, and doesn't modify v.
func mutate(random *rand.Rand, v any) any {
	fresh := []any{nil, int64(random.IntN(3)), "x", []any{}, []any{int64(1), int64(1)}, map[string]any{"set": nil}}
	anything := fresh[random.IntN(len(fresh))]
	if random.IntN(12) == 0 {
		return anything
	}
	switch v := v.(type) {
	case []any:
		kept := v[random.IntN(len(v)/4+1) : len(v)-random.IntN(len(v)/8+1)]
		return append(slices.Clone(kept), fresh[:random.IntN(len(fresh))]...)
	case map[string]any:
		changed := maps.Clone(v)
		key := []string{"set", "keys", "drop"}[random.IntN(3)]
		changed[key] = mutate(random, v[key])
		if random.IntN(8) == 0 {
			delete(changed, key)
		}
		return changed
	}
	return anything
}

func TestEveryVersionReadsBackAsItWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	store, keeper := newChains()
	var states []State
	var written []string
	var current State
	for range 3000 {
		next := map[string]any{"ballast": strings.Repeat("x", 20_000), "v": mutate(random, current.Values["v"])}
		current, _ = store.write(t, keeper, current, next)
		states = append(states, current)
		written = append(written, string(value.Encode(next)))
	}
	if len(store.rows) < 10 || len(store.rows) > 100 {
		t.Errorf("3,000 small changes began %d chains", len(store.rows))
	}
	for _, i := range random.Perm(len(states))[:500] {
		again, err := keeper.Version(t.Context(), states[i].head.StateVersion)
		if err != nil {
			t.Fatal(err)
		}
		if string(value.Encode(again)) != written[i] || string(states[i].JSON()) != written[i] {
			t.Fatalf("version %d has changed since it was written", i)
		}
	}
}

func TestASmallChangeOfALargeStateIsASmallRow(t *testing.T) {
	var ids, same []any
	byID := map[string]any{}
	for i := range 10_000 {
		ids = append(ids, int64(i))
		same = append(same, "ok")
		byID[value.Text(int64(i))] = true
	}
	merged := maps.Clone(byID)
	merged["new"] = true
	for name, c := range map[string]struct{ old, next any }{
		"append":                {ids, append(slices.Clone(ids), "new")},
		"append and drop":       {ids, append(slices.Clone(ids[2:]), "new", "newer")},
		"drop of an equal item": {same, append(slices.Clone(same[1:]), "failed")},
		"merge":                 {byID, merged},
	} {
		store, keeper := newChains()
		old, _ := store.write(t, keeper, State{}, map[string]any{"v": c.old})
		next, row := store.write(t, keeper, old, map[string]any{"v": c.next})
		if len(row.Data) > 100 || !value.Equal(next.Values["v"], c.next) {
			t.Errorf("%s wrote %d bytes: %.100s", name, len(row.Data), row.Data)
		}
	}
}

func TestACachedVersionThatTheStoreHasLostIsNotBuiltOn(t *testing.T) {
	store, keeper := newChains()
	with := func(items ...any) map[string]any {
		return map[string]any{"ballast": strings.Repeat("x", 20_000), "v": items}
	}
	first, _ := store.write(t, keeper, State{}, with("a"))
	store.write(t, keeper, first, with("a", "lost"))

	// After a failover, another node goes on from the first version.
	other := NewKeeper(record.Store{States: store}, nil)
	second, _ := store.write(t, other, first, with("a", "b"))
	third, _ := store.write(t, other, second, with("a", "b", "c"))
	for _, want := range []State{third, second} {
		got, err := keeper.Version(t.Context(), want.head.StateVersion)
		if err != nil || !value.Equal(got, want.Values) {
			t.Errorf("read %v, %v; want %v", got["v"], err, want.Values["v"])
		}
	}
}
