// Package pgtest runs a real PostgreSQL server on loopback, for tests and benchmarks.
//
// Most tests call [URL], which gives them an empty schema on a shared server. One
// that stops its server, or needs settings, calls [Own]. [NewPair] gives a primary
// with a standby, and [PgBouncer] puts a pooler in front. All skip the test if their
// program is not installed, except in CI. A program that is no test calls [New].
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// ErrAbsent says that this machine has no PostgreSQL server to run.
var ErrAbsent = errors.New("PostgreSQL is not installed: initdb is neither on PATH nor in /usr/lib/postgresql")

// Server is a PostgreSQL server with a data directory of its own.
type Server struct {
	// bin has PostgreSQL's programs, and dir this server's data and log.
	bin      string
	dir      string
	port     int
	settings []string
	process  *process
	// lastNumber makes the names of databases and schemas unique.
	lastNumber atomic.Int64
}

// New makes and starts a server. Settings are such as "fsync=off".
func New(settings ...string) (*Server, error) {
	return newServer(settings, "initdb", "--no-sync", "--auth=trust", "--username=wf", "--encoding=UTF8", "--locale=C")
}

// newServer starts a server on the data directory that a program of PostgreSQL makes.
func newServer(settings []string, program string, args ...string) (*Server, error) {
	initdb := findInitdb()
	if initdb == "" {
		return nil, ErrAbsent
	}
	initdb, err := filepath.EvalSymlinks(initdb) // The other programs lie beside the real one.
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "wf-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{bin: filepath.Dir(initdb), dir: dir, settings: settings}
	if err := s.create(program, args); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// findInitdb looks on PATH, and then where Debian puts it. It returns "" if there is none.
func findInitdb() string {
	if path, _ := exec.LookPath("initdb"); path != "" {
		return path
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) == 0 {
		return ""
	}
	return debian[len(debian)-1]
}

func (s *Server) create(program string, args []string) error {
	// The listener keeps a free port reserved while the program runs.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	output, err := s.command(program, args...).CombinedOutput()
	if err := errors.Join(err, listener.Close()); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return s.Start()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	args = append([]string{"-D", filepath.Join(s.dir, "data")}, args...)
	cmd := exec.Command(filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	confine(cmd, s.dir)
	return cmd
}

// Start starts a server that was stopped, and returns once it takes connections.
func (s *Server) Start() error {
	args := []string{"-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	var err error
	s.process, err = startProcess(s.command("postgres", args...), s.url("postgres"))
	return err
}

// Stop ends the server at once, as a crash would.
func (s *Server) Stop() {
	if s.process != nil {
		s.process.stop()
	}
}

// Close stops the server and deletes its data.
func (s *Server) Close() error {
	s.Stop()
	return os.RemoveAll(s.dir)
}

// Database makes an empty database, and returns its URL.
func (s *Server) Database() (string, error) {
	name := fmt.Sprintf("wf%d", s.lastNumber.Add(1))
	return s.url(name), s.exec("CREATE DATABASE " + name)
}

// Schema is like Database, and quicker: the URL is that of an empty schema.
func (s *Server) Schema() (string, error) {
	name := fmt.Sprintf("wf%d", s.lastNumber.Add(1))
	return s.url("postgres") + "&search_path=" + name, s.exec("CREATE SCHEMA " + name)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://wf@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) exec(statement string) error { return execAt(s.url("postgres"), statement) }

func execAt(url, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
