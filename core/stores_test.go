package core_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/store"
	"github.com/wf/wf/store/testdata/pgtest"
)

// With WF_TEST_STORE=postgres and -count=1, this package's tests run on PostgreSQL.
var (
	onPostgres = os.Getenv("WF_TEST_STORE") == "postgres"
	schemas    sync.Map // a host's directory to its URL
)

// storeFor places a host's store. Files serve where there are some already.
func storeFor(t testing.TB, dir string) store.Config {
	if onPostgres && time.Now().Year() < 2020 {
		t.Skip("the clock of a synctest bubble stands still while a socket is read")
	}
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

func needsExactOrder(t *testing.T) {
	if onPostgres {
		t.Skip("River hands out the runs that come due together in any order")
	}
}
