package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// syncs counts each side's syncs, which shows that all sides are equally durable. It is not
// timed, because tracing slows a process.
func syncs(b *bench) error {
	probe := exec.CommandContext(b.ctx, "strace", "-o", os.DevNull, "true")
	if out, err := probe.CombinedOutput(); err != nil {
		text := fmt.Sprintf("Syncs were not counted, because that needs strace: %v. %s", err, bytes.TrimSpace(out))
		b.report.section(text)
		return nil
	}
	rows := [][]string{{"Side", "Alone", "64 callers"}}
	for which, name := range sideNames {
		counter, err := b.startSyncCounter(which)
		if err != nil {
			return err
		}
		withOne, err := counter.perRun(load{Operation: "run", Callers: 1, Count: b.scaled(200, 3)})
		if err != nil {
			return err
		}
		if withOne < commits {
			return fmt.Errorf("%s made %.2f syncs for a run alone, so not every step was durable", name, withOne)
		}
		withMany, err := counter.perRun(load{Operation: "run", Callers: callers, Count: b.scaled(1280, callers)})
		if err != nil {
			return err
		}
		rows = append(rows, []string{name, formatFigure(withOne), formatFigure(withMany)})
	}
	b.report.section("Calls of fsync and fdatasync per run, counted by strace in a pass that is not timed.", rows...)
	return nil
}

// syncCounter is a side that runs under strace.
type syncCounter struct {
	worker *worker
	// log has a line for each sync, of which counted belong to earlier loads.
	log     string
	counted int
}

func (b *bench) startSyncCounter(which int) (*syncCounter, error) {
	log := filepath.Join(b.dir, fmt.Sprint("syncs-", which))
	strace := []string{
		"strace", "-f", "--seccomp-bpf", "-qq", "-e", "trace=fsync,fdatasync", "-e", "signal=none", "-o", log,
	}
	w, err := b.startSide(which, strace...)
	if err != nil {
		return nil, err
	}
	counter := &syncCounter{worker: w, log: log}
	// One run takes with it the syncs of starting up and of publishing the workflow.
	if _, err := counter.perRun(load{Operation: "run", Callers: 1, Count: 1}); err != nil {
		return nil, err
	}
	return counter, nil
}

// perRun applies a load, and returns the syncs per run since the last load.
func (c *syncCounter) perRun(l load) (float64, error) {
	result, err := c.worker.apply(l)
	if err != nil {
		return 0, err
	}
	lines, err := os.ReadFile(c.log)
	if err != nil {
		return 0, err
	}
	total := bytes.Count(lines, []byte("sync("))
	added := total - c.counted
	c.counted = total
	return float64(added) / float64(result.Calls), nil
}
