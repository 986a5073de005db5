package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"

	"modernc.org/sqlite"
)

// Each side is a child process, because all SQLite connections of a process
// share one budget of cached pages, and all its goroutines one heap.

const childVariable = "WF_BENCH_CHILD"

// spec says what a child is to be.
type spec struct {
	Kind, Name, Dir string
	// URL is the server of an "rpc" child.
	URL string
	// Serve makes a "wf" child listen.
	Serve     bool
	Retention string
	// Database is the PostgreSQL URL of a "wf" or "dbos" child, which else uses SQLite.
	Database  string
	MaxActive int
	// EntryBytes is the size of a "floor" child's entries.
	EntryBytes int
	// Stored is the number of copied runs in the store, and Items the length of the long trace.
	Stored, Items int
	Profile       string

	// program is the build of this command that the child runs. Empty means this one.
	program string
}

// side is what a child offers.
type side struct {
	operations map[string]operation
	url        string
	close      func() error
}

// greeting is a child's first line.
type greeting struct {
	PID int
	URL string
}

// beChild returns only in the parent.
func beChild() {
	text := os.Getenv(childVariable)
	if text == "" {
		return
	}
	var s spec
	err := json.Unmarshal([]byte(text), &s)
	if err == nil {
		err = child(context.Background(), s)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s: %v\n", s.Name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func child(ctx context.Context, s spec) (err error) {
	if s.Kind == "mcp-server" {
		return serveMCP(ctx)
	}
	open := map[string]func(context.Context, spec) (*side, error){
		"wf": openWF, "rpc": openRPC, "dbos": openDBOS, "floor": openFloor, "direct": openDirect,
	}[s.Kind]
	// wf's store syncs with fdatasync where there is one, so the others do too.
	_, _ = sqlite.Fdatasync(true)
	opened, err := open(ctx, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, opened.close()) }()
	if s.Profile != "" {
		file, err := os.Create(s.Profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return opened.obey(ctx)
}

// obey applies each load on standard input, and answers with its outcome. The
// empty load only asks for the number of goroutines.
func (s *side) obey(ctx context.Context) error {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	err := out.Encode(greeting{os.Getpid(), s.url})
	for err == nil {
		var l load
		if err = in.Decode(&l); err != nil {
			break
		}
		var result outcome
		if l.Operation != "" {
			if result, err = l.apply(ctx, s.operations[l.Operation]); err != nil {
				return fmt.Errorf("%s: %w", l.Operation, err)
			}
		}
		result.Goroutines = runtime.NumGoroutine()
		err = out.Encode(result)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
