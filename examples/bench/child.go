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

// side is what a child runs: wf, or something that wf is compared with.
type side struct {
	// operations has what a load can ask for, by name.
	operations map[string]operation
	// url is set if the side listens.
	url   string
	close func() error
}

// runIfChild returns at once in the parent. In a child, it does the child's work and exits.
func runIfChild() {
	text := os.Getenv(childVariable)
	if text == "" {
		return
	}
	var s spec
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s: %v\n", childVariable, err)
		os.Exit(1)
	}
	if err := runChild(context.Background(), s); err != nil {
		fmt.Fprintf(os.Stderr, "bench: %s: %v\n", s.Name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runChild(ctx context.Context, s spec) (err error) {
	if s.Kind == kindMCPServer {
		return serveMCP(ctx)
	}
	// wf's store syncs with fdatasync where the system has it, so the other sides must too.
	_, _ = sqlite.Fdatasync(true)
	opened, err := openSide(ctx, s)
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
	return opened.serveLoads(ctx)
}

func openSide(ctx context.Context, s spec) (*side, error) {
	switch s.Kind {
	case kindWF:
		return openWF(ctx, s)
	case kindRPC:
		return openRPC(s), nil
	case kindDBOS:
		return openDBOS(ctx, s)
	case kindFloor:
		return openFloor(s)
	case kindDirect:
		return openDirect(ctx, s)
	}
	return nil, fmt.Errorf("there is no kind of child %q", s.Kind)
}

// serveLoads greets the parent, and then answers each load with its outcome until the input ends.
func (s *side) serveLoads(ctx context.Context) error {
	in := json.NewDecoder(os.Stdin)
	out := json.NewEncoder(os.Stdout)
	if err := out.Encode(greeting{PID: os.Getpid(), URL: s.url}); err != nil {
		return err
	}
	for {
		var l load
		err := in.Decode(&l)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		var result outcome
		if l.Operation != "" {
			result, err = l.apply(ctx, s.operations[l.Operation])
			if err != nil {
				return fmt.Errorf("%s: %w", l.Operation, err)
			}
		}
		result.Goroutines = runtime.NumGoroutine()
		if err := out.Encode(result); err != nil {
			return err
		}
	}
}
