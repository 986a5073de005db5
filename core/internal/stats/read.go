package stats

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
)

// These bound the work of one Read, in digests.
const (
	maxCost  = 10_000
	pageRuns = 500
	// A run whose whole row is read costs rowCost more, and one more for each bytesPerCost of its detail.
	rowCost      = 4
	bytesPerCost = 4 << 10
)

// Period is a stretch of time in intervals. The first begins at Since, and the last may be shorter than Every.
type Period struct {
	Since, Until time.Time
	Every        time.Duration
}

// Intervals counts the period's intervals.
func (p Period) Intervals() int { return p.indexOf(p.Until) + 1 }

// indexOf returns the interval that a time is in, or the nearest one.
func (p Period) indexOf(at time.Time) int {
	offset := min(at.Sub(p.Since), p.Until.Sub(p.Since)-1)
	return int(max(offset, 0) / p.Every)
}

// Interval has the figures of the runs that started in it.
type Interval struct {
	Since time.Time
	Figures
}

// Report has the figures of a period.
type Report struct {
	Total Figures
	// Intervals come oldest first. Those that lie wholly before StoppedAt are left out.
	Intervals []Interval
	// StoppedAt is the start of the oldest run that was counted, if older ones in the period were not. Else it is zero.
	StoppedAt time.Time
}

// Reader makes reports. Its store must have record.Digests.
type Reader struct {
	Store   record.Store
	Library *contracts.Library
}

// Read sums up the runs of a deployment that started in a period, which must not be empty.
func (r Reader) Read(ctx context.Context, deployment string, period Period) (Report, error) {
	s := scan{Reader: r, period: period, intervals: make([]counter, period.Intervals()), hasModel: map[record.ArtifactRef]bool{}}
	lowestID := driver.FirstIDAt(period.Since)
	page := record.Page{After: driver.FirstIDAt(period.Until), Limit: pageRuns}
	for {
		runs, err := r.Store.Digests.List(ctx, deployment, page)
		if err != nil {
			return Report{}, err
		}
		for _, run := range runs {
			if run.ID < lowestID {
				return s.report(time.Time{}), nil
			}
			if s.cost >= maxCost {
				return s.report(s.oldest), nil
			}
			if err := s.add(ctx, run); err != nil {
				return Report{}, err
			}
			page.After = run.ID
		}
		if len(runs) < page.Limit {
			return s.report(time.Time{}), nil
		}
	}
}

// scan is one Read under way.
type scan struct {
	Reader
	period    Period
	total     counter
	intervals []counter
	// oldest is the start of the run that was added last.
	oldest time.Time
	cost   int
	// hasModel caches mayCallModel.
	hasModel map[record.ArtifactRef]bool
}

func (s *scan) add(ctx context.Context, run record.Digest) error {
	s.cost++
	detail := run.Detail
	if len(detail) < run.DetailBytes && s.mayCallModel(ctx, run.Artifact) {
		s.cost += rowCost + run.DetailBytes/bytesPerCost
		row, err := s.Store.Runs.Get(ctx, run.ID)
		if err != nil && !errors.Is(err, record.ErrNotFound) {
			return err
		}
		detail = row.Detail
	}
	usage := usageIn(detail)
	s.total.add(run, usage)
	s.intervals[s.period.indexOf(run.StartedAt)].add(run, usage)
	s.oldest = run.StartedAt
	return nil
}

// mayCallModel is true also for a workflow that can't be read, such as a deleted one.
func (s *scan) mayCallModel(ctx context.Context, ref record.ArtifactRef) bool {
	may, isKnown := s.hasModel[ref]
	if !isKnown {
		artifact, err := s.Library.Artifact(ctx, ref)
		may = err != nil || callsModel(artifact.Program, map[*check.Program]bool{})
		s.hasModel[ref] = may
	}
	return may
}

// callsModel looks at a program and its subworkflows, except those that it has visited.
func callsModel(program *check.Program, visited map[*check.Program]bool) bool {
	visited[program] = true
	for _, contract := range program.Contracts {
		if contract.ReportsUsage() {
			return true
		}
	}
	for _, child := range program.Children {
		if !visited[child] && callsModel(child, visited) {
			return true
		}
	}
	return false
}

// usageIn reads only the usage of an encoded machine.Detail. A damaged one has none, so that it hides no other run.
func usageIn(detail []byte) journal.Usage {
	var decoded struct {
		Usage journal.Usage `json:"usage"`
	}
	if !bytes.Contains(detail, []byte(`"usage"`)) || json.Unmarshal(detail, &decoded) != nil {
		return journal.Usage{}
	}
	return decoded.Usage
}

func (s *scan) report(stoppedAt time.Time) Report {
	report := Report{Total: s.total.figures(), StoppedAt: stoppedAt}
	for i := s.period.indexOf(stoppedAt); i < len(s.intervals); i++ {
		since := s.period.Since.Add(time.Duration(i) * s.period.Every)
		report.Intervals = append(report.Intervals, Interval{Since: since, Figures: s.intervals[i].figures()})
	}
	return report
}
