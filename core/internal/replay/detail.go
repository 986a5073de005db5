package replay

import (
	"context"
	"slices"

	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

// DetailOf returns a run's output, error, interrupts and waits. They are in its row, so this reads no journal.
func DetailOf(run record.Run) (machine.Detail, error) {
	var detail machine.Detail
	if err := CheckNeeds(run.ID, run.Needs); err != nil {
		return detail, err
	}
	if len(run.Detail) > 0 {
		if err := journal.Unmarshal(run.Detail, &detail); err != nil {
			return detail, err
		}
	}
	if isBeforeFormat5 := len(run.Needs) == 0; isBeforeFormat5 && detail.WaitingFor == nil {
		detail.WaitingFor = inferWaits(run, detail)
	}
	return detail, nil
}

// BriefOf returns what a list shows of a run's detail. An older row, and a damaged one, tell only whether they ask.
func BriefOf(run record.Run) machine.Brief {
	var brief machine.Brief
	if len(run.Brief) == 0 || journal.Unmarshal(run.Brief, &brief) != nil {
		brief = machine.Brief{}
	}
	// A stored brief outlasts the last question, since an empty one isn't written.
	if run.Asking {
		brief.OpenInterrupts = max(brief.OpenInterrupts, 1)
	} else {
		brief.OpenInterrupts = 0
	}
	return brief
}

// WholeDetail is DetailOf with every open interrupt listed. If the row lists only the first, that takes a replay.
func (r Reader) WholeDetail(ctx context.Context, run record.Run) (machine.Detail, error) {
	detail, err := DetailOf(run)
	if err != nil || detail.MoreInterrupts == 0 {
		return detail, err
	}
	m, _, err := r.Restore(ctx, run)
	if err != nil {
		return detail, err
	}
	return withAllInterrupts(detail, m), nil
}

// withAllInterrupts adds those that the detail only counts. The ones that it lists stay, so that
// they still agree with the row's status if the machine has gone on since the row was read.
func withAllInterrupts(detail machine.Detail, m *machine.Machine) machine.Detail {
	if detail.MoreInterrupts == 0 {
		return detail
	}
	last := detail.Interrupts[len(detail.Interrupts)-1]
	detail.Interrupts = slices.AppendSeq(detail.Interrupts, m.InterruptsAfter(last.ID))
	detail.MoreInterrupts = 0
	return detail
}

// inferWaits tells what it can from a row that was written before rows said what their run waits for.
func inferWaits(run record.Run, detail machine.Detail) []machine.Wait {
	var waits []machine.Wait
	if run.Status == record.Waiting {
		waits = append(waits, machine.Wait{Kind: machine.ForTimer})
	}
	if len(detail.Interrupts) > 0 {
		waits = append(waits, machine.Wait{Kind: machine.ForAnswer})
	}
	return waits
}
