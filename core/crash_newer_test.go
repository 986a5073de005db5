package core_test

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// unknownFeature sorts after every feature that a run of today needs.
const unknownFeature = "step.teleport"

// newerJournal stores each run as a wf would that has one more feature.
type newerJournal struct{ record.Journal }

func (j newerJournal) Commit(ctx context.Context, c record.Commit) error {
	if c.Create != nil {
		c.Create = new(*c.Create)
		c.Create.Needs = append(slices.Clone(c.Create.Needs), unknownFeature)
		c.Entries[0].Data = bytes.Replace(c.Entries[0].Data, []byte(`"needs":[`), []byte(`"needs":["`+unknownFeature+`",`), 1)
	}
	if c.State != nil {
		c.State = new(*c.State)
		c.State.Needs = append(slices.Clone(c.State.Needs), unknownFeature)
	}
	return j.Journal.Commit(ctx, c)
}

// storedRun is all that the store has of a run, but for who owns it and when it is next looked at.
type storedRun struct {
	Status  record.Status
	Detail  string
	Needs   []string
	Entries []string
}

func readStoredRun(t testing.TB, s record.Store, id string) storedRun {
	t.Helper()
	row, err := s.Runs.Get(context.Background(), id)
	stored := storedRun{Status: row.Status, Detail: string(row.Detail), Needs: row.Needs}
	if err == nil {
		err = s.Journal.Read(context.Background(), id, 0, func(entry record.Entry) bool {
			stored.Entries = append(stored.Entries, string(entry.Data))
			return true
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

func TestARunThatNeedsANewerWfIsLeftAsItIs(t *testing.T) {
	r := crashSetUp(t, crashLocal, crashSlots(1))
	var ports record.Store
	r.through(func(s *record.Store) {
		s.Journal = newerJournal{s.Journal}
		ports = *s
	})
	const then = `, {"id": "never", "use": "s.send"}`
	runs := map[string]string{
		"ended":    r.begin(r.deploy("quick", `{"id": "a", "value": 1}`)),
		"asking":   r.begin(r.deploy("ask", `{"id": "a", "interrupt": {}}`+then)),
		"due":      r.begin(r.deploy("late", `{"id": "a", "interrupt": {"timeout": "200ms"}, "next": {"timeout": "never"}}`+then)),
		"orphaned": r.begin(r.deploy("busy", `{"id": "busy", "use": "s.peek"}`+then)),
	}
	r.next()
	runs["queued"] = r.begin("busy.default")
	before := map[string]storedRun{}
	for name, id := range runs {
		before[name] = readStoredRun(t, ports, id)
	}
	r.crash()

	r.options.Background = true
	r.options.Retention = time.Millisecond
	r.start(func(s *record.Store) { ports = *s })
	// This run is parked, so the scheduler must find it behind the others, well after they are all due.
	own := r.begin(r.deploy("own", `{"id": "nap", "sleep": "700ms"}, {"id": "own", "use": "s.send"}`))
	r.eventually("a run of today to end and be deleted", func() bool {
		_, err := r.try("run.inspect", object{"id": own})
		return err != nil && err.Code == diag.NotFound
	})
	for name, id := range runs {
		for _, operation := range strings.Fields("run.inspect run.trace run.resume run.cancel run.rerun run.delete") {
			r.refused(operation, object{"id": id}, diag.NeedsNewerWf, id, unknownFeature)
		}
		r.refused("run.trace", object{"id": id, "from": 1}, diag.NeedsNewerWf)
		r.refused("run.trace", object{"id": id, "tally": true}, diag.NeedsNewerWf)
		if diff := cmp.Diff(before[name], readStoredRun(t, ports, id)); diff != "" {
			t.Errorf("the %s run has changed:\n%s", name, diff)
		}
	}
	r.wantCalls("busy own")
	if listed := r.do("run.list", `{}`).at("/items").([]any); len(listed) != len(runs) {
		t.Errorf("the list is %v", listed)
	}
	r.do("status", `{}`).says("/attention/0/message", unknownFeature)
}

// A store may not know what its runs need. The journal and the artifact still say so.
func TestAJournalThatNeedsANewerWfIsNeitherFailedNorContinued(t *testing.T) {
	for name, edit := range map[string][2]string{
		"a feature":                {`"needs":[`, `"needs":["` + unknownFeature + `",`},
		"a feature with new types": {`"needs":[`, `"step":{"new":"shape"},"needs":["` + unknownFeature + `",`},
		"a format":                 {`"v":1`, `"v":2`},
	} {
		t.Run(name, func(t *testing.T) {
			r := crashSetUp(t, crashLocal)
			r.through(func(s *record.Store) {
				s.Journal = crashJournal{Journal: s.Journal, commit: func(c record.Commit) error {
					c.Entries[0].Data = bytes.Replace(c.Entries[0].Data, []byte(edit[0]), []byte(edit[1]), 1)
					return nil
				}}
			})
			id := r.begin(r.deploy("w", `{"id": "ask", "interrupt": {}}, {"id": "never", "use": "s.send"}`))
			var ports record.Store
			r.through(func(s *record.Store) { ports = *s })
			before := readStoredRun(t, ports, id)

			r.refused("run.resume", object{"id": id}, diag.NeedsNewerWf, id)
			r.refused("run.trace", object{"id": id, "tally": true}, diag.NeedsNewerWf, id)
			if diff := cmp.Diff(before, readStoredRun(t, ports, id)); diff != "" {
				t.Errorf("the run has changed:\n%s", diff)
			}
			r.wantCalls("")
		})
	}
}

func TestARunWhoseReplayComputesAnotherCallSendsNothing(t *testing.T) {
	r := crashSetUp(t)
	r.through(func(s *record.Store) {
		s.Journal = crashJournal{Journal: s.Journal, commit: func(c record.Commit) error {
			c.Entries[0].Data = bytes.Replace(c.Entries[0].Data, []byte(`{"sum":5}`), []byte(`{"sum":6}`), 1)
			return nil
		}}
	})
	deployment := r.deploy("w", `{"id": "a", "use": "s.peek", "input": "${input}"}, {"id": "never", "use": "s.send"}`)
	id := r.do("run.start", object{"deployment": deployment, "input": object{"sum": 5}, "wait_seconds": 0}).text("/id")
	r.next()
	r.crash()
	r.start()
	r.settled(id, "failed").is("/error/code", `"journal_unreadable"`).says("/error/message", "the call at a was sent with another input")
	r.wantCalls("a")
}
