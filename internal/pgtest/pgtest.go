// Package pgtest runs a real PostgreSQL server on loopback, for tests and benchmarks.
//
// Most tests call [URL], which gives them an empty schema on a shared server. One
// that stops its server, or needs settings, calls [Own]. Both skip the test if
// PostgreSQL is not installed, except in CI. A program that is no test calls [New].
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
	process  *exec.Cmd
	// exited is closed when process has ended.
	exited chan struct{}
	// lastNumber makes the names of databases and schemas unique.
	lastNumber atomic.Int64
}

// New makes and starts a server. Settings are such as "fsync=off".
func New(settings ...string) (*Server, error) {
	initdb := findInitdb()
	if initdb == "" {
		return nil, ErrAbsent
	}
	dir, err := os.MkdirTemp("", "wf-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{bin: filepath.Dir(initdb), dir: dir, settings: settings}
	if err := s.create(); err != nil {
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

func (s *Server) create() error {
	// The listener keeps a free port reserved while initdb runs.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	initdb := s.command("initdb", "--no-sync", "--auth=trust", "--username=wf", "--encoding=UTF8", "--locale=C")
	output, err := initdb.CombinedOutput()
	if err := errors.Join(err, listener.Close()); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, output)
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
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process := s.command("postgres", args...)
	process.Stdout = log
	process.Stderr = log
	if err := process.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	s.process = process
	s.exited = exited
	go func() {
		_ = process.Wait() // Its log has the cause.
		close(exited)
	}()
	for s.exec("SELECT") != nil {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-exited:
			output, _ := os.ReadFile(log.Name())
			return fmt.Errorf("postgres has ended: %s", output)
		}
	}
	return nil
}

// Stop ends the server at once, as a crash would.
func (s *Server) Stop() {
	if s.process != nil {
		quit(s.process.Process)
		<-s.exited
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

func (s *Server) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, statement)
	return errors.Join(err, conn.Close(ctx))
}
