package driver_test

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// simulation is one generated workflow, and how it ends when nothing goes wrong.
type simulation struct {
	t       *testing.T
	random  *rand.Rand
	program *check.Program
	texts   []string
	racy    bool
	uncut   *world
	// cancelAfter, unless it is zero, is how long each engine works before its run is cancelled with undo.
	cancelAfter time.Duration
}

// simulate runs a test on each generated workflow, on a clock that costs no time.
// WF_SIMULATION_SEEDS says how many there are.
func simulate(t *testing.T, test func(s *simulation)) { simulateWorkflow(t, "", test) }

// simulateWorkflow is simulate for one given workflow, unless that is "". The seeds then change only the timing.
func simulateWorkflow(t *testing.T, text string, test func(s *simulation)) {
	seeds, err := strconv.Atoi(cmp.Or(os.Getenv("WF_SIMULATION_SEEDS"), "25"))
	if err != nil {
		t.Fatalf("WF_SIMULATION_SEEDS: %v", err)
	}
	for seed := range seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := &simulation{t: t, random: rand.New(rand.NewPCG(uint64(seed), 0))}
				defer func() {
					if t.Failed() {
						t.Log(s.texts)
					}
				}()
				if text != "" {
					s.texts = []string{text}
				}
				s.generate(rand.New(rand.NewPCG(uint64(seed), 1)))
				s.uncut = s.run(moment{})
				test(s)
			})
		})
	}
}

// generate makes a workflow with two subworkflows, unless there is one. The work of cutting it grows
// with the square of its size, so a large one is thrown away.
func (s *simulation) generate(random *rand.Rand) {
	const maxSize = 40
	for s.texts == nil {
		g := &generator{Rand: random}
		for depth := range 3 {
			s.texts = append(s.texts, g.workflow(fmt.Sprint("child", depth), depth))
		}
		if s.racy = g.racy; g.sizes[2] > maxSize {
			s.texts = nil
		}
	}
	catalog := simCatalog{}
	for _, text := range s.texts {
		document, err := value.Decode([]byte(text))
		s.check(err)
		parsed, problems := workflow.Parse(document, 10_000)
		if s.program, problems = check.Check(parsed, problems, catalog); diag.HasErrors(problems) {
			s.t.Fatalf("%+v", problems)
		}
		catalog[s.program.Name] = s.program
	}
}

// run takes a run to its end with a new engine: from a moment, or from its start.
// Half the engines are servers, and half advance the run for the one who waits. Half meet limits at their source.
func (s *simulation) run(from moment) *world {
	w := &world{program: s.program, random: rand.New(rand.NewPCG(s.random.Uint64(), 0))}
	if w.moment = (moment{effects: map[string]string{}, refused: map[string]bool{}}); from.row.ID != "" {
		w.moment, w.orphaned, w.skew = from.clone(from.at), from.row.Owned, time.Until(from.at)+time.Duration(s.random.IntN(100))*time.Millisecond
	}
	w.events = w.events.clone()
	w.arrivals = map[string]int{}
	var sender sync.WaitGroup
	defer sender.Wait()
	sending, stopSending := context.WithCancel(s.t.Context())
	defer stopSending()
	sender.Go(func() { w.letEventsArriveSlowly(sending) })
	w.limits = driver.SourceLimits{OutageWait: time.Hour}
	if s.random.IntN(2) == 0 {
		w.limits.MaxConcurrent, w.limits.Spacing = 2+s.random.IntN(2), time.Duration(s.random.IntN(3))*5*time.Millisecond
	}
	e := driver.New(driver.Config{
		Store:            record.Store{Journal: w, Owners: w, Runs: w, Requests: w, Snapshots: worldSnapshots{w}, Events: worldEvents{w: w}},
		SnapshotInterval: 1 + s.random.IntN(3),
		Programs:         w, Sources: w, Clock: w.now, Serve: s.random.IntN(2) == 0,
		Limits: driver.Limits{Run: journal.Limits{ValueBytes: 1 << 24, Depth: 200, Steps: 10_000, Cost: 1 << 24}, RunBytes: 1 << 30, ActiveRuns: 10},
		Logger: slog.New(slog.DiscardHandler),
		Tracer: w,
	})
	defer s.wantOneTreeOfSpans(w)
	defer func() { s.check(e.Close(s.t.Context())) }()
	row, err := from.row, error(nil)
	if row.ID == "" {
		row, err = e.Start(s.t.Context(), record.Run{}, s.program, journal.Start{Input: []byte("{}")}, 0)
	}
	if s.cancelAfter > 0 {
		s.cancelWithUndo(e, w)
	}
	for began := time.Now(); err == nil && !row.Status.Ended(); {
		if time.Since(began) > 30*time.Minute {
			s.t.Fatalf("the run is stuck: %s %s", row.Status, row.Detail)
		}
		if row, err = e.Wait(s.t.Context(), row.ID, 200*time.Millisecond); !s.answer(e, w, row) && row.Status == record.Interrupted {
			<-time.After(100 * time.Millisecond)
		}
	}
	s.check(err)
	isAsAsked := row.Status == record.Completed || row.Status == record.Cancelled && s.cancelAfter > 0
	if !isAsAsked || w.faults != nil {
		s.t.Fatalf("the run is %s, with the faults %v: %s", row.Status, w.faults, row.Detail)
	}
	return w
}

// answer resumes the open interrupts in a random order, and tells the truth about calls in doubt.
func (s *simulation) answer(e *driver.Driver, w *world, row record.Run) (answered bool) {
	detail, err := replay.DetailOf(row)
	s.check(err)
	for _, i := range s.random.Perm(len(detail.Interrupts)) {
		open := detail.Interrupts[i]
		event := journal.Event{Kind: journal.Resumed, Step: open.ID, Outcome: open.Outcomes[0], Output: open.Request}
		if open.Message == "ignore" {
			continue
		}
		<-w.delay()
		w.mu.Lock()
		if output := w.effects[open.Step]; output != "" {
			event.Outcome, event.Output = "done", []byte(output)
		}
		w.mu.Unlock()
		// It is refused if a sibling's failure has closed the interrupt since.
		answered = e.Request(s.t.Context(), row, event) == nil || answered
	}
	return answered
}

func (s *simulation) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *simulation) outputOf(w *world) string {
	detail, err := replay.DetailOf(w.row)
	s.check(err)
	return string(detail.Output)
}

func (s *simulation) wantTheSame(what string, w *world) {
	s.t.Helper()
	switch want := s.uncut; {
	case s.outputOf(w) != s.outputOf(want):
		s.t.Fatalf("%s, the output is\n%s\nand not\n%s", what, w.row.Detail, want.row.Detail)
	case string(w.state) != string(want.state):
		s.t.Fatalf("%s, the persisted state is\n%s\nand not\n%s", what, w.state, want.state)
	case !s.racy && !maps.Equal(w.effects, want.effects):
		s.t.Fatalf("%s, the effects are\n%v\nand not\n%v", what, w.effects, want.effects)
	}
}

// A crash just after a commit finds its calls unsent, and one just before the next finds them sent.
func TestARunCutAtAnyCommitEndsTheSame(t *testing.T) {
	t.Parallel()
	recoveries, waiting, fromSnapshots, inAgents := 0, 0, 0, 0
	simulate(t, func(s *simulation) {
		for i, cut := range s.uncut.cuts {
			if strings.Contains(string(cut.row.Detail), `"kind":"source"`) {
				waiting++
			}
			if strings.Contains(string(cut.row.Detail), ".turn[") {
				inAgents++
			}
			if s.compareSnapshotWithReplay(cut) {
				fromSnapshots++
			}
			recovered := s.run(cut)
			s.wantTheSame(fmt.Sprintf("after cut %d", i), recovered)
			if recoveries++; len(recovered.cuts) > 0 && s.random.IntN(4) == 0 {
				again := recovered.cuts[s.random.IntN(min(len(recovered.cuts), 6))]
				s.compareSnapshotWithReplay(recovered.cuts[s.random.IntN(len(recovered.cuts))])
				s.wantTheSame(fmt.Sprintf("after cut %d and a cut of its recovery", i), s.run(again))
				recoveries++
			}
		}
	})
	t.Logf("%d recoveries, %d of them of a run that waited for its source", recoveries, waiting)
	t.Logf("%d cuts were restored from a snapshot, and compared with a full replay", fromSnapshots)
	if fromSnapshots == 0 {
		t.Error("no run was restored from a snapshot")
	}
	if inAgents == 0 {
		t.Error("no run was cut while an agent waited for a person")
	}
	if waiting == 0 {
		t.Error("no run was cut while it waited for its source")
	}
}

// The test above compares the children of each recovery with those of the uncut run.
func TestSomeSimulatedRunsStartOthers(t *testing.T) {
	t.Parallel()
	children := 0
	simulate(t, func(s *simulation) {
		for effect := range s.uncut.effects {
			if strings.HasPrefix(effect, "child of ") {
				children++
			}
		}
	})
	if children == 0 {
		t.Error("no run started another")
	}
}

func TestTimingChangesNeitherOutputNorState(t *testing.T) {
	t.Parallel()
	simulate(t, func(s *simulation) {
		for range 10 {
			s.wantTheSame("with other timing", s.run(moment{}))
		}
	})
}
