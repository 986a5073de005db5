package main

import (
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	soakPeriods = 20
	soakLooks   = 20
	// flat is how far the last quarter may lie above the second. The first is for warming up.
	flat = 1.1
)

// soak holds one unbroken load on a server that also deletes old runs.
func soak(b *bench) error {
	client, err := b.startRPC(spec{Retention: max(b.soak/10, 30*time.Second).String()})
	if err != nil {
		return err
	}
	var total outcome
	done := make(chan error, 1)
	go func() {
		var err error
		total, err = client.apply(load{Operation: "mixed", Callers: callers, Duration: b.soak})
		done <- err
	}()
	looks, lookErr := b.watch(client.server, done)
	if lookErr != nil {
		return lookErr
	}
	b.reportSoak(looks, total)
	return nil
}

// gauges are what is watched. Memory and goroutines are judged by their medians;
// the files, which grow and are cut, by their peaks.
var gauges = []struct {
	name, unit string
	quantile   float64
}{{"resident memory", " MB", 0.5}, {"goroutines", "", 0.5}, {"WAL size", " MB", 1}, {"database size", " MB", 1}}

// watch returns each gauge's readings once the load is done.
func (b *bench) watch(server *worker, done chan error) ([]sample, error) {
	looks, began := make([]sample, len(gauges)), time.Now()
	for i := range soakPeriods * soakLooks {
		select {
		case err := <-done:
			if err != nil {
				return nil, err
			}
			done <- nil
		case <-time.After(time.Until(began.Add(b.soak / (soakPeriods * soakLooks) * time.Duration(i)))):
		}
		now, err := server.apply(load{})
		if err != nil {
			return nil, err
		}
		file := storeFile(server.Dir)
		for g, reading := range []float64{residentMegabytes(server.greeting.PID), float64(now.Goroutines), fileMegabytes(file + "-wal"), fileMegabytes(file)} {
			looks[g] = append(looks[g], reading)
		}
	}
	return looks, <-done
}

func fileMegabytes(path string) float64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return float64(info.Size()) / megabyte
}

func (b *bench) reportSoak(looks []sample, total outcome) {
	rows := make([][]string, soakPeriods+1)
	for period := range rows {
		rows[period] = []string{(b.soak / soakPeriods * time.Duration(period)).String()}
	}
	rows[0][0] = "Until"
	for g, gauge := range gauges {
		rows[0] = append(rows[0], gauge.name)
		var periods sample
		for period := range slices.Chunk(looks[g], soakLooks) {
			periods = append(periods, period.quantile(gauge.quantile))
			rows[len(periods)] = append(rows[len(periods)], digits(periods[len(periods)-1])+gauge.unit)
		}
		if quarter := soakPeriods / 4; gauge.name != "database size" {
			b.report.ratio(fmt.Sprintf("mixed load for %v: %s in the last quarter", b.soak, gauge.name), gauge.unit,
				periods[3*quarter:], "in the second", periods[quarter:2*quarter], atMost(flat))
		}
	}
	b.report.section(fmt.Sprintf("The mixed load was %s runs from 64 callers over `/rpc`: Go and MCP calls, failures, sleeps, resumes, cancels, "+
		"lists and traces, while old runs were deleted. Memory and goroutines are each period's median, sizes its peak.", grouped(total.Calls)), rows...)
}
