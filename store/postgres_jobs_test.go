package store

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/wf/wf/core/record"
)

// River times out and repeats only a job that is still open, so it can't do so to a run with a slow call.
func TestAJobEndsAtTheClaimAndItsRunKeepsItsOwner(t *testing.T) {
	ctx, f := t.Context(), seeded(t, backends["postgres"](t))
	due := make(chan struct{}, 100)
	t.Cleanup(f.Cluster.Serve("v1", func() { due <- struct{}{} }, func(string) {}))
	f.create("r", parked(record.Queued))
	// By this clock nothing is overdue, so the run can only come from River.
	for len(must(f.Owners.ClaimDue(ctx, time.Unix(0, 0), 1))) == 0 {
		<-due
	}
	conn := must(pgx.Connect(ctx, f.config.Default.URL))
	defer conn.Close(ctx)
	var jobs string
	for deadline := time.Now().Add(20 * time.Second); jobs != "completed" && time.Now().Before(deadline); <-time.After(20 * time.Millisecond) {
		ok(t, conn.QueryRow(ctx, `SELECT string_agg(state::text, ',') FROM river_job`).Scan(&jobs))
	}
	equal(t, jobs, "completed")
	equal(t, ids(f.Owners.ClaimDue(ctx, noon.Add(time.Hour), 1)), nil)
	equal(t, must(f.Runs.Get(ctx, "r")).Epoch, 2)
}
