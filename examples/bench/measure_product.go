package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

func idle(b *bench) error {
	made := 0
	first := func() (life, error) {
		made++
		return b.restart(fmt.Sprint("new", made))()
	}
	results, err := alternate(b.rounds, b.restart("server"), first)
	if err != nil {
		return err
	}
	b.report.figure("idle server, resident memory", " MB", sampleOf(results[0], life.resident), under(40))
	b.report.figure("server start to first answer", " ms", sampleOf(results[0], life.ready), under(50))
	b.report.figure("the same, making a new store", " ms", sampleOf(results[1], life.ready), under(50))
	return nil
}

// parked starts every run for real, so that memory which the server keeps for it shows.
func parked(b *bench) error {
	count := b.scaled(50_000, 10) * 2
	held, err := b.park("parked", count)
	if err != nil {
		return err
	}
	results, err := alternate(b.rounds, b.restart("parked"), b.restart("empty"))
	if err != nil {
		return err
	}
	name, empty := grouped(count)+" interrupted or sleeping runs: ", sampleOf(results[1], life.resident)
	b.report.excess(name+"memory of the server that parked them", " MB", sample{held}, "idle", sample{empty.median()}, under(20))
	b.report.excess(name+"memory after a restart", " MB", sampleOf(results[0], life.resident), "idle", empty, under(20))
	// "No slower", with a tenth for noise.
	b.report.ratio(name+"start-up", " ms", sampleOf(results[0], life.ready), "with none", sampleOf(results[1], life.ready), atMost(1.1))
	return nil
}

// park returns the server's resident memory shortly after the last run has parked.
func (b *bench) park(name string, count int) (float64, error) {
	s, err := b.serve(name)
	if err != nil {
		return 0, err
	}
	client, err := b.start(spec{Kind: "rpc", URL: s.url})
	if err != nil {
		return 0, err
	}
	if err := errors.Join(errOf(client.apply(load{Operation: "park", Callers: callers, Count: count})), client.stop()); err != nil {
		return 0, err
	}
	time.Sleep(b.round)
	resident := residentMegabytes(s.pid)
	text, err := s.call(b.ctx, "status", "{}")
	if err != nil {
		return 0, err
	}
	var status struct{ Runs map[string]int }
	if json.Unmarshal(text, &status) != nil || status.Runs["interrupted"]+status.Runs["waiting"] != count {
		return 0, fmt.Errorf("%d runs were parked, and the status is %s", count, text)
	}
	return resident, s.stop()
}

func capList(b *bench) error {
	s, err := b.serve("server")
	if err != nil {
		return err
	}
	results, err := alternate(5*b.rounds, func() (float64, error) {
		cmd, err := b.wf(filepath.Join(b.dir, "client"), "cap", "list", "--url", s.url)
		if err != nil {
			return 0, err
		}
		began := time.Now()
		out, err := cmd.Output()
		took := time.Since(began)
		var list reply
		if err == nil && (json.Unmarshal(out, &list) != nil || len(list.Items) == 0) {
			err = fmt.Errorf("wf cap list printed %s", out)
		}
		return milliseconds(took), err
	})
	if err == nil {
		b.report.figure("`wf cap list` against a server", " ms", results[0], under(30))
	}
	return err
}
