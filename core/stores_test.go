package core_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
	"github.com/wf/wf/store"
)

// With WF_TEST_STORE=postgres and -count=1, this package's tests run on PostgreSQL.
var (
	onPostgres = os.Getenv("WF_TEST_STORE") == "postgres"
	schemas    sync.Map // a host's directory to its URL
)

// storeFor places a host's store. Files serve where there are some already.
func storeFor(t testing.TB, dir string) store.Config {
	url, made := schemas.Load(dir)
	if _, err := os.Stat(filepath.Join(dir, "workflow.db")); !made && (err == nil || !onPostgres) {
		return store.Config{Default: store.Location{Kind: "filesystem", Root: dir}}
	}
	if !made {
		url = pgtest.URL(t)
		schemas.Store(dir, url)
	}
	return store.Config{Default: store.Location{Kind: "postgres", URL: url.(string)}}
}

// onFakeClock runs a test in a synctest bubble, whose clock begins at 2000-01-01T00:00:00Z.
func onFakeClock(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	if onPostgres {
		pgtest.URL(t) // This starts the shared server, which must not belong to a bubble.
	}
	synctest.Test(t, test)
}

// withoutListener keeps a host on a fake clock from joining PostgreSQL's cluster. A
// member always has a socket being read, and then the clock of a bubble never moves.
// The host polls the tables for due runs instead, as it does on SQLite.
func withoutListener(ports record.Store) record.Store {
	// A test may move its fake clock to any year, but only the real one has a monotonic reading.
	if now := time.Now(); now == now.Round(0) { //nolint:staticcheck // Only == compares the monotonic readings.
		ports.Cluster = nil
	}
	return ports
}

// pollForDueRuns restarts the host outside PostgreSQL's cluster, so that it takes due runs in the
// tables' order, as it does on SQLite. River hands out those that come due together in any order.
func (h *host) pollForDueRuns() {
	h.outsideCluster = true
	h.restart()
}
