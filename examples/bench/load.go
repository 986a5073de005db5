package main

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// operation does one piece of work and verifies its result. n differs from call to call.
type operation func(ctx context.Context, n int) error

// load asks for an operation to be repeated: Count times in all, or else for Duration.
type load struct {
	Operation string
	Callers   int
	Count     int
	Duration  time.Duration
}

// outcome is what a load came to.
type outcome struct {
	Calls           int
	Seconds         float64
	MedianMS, CPUMS float64
	// Goroutines is the count just after the load.
	Goroutines int
}

func (o outcome) rate() float64    { return float64(o.Calls) / o.Seconds }
func (o outcome) latency() float64 { return o.MedianMS }
func (o outcome) cpu() float64     { return o.CPUMS / float64(o.Calls) }

var serial atomic.Int64

// apply lets each caller begin its next call when its last has returned. The
// time includes the calls that were under way at the end.
func (l load) apply(ctx context.Context, do operation) (outcome, error) {
	group, ctx := errgroup.WithContext(ctx)
	times := make([]sample, l.Callers)
	var begun atomic.Int64
	start := time.Now()
	more := func() bool {
		n := begun.Add(1)
		return n <= int64(max(l.Count, 1)) || l.Count == 0 && time.Since(start) < l.Duration
	}
	for caller := range l.Callers {
		group.Go(func() error {
			for ctx.Err() == nil && more() {
				began := time.Now()
				if err := do(ctx, int(serial.Add(1))); err != nil {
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
	var all sample
	for _, own := range times {
		all = append(all, own...)
	}
	return outcome{Calls: len(all), Seconds: seconds, MedianMS: all.median()}, nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// alternate takes a round of each side in turn, beginning with another side each
// time, after one round that is not counted. It returns the results by side.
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
