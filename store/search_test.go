package store

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

func (f *fixture) createTitled(id, title string) error {
	run := newRun(id, parked(record.Failed))
	run.Title = title
	run.Brief = binary
	return f.commit(record.Commit{Create: run, Entries: entry(0)})
}

// useSearch runs each statement of titles and their search.
func (f *fixture) useSearch(id string) error {
	ctx := f.t.Context()
	page := record.Page{Limit: 5}
	return errors.Join(f.createTitled(id, "Order 7"),
		errOf(f.Search.Titled(ctx, []string{"order"}, page)), errOf(f.Search.Titled(ctx, []string{"7", "order"}, page)),
		errOf(f.Search.FirstEntry(ctx, id)), f.Sweeper.Delete(ctx, id))
}

func TestTitlesAreListedByTheirRarestWordAndGoWithTheirRuns(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for i := range 6 {
			ok(t, f.createTitled(name(i), fmt.Sprintf("a b c d e f g h i order n%d m%d", i, 10+i%2)))
		}
		titled := func(after string, words ...string) []string {
			return ids(f.Search.Titled(ctx, words, record.Page{After: after, Limit: 2}))
		}
		equal(t, titled("", "order"), []string{name(5), name(4)})
		equal(t, titled(name(1), "order"), []string{name(0)})
		equal(t, titled("", "order", "10"), []string{name(4), name(2)})
		equal(t, titled("", "order", "1", "11"), []string{name(1)})
		equal(t, titled("", "order", "absent"), nil)
		equal(t, f.run(name(0)).Brief, binary)
		equal(t, must(f.Search.FirstEntry(ctx, name(0))), binary)

		ok(t, f.Sweeper.Delete(ctx, name(0)))
		is(t, errOf(f.Search.FirstEntry(ctx, name(0))), record.ErrNotFound)
		equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), 10)), 5)
		equal(t, must(exists(f.store.dbs[roleWorkflow].read(ctx), `SELECT 1 FROM title_words UNION SELECT 1 FROM new_titles`)), false)
	})
}

func TestATitleIsFoundOnceBeforeAndAfterItsBatchIsIndexed(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		const runs = titleBatch + 3
		var newestFirst []string
		for i := range runs {
			id := fmt.Sprintf("run%04d", i)
			ok(t, f.createTitled(id, fmt.Sprint("Größe ", i)))
			newestFirst = slices.Insert(newestFirst, 0, id)
		}
		titled := func(page record.Page, words ...string) []string { return ids(f.Search.Titled(ctx, words, page)) }
		equal(t, titled(record.Page{Limit: 2 * runs}, "grösse"), newestFirst)
		equal(t, titled(record.Page{After: newestFirst[0], Limit: 4}, "grösse"), newestFirst[1:5])
		equal(t, titled(record.Page{Limit: 5}, "25", "grösse"), []string{"run0025"})
		equal(t, titled(record.Page{Limit: 5}, fmt.Sprint(runs-1), "grösse"), newestFirst[:1])

		reader := f.store.dbs[roleWorkflow].read(ctx)
		var waiting int
		ok(t, get(reader, `SELECT count(*) FROM new_titles`, nil, &waiting))
		equal(t, waiting <= 3, true)
		equal(t, must(f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), runs)), runs)
		equal(t, must(exists(reader, `SELECT 1 FROM title_words UNION SELECT 1 FROM new_titles`)), false)
	})
}
