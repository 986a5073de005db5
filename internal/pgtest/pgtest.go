// Package pgtest runs a real PostgreSQL server on loopback, for tests and benchmarks.
package pgtest

import (
	"cmp"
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
	bin, dir  string
	port      int
	settings  []string
	process   *exec.Cmd
	exited    chan struct{}
	databases atomic.Int64
}

// New makes and starts a server. Settings are such as "fsync=off".
func New(settings ...string) (*Server, error) {
	initdb, _ := exec.LookPath("initdb")
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(debian) > 0 {
		initdb = cmp.Or(initdb, debian[len(debian)-1])
	}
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

func (s *Server) create() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	output, err := s.command("initdb", "--no-sync", "--auth=trust", "--username=wf", "--encoding=UTF8", "--locale=C").CombinedOutput()
	if err := errors.Join(err, listener.Close()); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, output)
	}
	return s.Start()
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", filepath.Join(s.dir, "data")}, args...)...)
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
	process, exited := s.command("postgres", args...), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait() // Its log has the cause.
		close(exited)
	}()
	for s.exec("SELECT") != nil {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-exited:
			said, _ := os.ReadFile(log.Name())
			return fmt.Errorf("postgres has ended: %s", said)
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
	name := fmt.Sprintf("wf%d", s.databases.Add(1))
	return s.url(name), s.exec("CREATE DATABASE " + name)
}

// Schema is as Database, and quicker: the URL is that of an empty schema.
func (s *Server) Schema() (string, error) {
	name := fmt.Sprintf("wf%d", s.databases.Add(1))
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
