package store

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

var largeTable = regexp.MustCompile(`^(?:SCAN|SEARCH) (?:runs|journal|requests|run_places|title_words|event\w+)\b|TEMP B-TREE FOR .*ORDER`)

// visits returns how the statements that a store has prepared get at the tables that grow.
func visits(t *testing.T, f *fixture) []string {
	db := f.store.dbs[roleWorkflow]
	queries := fileOf(db).Prepared()
	shorter := strings.NewReplacer("SEARCH runs USING ", "", "SEARCH journal USING ", "", "SEARCH requests USING ", "", "COVERING ", "", "INDEX ", "")
	steps := map[string]bool{}
	for _, query := range queries {
		plan, err := list(db.read(t.Context()), "EXPLAIN QUERY PLAN "+query, make(args, 64),
			func(step *string) []any { return []any{new(int), new(int), new(int), step} })
		ok(t, err)
		for _, step := range plan {
			if largeTable.MatchString(step) {
				steps[shorter.Replace(step)] = true
			}
		}
	}
	// Look-ups of one run, and of its own rows, are cheap in any operation.
	for _, step := range []string{"runs_by_id (id=?)", "INTEGER PRIMARY KEY (rowid=?)", "journal_by_run (run=?)", "requests_by_run (run=?)"} {
		delete(steps, step)
	}
	return slices.Sorted(maps.Keys(steps))
}

// The store keeps no statistics, so these are the plans at any size.
func TestNoOperationScansRunsThatItDoesNotNeed(t *testing.T) {
	ctx := t.Context()
	lists := func(filter record.RunFilter) func(*fixture) error {
		return func(f *fixture) error { return errOf(f.Runs.List(ctx, filter, record.Page{Limit: 5})) }
	}
	const byStatus, byBoth = "runs_by_status (status=?)", "runs_by_deployment (deployment=? AND status=? AND id<?)"
	const pageByStatus, owned = "runs_by_status (status=? AND id<?)", "runs_owned (owner>?)"
	for operation, test := range map[string]struct {
		do   func(*fixture) error
		want []string
	}{
		"Commit":          {func(f *fixture) error { return f.tenSteps("new", nil) }, nil},
		"Read":            {func(f *fixture) error { return errOf(f.entries("orphan", 0), nil) }, []string{"journal_by_run (run=? AND (traced,seq)>(?,?))"}},
		"ByKey":           {func(f *fixture) error { return errOf(f.Runs.ByKey(ctx, "d", "k")) }, []string{"runs_by_key (deployment=? AND start_key=?)"}},
		"List":            {lists(record.RunFilter{}), []string{"runs_by_id (id<?)"}},
		"List status":     {lists(record.RunFilter{Status: record.Failed}), []string{pageByStatus}},
		"List deployment": {lists(record.RunFilter{Deployment: "d"}), []string{byBoth, pageByStatus}},
		"Digests":         {func(f *fixture) error { return errOf(f.Digests.List(ctx, "d", record.Page{Limit: 5})) }, []string{byBoth, pageByStatus}},
		"List both":       {lists(record.RunFilter{Deployment: "d", Status: record.Failed}), []string{byBoth}},
		"List running":    {lists(record.RunFilter{Deployment: "d", Status: record.Running}), []string{pageByStatus}},
		"List asking":     {lists(record.RunFilter{Deployment: "d", Status: record.Failed, Asking: true}), []string{"runs_asking (id<?)"}},
		"List parent":     {lists(record.RunFilter{Parent: "p", Deployment: "d", Status: record.Failed, Asking: true}), []string{"runs_by_parent (parent=? AND id<?)"}},
		"CountUnfinished": {func(f *fixture) error { return errOf(f.Children.CountUnfinished(ctx, "p")) }, []string{"runs_unfinished_by_root (root=?)"}},
		"Count":           {func(f *fixture) error { return errOf(f.Runs.Count(ctx)) }, []string{byStatus}},
		"Using":           {func(f *fixture) error { return errOf(f.Runs.Using(ctx, "s")) }, []string{byStatus}},
		"in use":          {func(f *fixture) error { return errOf(usersOf(t, f.Artifacts.Delete(ctx, report, false)), nil) }, []string{byStatus}},
		"ClaimDue":        {func(f *fixture) error { return errOf(f.Owners.ClaimDue(ctx, noon, 5)) }, []string{"runs_ready (ready_at>?)", "runs_timers (wake_at>? AND wake_at<?)"}},
		"NextDue":         {func(f *fixture) error { return errOf(f.Owners.NextDue(ctx)) }, []string{"runs_ready (ready_at>?)", "runs_timers (wake_at>?)"}},
		"ReleaseOrphans":  {func(f *fixture) error { return errOf(f.Owners.ReleaseOrphans(ctx)) }, []string{byStatus, owned}},
		"Pending":         {func(f *fixture) error { return errOf(f.Requests.Pending(ctx)) }, []string{"SCAN requests USING requests_pending"}},
		"Events": {func(f *fixture) error { return f.useEvents("k") }, []string{
			"SEARCH event_holders USING PRIMARY KEY (run=?)",
			"SEARCH event_holders USING event_holders_by_name (name=? AND after_seq<?)",
			"SEARCH event_waits USING PRIMARY KEY (run=? AND name=? AND key=?)",
			"SEARCH event_waits USING PRIMARY KEY (run=?)",
			"SEARCH event_waits USING event_waits_by_topic (name=? AND key=?)",
			"SEARCH event_waits USING event_waits_woken (run=?)",
			"SEARCH events USING events_by_name (name>? AND (name,seq)<(?,?))",
			"SEARCH events USING events_by_once_key (once_key=?)",
			"SEARCH events USING events_by_topic (name=? AND (key,seq)>(?,?) AND key<?)",
			"SEARCH events USING events_by_topic (name=? AND key>? AND (key,seq)<(?,?))",
			"SEARCH events USING sqlite_autoindex_events_1 (seq<?)",
			"SEARCH events USING sqlite_autoindex_events_1 (seq=?)",
			"SEARCH events USING sqlite_autoindex_events_1 (seq>? AND seq<?)",
			byStatus,
			owned,
		}},
		"Places": {func(f *fixture) error { return f.usePlaces("k") }, []string{
			"SEARCH run_places USING PRIMARY KEY (run=?)",
			"SEARCH run_places USING run_places_by_key (deployment=? AND key=? AND stage<?)",
			"SEARCH run_places USING run_places_by_key (deployment=? AND key=? AND stage=?)",
			"SEARCH run_places USING run_places_by_key (deployment=? AND key=? AND stage>?)",
			"USE TEMP B-TREE FOR ORDER BY", // It sorts the runs that count against one key's limit.
		}},
		"Search": {func(f *fixture) error { return f.useSearch("titled") }, []string{
			"SEARCH title_words USING PRIMARY KEY (word=? AND run<?)",
			"SEARCH title_words USING PRIMARY KEY (word=? AND run=?)",
			"USE TEMP B-TREE FOR ORDER BY", // It sorts one page, and the titles that wait to be indexed.
		}},
		"DeleteEnded": {func(f *fixture) error { return errOf(f.Sweeper.DeleteEnded(ctx, noon.Add(time.Hour), 5)) }, []string{"runs_ended (ended_at<?)"}},
	} {
		t.Run(operation, func(t *testing.T) {
			f := seeded(t, backends["sqlite"](t))
			f.create("orphan", running())
			f.create("queued", parked(record.Queued))
			ended := newRun("ended", parked(record.Failed))
			ended.Key = "k"
			ok(t, f.commit(record.Commit{Create: ended}))
			ok(t, f.store.Close())
			f = f.beside()
			f.Features.Support(current)
			ok(t, test.do(f))
			equal(t, visits(t, f), test.want)
		})
	}
}
