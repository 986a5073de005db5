package replay

import (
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
