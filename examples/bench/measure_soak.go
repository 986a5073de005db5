package main

import (
	"fmt"
	"os"
	"slices"
	"time"
)

const (
	// The soak is cut into periods, each of which is a row of its table.
	soakPeriods       = 20
	readingsPerPeriod = 20
	// maxSoakGrowth is how far the last quarter may lie above the second. The first is for warming up.
	maxSoakGrowth = 1.1
)

// reading is the server's state at one moment.
type reading struct {
	residentMB float64
	goroutines float64
	walMB      float64
	databaseMB float64
}

// gauge is one column of the soak's table.
type gauge struct {
	name string
	unit string
	of   func(reading) float64
	// quantile picks a period's figure from its readings.
	quantile float64
	// mustStayFlat gives the gauge a row in the table of targets.
	mustStayFlat bool
}

// Memory and goroutines are judged by their medians. Files grow and are cut, so they are judged by their peaks.
const (
	byMedian = 0.5
	byPeak   = 1
)

var gauges = []gauge{
	{
		name:         "resident memory",
		unit:         " MB",
		of:           func(r reading) float64 { return r.residentMB },
		quantile:     byMedian,
		mustStayFlat: true,
	},
	{
		name:         "goroutines",
		of:           func(r reading) float64 { return r.goroutines },
		quantile:     byMedian,
		mustStayFlat: true,
	},
	{
		name:         "WAL size",
		unit:         " MB",
		of:           func(r reading) float64 { return r.walMB },
		quantile:     byPeak,
		mustStayFlat: true,
	},
	{
		name:     "database size",
		unit:     " MB",
		of:       func(r reading) float64 { return r.databaseMB },
		quantile: byPeak,
	},
}

// backgroundLoad is a load that runs while the parent does something else.
type backgroundLoad struct {
	// done is closed when the load is over. Only then may the other fields be read.
	done    chan struct{}
	outcome outcome
	err     error
}

// soak looks for leaks. It holds one unbroken load on a server that also deletes old runs.
func soak(b *bench) error {
	retention := max(b.soak/10, 30*time.Second)
	client, err := b.startOverRPC(spec{Retention: retention.String()})
	if err != nil {
		return err
	}
	mixed := &backgroundLoad{done: make(chan struct{})}
	go func() {
		defer close(mixed.done)
		mixed.outcome, mixed.err = client.apply(load{Operation: "mixed", Callers: callers, Duration: b.soak})
	}()
	readings, err := b.watch(client.server, mixed)
	if err != nil {
		return err
	}
	<-mixed.done
	if mixed.err != nil {
		return mixed.err
	}
	b.reportSoak(readings, mixed.outcome)
	return nil
}

// watch takes readings at even times over the soak. If the load ends first, it takes the rest at
// once, so that every period has the same number.
func (b *bench) watch(server *worker, mixed *backgroundLoad) ([]reading, error) {
	const count = soakPeriods * readingsPerPeriod
	interval := b.soak / count
	began := time.Now()
	var readings []reading
	for i := range count {
		due := began.Add(interval * time.Duration(i))
		select {
		case <-mixed.done:
			if mixed.err != nil {
				return nil, mixed.err
			}
		case <-time.After(time.Until(due)):
		}
		current, err := takeReading(server)
		if err != nil {
			return nil, err
		}
		readings = append(readings, current)
	}
	return readings, nil
}

func takeReading(server *worker) (reading, error) {
	state, err := server.apply(load{})
	if err != nil {
		return reading{}, err
	}
	database := storeFile(server.spec.Dir)
	return reading{
		residentMB: residentMegabytes(server.greeting.PID),
		goroutines: float64(state.Goroutines),
		walMB:      fileMegabytes(database + "-wal"),
		databaseMB: fileMegabytes(database),
	}, nil
}

// fileMegabytes returns 0 for a file that doesn't exist, as a WAL may not.
func fileMegabytes(path string) float64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return float64(info.Size()) / megabyte
}

// byPeriod returns the gauge's figure for each period.
func (g gauge) byPeriod(readings []reading) sample {
	var figures sample
	for period := range slices.Chunk(readings, readingsPerPeriod) {
		figures = append(figures, sampleOf(period, g.of).quantile(g.quantile))
	}
	return figures
}

func (b *bench) reportSoak(readings []reading, total outcome) {
	header := []string{"Until"}
	rows := make([][]string, soakPeriods)
	for period := range rows {
		end := b.soak / soakPeriods * time.Duration(period+1)
		rows[period] = []string{end.String()}
	}
	for _, g := range gauges {
		header = append(header, g.name)
		figures := g.byPeriod(readings)
		for period, figure := range figures {
			rows[period] = append(rows[period], formatFigure(figure)+g.unit)
		}
		if g.mustStayFlat {
			const quarter = soakPeriods / 4
			second := figures[quarter : 2*quarter]
			last := figures[3*quarter:]
			name := fmt.Sprintf("mixed load for %v: %s in the last quarter", b.soak, g.name)
			b.report.ratio(name, g.unit, last, "in the second", second, atMost(maxSoakGrowth))
		}
	}
	text := fmt.Sprintf("The mixed load was %s runs from 64 callers over `/rpc`: "+
		"Go and MCP calls, failures, sleeps, resumes, cancels, lists and traces, while old runs were deleted. "+
		"Memory and goroutines are each period's median, sizes its peak.", formatCount(total.Calls))
	b.report.section(text, slices.Insert(rows, 0, header)...)
}
