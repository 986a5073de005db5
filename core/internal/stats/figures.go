package stats

import (
	"slices"
	"time"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// Figures sums up some runs. Its keys appear in replies.
type Figures struct {
	Completed  int `json:"completed"`
	Failed     int `json:"failed"`
	Cancelled  int `json:"cancelled"`
	Unfinished int `json:"unfinished"`
	// MedianMS and P95MS are durations of the completed runs, from start to end. They are nil without one.
	MedianMS *float64 `json:"median_ms,omitzero"`
	P95MS    *float64 `json:"p95_ms,omitzero"`
	journal.Usage
}

// counter collects the Figures of the runs that are added to it.
type counter struct {
	sums      Figures
	durations []time.Duration
}

func (c *counter) add(run record.Digest, usage journal.Usage) {
	c.sums.Usage = c.sums.Plus(usage)
	switch run.Status {
	case record.Completed:
		c.sums.Completed++
		c.durations = append(c.durations, run.UpdatedAt.Sub(run.StartedAt))
	case record.Failed:
		c.sums.Failed++
	case record.Cancelled:
		c.sums.Cancelled++
	default:
		c.sums.Unfinished++
	}
}

func (c *counter) figures() Figures {
	figures := c.sums
	if len(c.durations) > 0 {
		slices.Sort(c.durations)
		figures.MedianMS = new(percentile(c.durations, 50))
		figures.P95MS = new(percentile(c.durations, 95))
	}
	return figures
}

// percentile returns, in milliseconds, the least duration that so many percent don't exceed.
func percentile(sorted []time.Duration, percent int) float64 {
	rank := (len(sorted)*percent + 99) / 100
	return reply.Milliseconds(sorted[rank-1])
}
