package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"
)

// troubleCapKiB is the memory at which a server of the measure trouble dies.
const troubleCapKiB = 2 << 20

const troubleConfig = `{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": 0}], "shutdown_grace": "200ms", "sources": [
	{"kind": "openapi", "id": "healthy", "spec_path": "ping.json", "base_url": %q},
	{"kind": "openapi", "id": "hanging", "spec_path": "ping.json", "base_url": %q},
	{"kind": "openapi", "id": "flapping", "spec_path": "ping.json", "base_url": %q}]}}`

// troubleWorkflows has the steps of each workflow, by its name. The eater wants 200 texts of 30 MB at once.
var troubleWorkflows = map[string]string{
	"healthy": `{"id": "a", "use": "healthy.ping"}, {"id": "b", "use": "healthy.ping"}, {"id": "c", "use": "healthy.ping"},
		{"id": "d", "use": "healthy.ping"}, {"id": "e", "use": "healthy.ping"}`,
	"hanging":  `{"id": "a", "use": "hanging.ping", "timeout": "1h"}`,
	"flapping": `{"id": "a", "use": "flapping.ping"}`,
	"eater": `{"id": "each", "foreach": "${lists.range(200)}", "concurrency": 200, "steps": [
		{"id": "text", "value": "${'` + strings.Repeat("x", 1000) + `'.replace('x', '` + strings.Repeat("y", 30_000) + `')}"},
		{"id": "nap", "sleep": "1h"}]}`,
}

// site is one store, and the server that is up on it. Calls may be made during a restart.
type site struct {
	bench *bench
	dir   string
	// current is nil until the first start.
	current atomic.Pointer[life]
	keys    atomic.Int64
}

// life is one process of a site.
type life struct {
	*wfServer
	readyAt time.Time
}

// newSite publishes the workflows, and leaves no server up.
func (b *bench) newSite(name, config string) (*site, error) {
	s := &site{bench: b, dir: filepath.Join(b.dir, name)}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return nil, err
	}
	for file, text := range map[string]string{"wf.config.json": config, "ping.json": pingSpec} {
		if err := os.WriteFile(filepath.Join(s.dir, file), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	if err := s.start(); err != nil {
		return nil, err
	}
	for name, steps := range troubleWorkflows {
		params := fmt.Sprintf(`{"workflow": {"name": %q, "steps": [%s]}}`, name, steps)
		if _, err := s.current.Load().call(b.ctx, "publish", params); err != nil {
			return nil, err
		}
	}
	return s, s.current.Load().stop()
}

func (s *site) start() error {
	program, err := s.bench.wfProgram()
	if err != nil {
		return err
	}
	words := []string{program, "--config", filepath.Join(s.dir, "wf.config.json"), "serve"}
	if runtime.GOOS == "linux" {
		script := fmt.Sprintf(`ulimit -d %d && exec "$@"`, troubleCapKiB)
		words = append([]string{"sh", "-c", script, "sh"}, words...)
	}
	server, err := s.bench.startServer(exec.CommandContext(s.bench.ctx, words[0], words[1:]...))
	if err != nil {
		return err
	}
	s.current.Store(&life{wfServer: server, readyAt: time.Now()})
	return nil
}

// runReply is what the measure reads of a run's summary.
type runReply struct {
	Status string `json:"status"`
	Error  struct {
		Code string `json:"code"`
	} `json:"error"`
}

// runTimeout ends the attempts of run. No healthy server comes near it.
const runTimeout = 2 * time.Minute

// run starts one run. It asks again, with the same key, until the run has ended, unless it is not to wait.
func (s *site) run(workflow string, waits bool) (runReply, error) {
	ctx, cancel := context.WithTimeout(s.bench.ctx, runTimeout)
	defer cancel()
	seconds := 0
	if waits {
		seconds = 30
	}
	params := fmt.Sprintf(`{"deployment": "%s.default", "idempotency_key": "%d", "wait_seconds": %d}`, workflow, s.keys.Add(1), seconds)
	for {
		var reply runReply
		data, err := s.current.Load().call(ctx, "run.start", params)
		if err == nil {
			err = json.Unmarshal(data, &reply)
		}
		hasEnded := reply.Status == "completed" || reply.Status == "failed"
		if err == nil && (hasEnded || !waits) {
			return reply, nil
		}
		if !pause(ctx, 50*time.Millisecond) {
			return reply, fmt.Errorf("a run of %s is still %q: %w", workflow, reply.Status, errors.Join(err, ctx.Err()))
		}
	}
}
