package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// Runs start at even times, whether or not the earlier ones have ended.
	healthyInterval  = 20 * time.Millisecond
	troubledInterval = 100 * time.Millisecond
	// A day, of either kind, lasts so many -round.
	roundsPerDay = 5
	// maxTroubleSlowdown is the target for the healthy runs' 99th percentile.
	maxTroubleSlowdown = 3
)

// day is what one round has shown of the healthy runs.
type day struct {
	mu sync.Mutex
	// times has the milliseconds of each run that met no restart.
	times     sample
	completed int
	eaters    int
	peakMB    float64
}

func (d *day) p99() float64 { return d.times.quantile(0.99) }
func (d *day) p50() float64 { return d.times.median() }

// trouble times healthy runs on a quiet server, and on one that has a bad day. It fails unless they all complete.
func trouble(b *bench) error {
	flapping, err := b.startFlappingAPI(b.round)
	if err != nil {
		return err
	}
	config := fmt.Sprintf(troubleConfig, b.startAPI(answerPing), b.startAPI(neverAnswer), flapping)
	quiet, err := b.newSite("quiet", config)
	if err != nil {
		return err
	}
	troubled, err := b.newSite("troubled", config)
	if err != nil {
		return err
	}
	var quietDays, badDays []*day
	for range b.rounds {
		quietDay, err := quiet.liveThrough()
		if err != nil {
			return err
		}
		badDay, err := troubled.liveThrough(startHanging, startFlapping, eatMemory, killHalfway)
		if err != nil {
			return err
		}
		quietDays = append(quietDays, quietDay)
		badDays = append(badDays, badDay)
	}
	b.reportTrouble(quietDays, badDays)
	return nil
}

func (b *bench) reportTrouble(quiet, bad []*day) {
	b.report.ratio("healthy runs on a bad day, 99th percentile", " ms", sampleOf(bad, (*day).p99),
		"on a quiet server", sampleOf(quiet, (*day).p99), atMost(maxTroubleSlowdown))
	var total day
	for _, d := range bad {
		total.completed += d.completed
		total.eaters += d.eaters
		total.peakMB = max(total.peakMB, d.peakMB)
	}
	b.report.section(fmt.Sprintf(
		"On the bad days all %s healthy runs completed, with a median of %s against %s. "+
			"%d runs that ate memory failed with too_large, and the server's memory rose to %s MB.",
		formatCount(total.completed), sampleOf(bad, (*day).p50).format(" ms"), sampleOf(quiet, (*day).p50).format(" ms"),
		total.eaters, formatFigure(total.peakMB)))
}

// activity goes on until ctx ends, and then finishes what it has begun.
type activity func(ctx context.Context, s *site, d *day) error

// liveThrough starts the site's server, holds the healthy load and the troubles on it for a day, and stops it in order.
func (s *site) liveThrough(troubles ...activity) (*day, error) {
	if err := s.start(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.bench.ctx, roundsPerDay*s.bench.round)
	defer cancel()
	d := &day{}
	var activities errgroup.Group
	for _, act := range append(troubles, runHealthy) {
		activities.Go(func() error { return act(ctx, s, d) })
	}
	if err := activities.Wait(); err != nil {
		return nil, err
	}
	last := s.current.Load()
	d.peakMB = procMegabytes(fmt.Sprintf("/proc/%d/status", last.pid), "VmHWM")
	return d, last.stop()
}

// every calls do on a goroutine of its own, at each interval. It returns once they have all ended.
func every(ctx context.Context, interval time.Duration, do func() error) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var all errgroup.Group
	for {
		all.Go(do)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return all.Wait()
		}
	}
}

func runHealthy(ctx context.Context, s *site, d *day) error {
	return every(ctx, healthyInterval, func() error {
		began := time.Now()
		first := s.current.Load()
		reply, err := s.run("healthy", true)
		took := time.Since(began)
		if err != nil {
			return err
		}
		if reply.Status != "completed" {
			return fmt.Errorf("a healthy run failed with %s", reply.Error.Code)
		}
		// A restart lasts from the kill until the new server has had half a -round to adopt the old runs.
		metRestart := s.current.Load() != first || began.Sub(first.readyAt) < s.bench.round/2
		d.mu.Lock()
		defer d.mu.Unlock()
		d.completed++
		if !metRestart {
			d.times = append(d.times, milliseconds(took))
		}
		return nil
	})
}

func startHanging(ctx context.Context, s *site, _ *day) error {
	return s.keepStarting(ctx, "hanging")
}

func startFlapping(ctx context.Context, s *site, _ *day) error {
	return s.keepStarting(ctx, "flapping")
}

func (s *site) keepStarting(ctx context.Context, workflow string) error {
	return every(ctx, troubledInterval, func() error {
		_, err := s.run(workflow, false)
		return err
	})
}

// eatMemory always has one eater under way.
func eatMemory(ctx context.Context, s *site, d *day) error {
	for ctx.Err() == nil {
		reply, err := s.run("eater", true)
		if err != nil {
			return err
		}
		if reply.Error.Code != "too_large" {
			return fmt.Errorf("a run that eats memory ended as %+v", reply)
		}
		d.eaters++
	}
	return nil
}

func killHalfway(ctx context.Context, s *site, _ *day) error {
	pause(ctx, roundsPerDay*s.bench.round/2)
	s.current.Load().kill()
	return s.start()
}
