package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/wf/wf/core/record"
)

func (e *Engine) newMachine(ctx context.Context, run record.Run) (*Machine, error) {
	program, err := e.host.Program(ctx, run.Artifact)
	if err != nil {
		return nil, err
	}
	return NewMachine(program, run.ID, bindingMap(run.Bindings)), nil
}

// read gives each entry of a journal to visit, until that returns false or an error.
func (e *Engine) read(ctx context.Context, id string, visit func(record.Entry, *Entry) (bool, error)) error {
	var failed error
	seq := 0
	err := e.store.Journal.Read(ctx, id, 0, func(stored record.Entry) bool {
		var entry *Entry
		if entry, failed = decodeEntry(stored.Data); failed == nil && stored.Seq != seq {
			failed = fmt.Errorf("%w: entry %d is missing", errUnreadable, seq)
		}
		more := false
		if seq++; failed == nil {
			more, failed = visit(stored, entry)
		}
		return more && failed == nil
	})
	if err == nil && seq == 0 {
		return fmt.Errorf("the journal of %s: %w", id, record.ErrNotFound)
	}
	return errors.Join(err, failed)
}

// load brings a claimed run's machine to where its journal ends, and settles the calls that were out.
func (r *run) load() error {
	if !r.e.parked.take(r) {
		if err := r.replayPatiently(); err != nil {
			return err
		}
	}
	r.asked = r.machine.asked
	for _, event := range r.machine.Orphans(r.e.now()) {
		if r.machine.calls[event.Step] != nil {
			if err := r.apply(event); err != nil {
				return err
			}
		}
	}
	return nil
}

// replayPatiently waits for a store that is unavailable. Any other fault is for good.
func (r *run) replayPatiently() error {
	var pause backoff
	for {
		switch err := r.replay(); {
		case err == nil || r.e.ctx.Err() != nil || errors.Is(err, errUnreadable):
			return err
		case !errors.Is(err, record.ErrUnavailable):
			return fmt.Errorf("%w: %w", errUnreadable, err)
		case !pause.wait(r, "reading the journal", err, r.e.draining):
			return err
		}
	}
}

func (r *run) replay() (err error) {
	if r.machine, err = r.e.newMachine(r.e.ctx, r.row); err != nil {
		return err
	}
	r.seq, r.bytes = 0, 0
	return r.e.read(r.e.ctx, r.row.ID, func(stored record.Entry, entry *Entry) (bool, error) {
		r.seq, r.bytes, r.row.TraceCount = r.seq+1, r.bytes+len(stored.Data), stored.Traced
		return true, r.machine.Replay(entry)
	})
}

// parkedMachines keeps the machines of a few parked runs with long journals. A
// loop that sleeps in each pass would otherwise replay all its passes each time.
type parkedMachines struct {
	mu   sync.Mutex
	list []parkedMachine
}

type parkedMachine struct {
	machine    *Machine
	epoch      int64
	seq, bytes int
}

const (
	minParkedEntries = 64
	maxParked        = 32
	maxParkedBytes   = 64 << 20
)

func (p *parkedMachines) put(r *run) {
	if r.seq < minParkedEntries || r.row.Status == record.Queued {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	r.machine.abandoned = nil
	// An older one is there if the run was claimed again before that was put.
	p.list = slices.DeleteFunc(p.list, func(kept parkedMachine) bool { return kept.machine.id == r.row.ID })
	p.list = append(p.list, parkedMachine{r.machine, r.row.Epoch, r.seq, r.bytes})
	total := 0
	for i, kept := range slices.Backward(p.list) {
		if total += kept.bytes; total > maxParkedBytes || len(p.list)-i > maxParked {
			p.list = slices.Delete(p.list, 0, i+1)
			break
		}
	}
}

// take gives the run its machine back, if nobody has owned the run in between.
func (p *parkedMachines) take(r *run) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.list, func(kept parkedMachine) bool { return kept.machine.id == r.row.ID })
	if i < 0 {
		return false
	}
	kept := p.list[i]
	if p.list = slices.Delete(p.list, i, i+1); kept.epoch+1 != r.row.Epoch {
		return false
	}
	r.machine, r.seq, r.bytes = kept.machine, kept.seq, kept.bytes
	return true
}
