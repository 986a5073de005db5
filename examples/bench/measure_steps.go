package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const callers = 64

// The sides that do ten-step runs.
const (
	embedded = iota
	overRPC
	peer
	bare
)

var sideNames = []string{embedded: "wf, embedded", overRPC: "wf over `/rpc`", peer: "DBOS", bare: "floor"}

// startSide runs the process that writes under the wrapper, if there is one.
func (b *bench) startSide(which int, wrapper ...string) (*worker, error) {
	switch which {
	case embedded:
		return b.start(spec{Kind: "wf"}, wrapper...)
	case overRPC:
		return b.startRPC(spec{}, wrapper...)
	case peer:
		return b.start(spec{Kind: "dbos"}, wrapper...)
	}
	if err := b.sizeEntries(); err != nil {
		return nil, err
	}
	return b.start(spec{Kind: "floor", EntryBytes: b.entryBytes}, wrapper...)
}

// race applies the same load to each side, in alternating rounds.
func (b *bench) race(l load) ([][]outcome, error) {
	var rounds []func() (outcome, error)
	for which := range sideNames {
		w, err := b.startSide(which)
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, w.round(l))
	}
	return alternate(b.rounds, rounds...)
}

func throughput(b *bench) error {
	results, err := b.race(load{Operation: "run", Callers: callers, Duration: b.round})
	if err != nil {
		return err
	}
	rate := func(which int) sample { return sampleOf(results[which], outcome.rate) }
	b.report.ratio("runs/s, 64 callers, embedded", "", rate(embedded), "DBOS", rate(peer), atLeast(10))
	b.report.ratio("runs/s, 64 callers, embedded", "", rate(embedded), "floor", rate(bare), atLeast(0.5))
	b.report.ratio("runs/s, 64 callers, over `/rpc`", "", rate(overRPC), "DBOS", rate(peer), atLeast(7))
	b.reportCosts("With 64 callers", results)
	return nil
}

func alone(b *bench) error {
	results, err := b.race(load{Operation: "run", Callers: 1, Duration: b.round / 4})
	if err != nil {
		return err
	}
	latency := func(which int) sample { return sampleOf(results[which], outcome.latency) }
	b.report.ratio("one run alone", " ms", latency(embedded), "floor", latency(bare), atMost(1.3))
	b.report.ratio("one run alone", " ms", latency(embedded), "DBOS", latency(peer), under(1))
	b.reportCosts("With one caller", results)
	return nil
}

func (b *bench) reportCosts(when string, results [][]outcome) {
	rows := [][]string{{"Side", "Median run", "CPU time per run"}}
	for which, name := range sideNames {
		rows = append(rows, []string{name, sampleOf(results[which], outcome.latency).in(" ms"), sampleOf(results[which], outcome.cpu).in(" ms")})
	}
	b.report.section(fmt.Sprintf("%s. CPU time over `/rpc` includes the client's. The floor writes %d entries of %d bytes a run, wf's mean size.",
		when, commits, b.entryBytes), rows...)
}

func mcpCalls(b *bench) error {
	wf, err := b.startSide(embedded)
	if err != nil {
		return err
	}
	floor, err := b.startSide(bare)
	if err != nil {
		return err
	}
	direct, err := b.start(spec{Kind: "direct"})
	if err != nil {
		return err
	}
	one := func(name string) load { return load{Operation: name, Callers: 1, Duration: b.round / 4} }
	results, err := alternate(b.rounds, wf.round(one("mcp")), floor.round(one("run")), direct.round(one("run")))
	if err != nil {
		return err
	}
	sum := sampleOf(results[1], outcome.latency).with(sampleOf(results[2], outcome.latency), func(a, b float64) float64 { return a + b })
	b.report.ratio("ten calls to a stdio MCP server", " ms", sampleOf(results[0], outcome.latency), "ten direct calls + eleven commits", sum, atMost(1.5))
	return nil
}

// syncs is not timed, since tracing slows a process.
func syncs(b *bench) error {
	if out, err := exec.CommandContext(b.ctx, "strace", "-o", os.DevNull, "true").CombinedOutput(); err != nil {
		b.report.section(fmt.Sprintf("Syncs were not counted, because that needs strace: %v. %s", err, bytes.TrimSpace(out)))
		return nil
	}
	rows := [][]string{{"Side", "Alone", "64 callers"}}
	for which, name := range sideNames {
		counts, err := b.countSyncs(which, load{"run", 1, b.scaled(200, 3), 0}, load{"run", callers, b.scaled(1280, callers), 0})
		if err != nil {
			return err
		}
		if counts[0] < commits {
			return fmt.Errorf("%s made %.2f syncs for a run alone, so not every step was durable", name, counts[0])
		}
		rows = append(rows, []string{name, digits(counts[0]), digits(counts[1])})
	}
	b.report.section("Calls of fsync and fdatasync per run, counted by strace in a pass that is not timed.", rows...)
	return nil
}

// countSyncs returns the syncs per run of each load, leaving out those of starting up.
func (b *bench) countSyncs(which int, loads ...load) (perRun []float64, err error) {
	log := filepath.Join(b.dir, fmt.Sprint("syncs-", which))
	w, err := b.startSide(which, "strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=fsync,fdatasync", "-e", "signal=none", "-o", log)
	if err != nil {
		return nil, err
	}
	before := 0
	for _, l := range append([]load{{"run", 1, 1, 0}}, loads...) {
		result, err := w.apply(l)
		if err != nil {
			return nil, err
		}
		calls, err := os.ReadFile(log)
		if err != nil {
			return nil, err
		}
		total := bytes.Count(calls, []byte("sync("))
		perRun, before = append(perRun, float64(total-before)/float64(result.Calls)), total
	}
	return perRun[1:], nil
}
