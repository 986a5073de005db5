package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"
)

// lifetime ends the servers of an attempt that nobody has judged or stopped.
const lifetime = time.Hour

// host runs the task's services and a wf server, each on a free port, until the attempt ends.
// It writes one line to ready when the agent can begin.
func (a attempt) host(ctx context.Context, taskName string, ready io.Writer) error {
	ctx, end := context.WithTimeout(ctx, lifetime)
	defer end()
	s := newServices()
	t := tasks[taskName](s)
	routes := http.NewServeMux()
	routes.Handle("/", s)
	server := httptest.NewServer(routes)
	defer server.Close()

	if err := a.writeAPI(taskName+"/api.yaml", t.isCrowded); err != nil {
		return err
	}
	if err := a.writeConfig(t, server.URL); err != nil {
		return err
	}
	wfURL, stopWF, err := a.startWF(ctx)
	if err != nil {
		return err
	}
	stop := sync.OnceFunc(func() {
		stopWF()
		_ = os.Remove(a.file(addressesFile)) // It is absent after a failed start.
		end()
	})
	defer stop()
	if err := a.writeJSON(addressesFile, addresses{Host: server.URL, WF: wfURL}); err != nil {
		return err
	}

	j := &judge{attempt: a, services: s, wfURL: wfURL}
	if t.prepare != nil {
		if err := t.prepare(ctx, j); err != nil {
			return err
		}
	}
	routes.HandleFunc("POST /attempt/stop", func(http.ResponseWriter, *http.Request) { stop() })
	routes.HandleFunc("POST /attempt/judge", func(w http.ResponseWriter, _ *http.Request) {
		defer stop()
		v, err := j.verdict(ctx, taskName, t)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(v) // The caller has left.
	})
	fmt.Fprintln(ready, "ready")
	<-ctx.Done()
	return nil
}

func (a attempt) writeConfig(t task, servicesURL string) error {
	sources := []object{{"kind": "openapi", "id": t.source, "spec_path": apiFile, "base_url": servicesURL}}
	if t.hasModel {
		sources = append(sources, object{"kind": "model", "id": "ai", "api": "openai", "base_url": servicesURL + "/v1", "model": "stand-in"})
	}
	return a.writeJSON(configFile, object{"version": 1, "server": object{"sources": sources}})
}

var servingLine = regexp.MustCompile(`^wf is serving (http://[^/]+)`)

// startWF starts wf serve, and returns once it listens. stop returns once it has ended.
func (a attempt) startWF(ctx context.Context) (url string, stop func(), err error) {
	server := exec.CommandContext(ctx, "wf", "serve", "--port", "0", "--config", a.file(configFile))
	stderr, err := server.StderrPipe()
	if err != nil {
		return "", nil, err
	}
	if err := server.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = server.Process.Kill() // It may have ended already.
		_ = server.Wait()         // It reports the kill.
	}
	log := bufio.NewReader(stderr)
	for {
		line, err := log.ReadString('\n')
		if match := servingLine.FindStringSubmatch(line); match != nil {
			go func() { _, _ = log.WriteTo(os.Stderr) }()
			return match[1], stop, nil
		}
		fmt.Fprint(os.Stderr, line)
		if err != nil {
			stop()
			return "", nil, errors.New("wf serve ended before it listened")
		}
	}
}
