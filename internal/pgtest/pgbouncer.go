package pgtest

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var errNoPgBouncer = errors.New("PgBouncer is not installed: pgbouncer is neither on PATH nor in /usr/sbin")

const pgBouncerConfig = `
[databases]
* = host=%s port=%s user=wf
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
%s
`

// PgBouncer puts a pooler in front of a database of this package, until the test
// ends, and returns the URL through it. Settings are such as "pool_mode = session".
func PgBouncer(t testing.TB, database string, settings ...string) string {
	t.Helper()
	program, err := findPgBouncer()
	require(t, err)
	target, err := url.Parse(database)
	require(t, err)
	dir, err := os.MkdirTemp("", "wf-pgbouncer-")
	require(t, err)
	t.Cleanup(func() { require(t, os.RemoveAll(dir)) })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require(t, err)
	address := listener.Addr().(*net.TCPAddr)
	config := fmt.Sprintf(pgBouncerConfig, target.Hostname(), target.Port(), address.Port, strings.Join(settings, "\n"))
	require(t, os.WriteFile(filepath.Join(dir, "pgbouncer.ini"), []byte(config), 0o644))
	require(t, listener.Close())

	cmd := exec.Command(program, "pgbouncer.ini")
	cmd.Dir = dir
	confine(cmd, dir)
	pooler, err := startProcess(cmd, fmt.Sprintf("postgres://wf@%s%s?sslmode=disable", address, target.Path))
	require(t, err)
	t.Cleanup(pooler.stop)
	target.Host = address.String()
	return target.String()
}

// findPgBouncer looks on PATH, and then where Debian puts it.
func findPgBouncer() (string, error) {
	for _, name := range []string{"pgbouncer", "/usr/sbin/pgbouncer"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errNoPgBouncer
}
