package driver_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"reflect"
	"testing"

	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

// watchedJournal notes whether a reader has gone back to the start.
type watchedJournal struct {
	record.Journal
	isReadFromStart bool
}

func (j *watchedJournal) Read(ctx context.Context, run string, from int, yield func(record.Entry) bool) error {
	j.isReadFromStart = j.isReadFromStart || from == 0
	return j.Journal.Read(ctx, run, from, yield)
}

// compareSnapshotWithReplay checks that a cut's snapshot and the entries after it give just what
// its whole journal gives, field by field. It reports whether the cut has a machine in a snapshot.
func (s *simulation) compareSnapshotWithReplay(cut moment) bool {
	s.t.Helper()
	ctx := s.t.Context()
	w := &world{program: s.program, moment: cut}
	journal := &watchedJournal{Journal: w}
	full := replay.Reader{Journal: w, Programs: w}
	quick := replay.Reader{Journal: journal, Programs: w, Snapshots: worldSnapshots{w}, SnapshotInterval: 1}

	wantTally, err := full.Tally(ctx, cut.row)
	s.check(err)
	tally, err := quick.Tally(ctx, cut.row)
	s.check(err)
	s.wantEqual("the tally", tally, wantTally)
	if cut.row.Status.Ended() {
		return false
	}

	replayed, wantProgress, err := full.Restore(ctx, cut.row)
	s.check(err)
	restored, progress, err := quick.Restore(ctx, cut.row)
	s.check(err)
	if cut.snapshot != nil && journal.isReadFromStart {
		s.t.Fatal("the snapshot was not used")
	}
	s.wantEqual("the position", progress.Position, wantProgress.Position)

	// The driver takes no snapshot at most cuts, so one is taken here too.
	data, err := replayed.Snapshot(math.MaxInt)
	s.check(err)
	copied, err := machine.FromSnapshot(s.program, data)
	s.check(err)

	// Taking one drops the cells that only cache a stored value, so the restored machine must do that too.
	_, err = restored.Snapshot(math.MaxInt)
	s.check(err)

	wantCalls := takeReadyCalls(replayed)
	for name, m := range map[string]*machine.Machine{"the restored machine": restored, "the copied machine": copied} {
		s.wantEqual("the calls of "+name, takeReadyCalls(m), wantCalls)
		s.wantEqual(name, m, replayed)
	}
	return cut.snapshot != nil
}

func TestASnapshotThatDoesNotFitIsIgnored(t *testing.T) {
	t.Parallel()
	spoilt := 0
	simulate(t, func(s *simulation) {
		cuts := s.uncut.cuts
		middle := len(cuts) / 2
		cut := cuts[middle]
		if cut.snapshot == nil || cut.row.Status.Ended() {
			return
		}
		flipped := bytes.Clone(cut.snapshot)
		flipped[s.random.IntN(len(flipped))] ^= 1
		unfit := map[string][]byte{"missing": nil, "damaged": flipped, "cut short": cut.snapshot[:len(cut.snapshot)/2]}
		for _, later := range cuts[middle:] {
			if !bytes.Equal(later.snapshot, cut.snapshot) {
				unfit["ahead of the journal"] = later.snapshot
				break
			}
		}
		for what, data := range unfit {
			cut.snapshot = data
			s.wantTheSame("with a snapshot that is "+what, s.run(cut))
			spoilt++
		}
	})
	if spoilt == 0 {
		t.Error("no cut had a snapshot")
	}
}

func takeReadyCalls(m *machine.Machine) (addresses []string) {
	for call := m.NextCall(); call != nil; call = m.NextCall() {
		addresses = append(addresses, call.Address)
	}
	return addresses
}

func (s *simulation) wantEqual(what string, got, want any) {
	s.t.Helper()
	c := comparison{pairs: map[pointer]uintptr{}}
	if difference := c.difference(reflect.ValueOf(got), reflect.ValueOf(want)); difference != "" {
		s.t.Fatalf("with a snapshot, %s differs from a full replay's at %s", what, difference)
	}
}

type pointer struct {
	to      reflect.Type
	address uintptr
}

// comparison is like reflect.DeepEqual. But it says where two graphs differ, takes a nil
// slice for an empty one, and finds an object that one graph has once and the other twice.
type comparison struct {
	// pairs has, for each pointer of the wanted graph, the other's.
	pairs map[pointer]uintptr
}

// difference returns the path of the first difference, or "".
func (c comparison) difference(got, want reflect.Value) string {
	if !got.IsValid() || !want.IsValid() || got.Type() != want.Type() {
		return unless(got.IsValid() == want.IsValid() && !got.IsValid(), ": one is missing, or of another type")
	}
	switch want.Kind() {
	case reflect.Pointer:
		id := pointer{want.Type(), want.Pointer()}
		if paired, isSeen := c.pairs[id]; isSeen || got.Pointer() == want.Pointer() {
			return unless(!isSeen || paired == got.Pointer(), ": it is no longer shared")
		}
		c.pairs[id] = got.Pointer()
		return c.difference(got.Elem(), want.Elem())
	case reflect.Interface:
		return c.difference(got.Elem(), want.Elem())
	case reflect.Struct, reflect.Slice, reflect.Map:
		return c.differenceInside(got, want)
	}
	return unless(got.Equal(want), fmt.Sprintf(": %v, not %v", got, want))
}

func (c comparison) differenceInside(got, want reflect.Value) string {
	if want.Kind() == reflect.Struct {
		for i := range want.NumField() {
			field := want.Type().Field(i)
			if isRebuilt := field.Tag.Get("snapshot") == "-"; isRebuilt {
				continue
			}
			if inside := c.difference(got.Field(i), want.Field(i)); inside != "" {
				return "." + field.Name + inside
			}
		}
		return ""
	}
	if got.Len() != want.Len() {
		return fmt.Sprintf(": %d items, not %d", got.Len(), want.Len())
	}
	if want.Type().Elem().Kind() == reflect.Uint8 && want.Kind() == reflect.Slice {
		return unless(bytes.Equal(got.Bytes(), want.Bytes()), fmt.Sprintf(": %s, not %s", got.Bytes(), want.Bytes()))
	}
	for key, item := range want.Seq2() {
		var other reflect.Value
		if want.Kind() == reflect.Map {
			other = got.MapIndex(key)
		} else {
			other = got.Index(int(key.Int()))
		}
		if inside := c.difference(other, item); inside != "" {
			return fmt.Sprintf("[%v]%s", key, inside)
		}
	}
	return ""
}

func unless(holds bool, problem string) string {
	if holds {
		return ""
	}
	return problem
}
