package pgtest

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
)

// shared is the server behind URL, which starts at its first use.
var shared struct {
	once   sync.Once
	server *Server
	err    error
}

// URL returns an empty schema on a server that the tests of this process share.
// That server skips syncs. TestMain must use Closing, as harness.Main does.
func URL(t testing.TB) string {
	t.Helper()
	shared.once.Do(func() {
		shared.server, shared.err = New("fsync=off", "max_connections=400")
	})
	require(t, shared.err)
	url, err := shared.server.Schema()
	require(t, err)
	return url
}

// Closing returns the tests of m, followed by the end of URL's server.
func Closing(m *testing.M) interface{ Run() int } { return closing{m} }

type closing struct{ m *testing.M }

func (c closing) Run() int {
	code := c.m.Run()
	if shared.server != nil {
		_ = shared.server.Close() // What is left lies in the temporary directory.
	}
	return code
}

// Own returns a server that ends with the test, which may stop and start it.
func Own(t testing.TB, settings ...string) *Server {
	t.Helper()
	server, err := New(settings...)
	require(t, err)
	t.Cleanup(func() { require(t, server.Close()) })
	return server
}

// OnDisk returns an empty database on a server of the test's own. Its tables are
// under dir, and the server's log is not.
func OnDisk(t testing.TB, dir string) string {
	t.Helper()
	server := Own(t, "fsync=off")
	tables, err := os.MkdirTemp(dir, "tables")
	require(t, err)
	require(t, handOver(tables))
	require(t, server.exec(fmt.Sprintf("CREATE TABLESPACE disk LOCATION '%s'", tables)))
	require(t, server.exec("ALTER ROLE wf SET default_tablespace = disk"))
	url, err := server.Database()
	require(t, err)
	return url
}

// require skips the test where its program is absent, except in CI.
func require(t testing.TB, err error) {
	t.Helper()
	isAbsent := errors.Is(err, ErrAbsent) || errors.Is(err, errNoPgBouncer)
	if isAbsent && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
