package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// callers is the number of concurrent callers in the measures of throughput.
const callers = 64

// operation does one piece of work and verifies its result. n is different in every call, so
// that a reply to another call can't pass as right.
type operation func(ctx context.Context, n int) error

// lastSerial is the last n that an operation was given.
var lastSerial atomic.Int64

// apply runs a load in the child. Each caller begins its next call when its last has returned.
// The time includes the calls that were under way at the end.
func (l load) apply(ctx context.Context, do operation) (outcome, error) {
	group, ctx := errgroup.WithContext(ctx)
	// Each caller has its own list of times, so that the callers share no lock.
	times := make([]sample, l.Callers)
	var begun atomic.Int64
	start := time.Now()
	for caller := range l.Callers {
		group.Go(func() error {
			for ctx.Err() == nil {
				nth := int(begun.Add(1))
				if !l.includesCall(nth, start) {
					return nil
				}
				began := time.Now()
				if err := do(ctx, int(lastSerial.Add(1))); err != nil {
					return err
				}
				times[caller] = append(times[caller], milliseconds(time.Since(began)))
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return outcome{}, err
	}
	seconds := time.Since(start).Seconds()
	all := slices.Concat(times...)
	return outcome{Calls: len(all), Seconds: seconds, MedianMS: all.median()}, nil
}

// includesCall reports whether the nth call, counted from 1, is part of the load. The first
// always is, so that even the shortest load has a median.
func (l load) includesCall(nth int, start time.Time) bool {
	if l.Count > 0 {
		return nth <= l.Count
	}
	return nth == 1 || time.Since(start) < l.Duration
}

// atFixedRate begins calls at even intervals, whether or not the earlier ones have returned, and returns their times.
// Each counts from when the call was due, so a stall shows in all the calls that it holds up.
func atFixedRate(ctx context.Context, perSecond float64, length time.Duration, do operation) (sample, error) {
	group, ctx := errgroup.WithContext(ctx)
	interval := time.Duration(float64(time.Second) / perSecond)
	times := make(sample, 1+length/interval)
	start := time.Now()
	for i := range times {
		due := start.Add(time.Duration(i) * interval)
		time.Sleep(time.Until(due))
		// A sleep may end a millisecond late. To count that would raise the median, and so flatter the tail.
		began := due.Add(min(time.Since(due), time.Millisecond))
		group.Go(func() error {
			err := do(ctx, int(lastSerial.Add(1)))
			times[i] = milliseconds(time.Since(began))
			return err
		})
	}
	return times, group.Wait()
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// manyCallers is a round of the measures of throughput: ten-step runs from 64 callers.
func (b *bench) manyCallers() load {
	return load{Operation: "run", Callers: callers, Duration: b.round}
}

// oneCaller is a round of the measures of latency, which need less time for a steady figure.
func (b *bench) oneCaller(operation string) load {
	return load{Operation: operation, Callers: 1, Duration: b.round / 4}
}

// alternate takes a round of each side in turn, and returns the results by side. Each round
// begins with another side, so that none gains from its place. One more round comes first,
// which warms the sides up and is not counted.
func alternate[T any](rounds int, sides ...func() (T, error)) ([][]T, error) {
	results := make([][]T, len(sides))
	for round := range rounds + 1 {
		for turn := range sides {
			i := (round + turn) % len(sides)
			result, err := sides[i]()
			if err != nil {
				return nil, err
			}
			if round > 0 {
				results[i] = append(results[i], result)
			}
		}
	}
	return results, nil
}
