package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"
)

// idle measures the wf program's start-up and its memory at rest, on an existing store and on a new one.
func idle(b *bench) error {
	newStores := 0
	onNewStore := func() (startUp, error) {
		newStores++
		return b.startAndRest(fmt.Sprint("new", newStores))
	}
	results, err := alternate(b.rounds, b.restarts("server"), onNewStore)
	if err != nil {
		return err
	}
	existing := results[0]
	fresh := results[1]
	b.report.figure("idle server, resident memory", " MB", sampleOf(existing, startUp.resident), under(50))
	b.report.figure("server start to first answer", " ms", sampleOf(existing, startUp.ready), under(60))
	b.report.figure("the same, making a new store", " ms", sampleOf(fresh, startUp.ready), under(60))
	return nil
}

// parked checks that runs which wait cost neither memory nor start-up time. It starts every run
// for real, so that any memory that the server keeps for a run shows.
func parked(b *bench) error {
	// The count is even, because half of the runs are interrupted and half sleep.
	count := b.scaled(50_000, 10) * 2
	afterParking, err := b.parkRuns("parked", count)
	if err != nil {
		return err
	}
	results, err := alternate(b.rounds, b.restarts("parked"), b.restarts("empty"))
	if err != nil {
		return err
	}
	full := results[0]
	empty := results[1]
	idleMemory := sampleOf(empty, startUp.resident)
	prefix := formatCount(count) + " interrupted or sleeping runs: "
	b.report.excess(prefix+"memory of the server that parked them", " MB",
		sample{afterParking}, "idle", sample{idleMemory.median()}, under(20))
	b.report.excess(prefix+"memory after a restart", " MB",
		sampleOf(full, startUp.resident), "idle", idleMemory, under(20))
	// The target is "no slower", with a tenth for noise.
	b.report.ratio(prefix+"start-up", " ms",
		sampleOf(full, startUp.ready), "with none", sampleOf(empty, startUp.ready), atMost(1.1))
	return nil
}

// parkRuns fills a store with runs that wait. It returns the server's resident megabytes shortly
// after the last of them has parked.
func (b *bench) parkRuns(name string, count int) (float64, error) {
	server, err := b.serve(name)
	if err != nil {
		return 0, err
	}
	client, err := b.start(spec{Kind: kindRPC, URL: server.url})
	if err != nil {
		return 0, err
	}
	if err := client.applyAndStop(load{Operation: "park", Callers: callers, Count: count}); err != nil {
		return 0, err
	}
	time.Sleep(b.round)
	resident := residentMegabytes(server.pid)

	text, err := server.call(b.ctx, "status", "{}")
	if err != nil {
		return 0, err
	}
	var status struct{ Runs map[string]int }
	err = json.Unmarshal(text, &status)
	if err != nil || status.Runs["interrupted"]+status.Runs["waiting"] != count {
		return 0, fmt.Errorf("%d runs were parked, and the status is %s", count, text)
	}
	if err := server.stop(); err != nil {
		return 0, err
	}
	return resident, nil
}

// capList times a whole command of the CLI. Each round is one command, so there are more rounds.
func capList(b *bench) error {
	server, err := b.serve("server")
	if err != nil {
		return err
	}
	results, err := alternate(5*b.rounds, func() (float64, error) { return b.timeCapList(server.url) })
	if err != nil {
		return err
	}
	b.report.figure("`wf cap list` against a server", " ms", results[0], under(40))
	return nil
}

// timeCapList returns the milliseconds from starting the command to its end.
func (b *bench) timeCapList(url string) (float64, error) {
	cmd, err := b.wfCommand(filepath.Join(b.dir, "client"), "cap", "list", "--url", url)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	out, err := cmd.Output()
	took := time.Since(began)
	if err != nil {
		return 0, err
	}
	var list reply
	if err := json.Unmarshal(out, &list); err != nil || len(list.Items) == 0 {
		return 0, fmt.Errorf("wf cap list printed %s", out)
	}
	return milliseconds(took), nil
}
