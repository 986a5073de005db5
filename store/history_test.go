package store

import (
	"fmt"
	"testing"

	"github.com/wf/wf/core/record"
)

func TestEachOfManyChangesAtOnceGetsAnEntry(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		const changes = 20
		ctx := t.Context()
		writers := []*fixture{f, f.beside()}
		for _, err := range together(changes, func(i int) error {
			d := record.Deployment{ID: "d", Artifact: report, Vars: fmt.Appendf(nil, `{"n":%d}`, i)}
			return writers[i%2].Deployments.Put(ctx, d)
		}) {
			ok(t, err)
		}
		entries := must(f.History.List(ctx, "d", 0, changes+1))
		equal(t, len(entries), changes)
		equal(t, entries[0], record.HistoryEntry{Number: changes, Deployment: must(f.Deployments.Get(ctx, "d"))})
	})
}

func TestAnUpgradeBeginsEachHistoryWithThePresentState(t *testing.T) {
	onFormat4Stores(t, func(t *testing.T, config Config) {
		f := requireUpgrade(t, config)
		want := record.Deployment{
			ID: "older", Artifact: report, Tool: true, UpdatedBy: "ada", Bindings: []record.Binding{{Logical: "a", Concrete: "b"}},
		}
		equal(t, must(f.History.List(t.Context(), "older", 0, 2)), []record.HistoryEntry{{Number: 1, Deployment: want}})
	})
}
