package store

import "github.com/wf/wf/core/record"

// The cause of a new run is the alert, the trigger's firing or the start step's key
// that it is started for. The commit that creates the run also uses its cause up.
// So a cause starts exactly one run, even if two processes try, or one crashes.

// checkCause gives ErrConflict if the run's cause has been used up. It writes
// nothing, so that such a refusal needs no rollback.
func checkCause(tx *tx, run *record.Run) error {
	if run.Alert != "" {
		return requireAlert(tx, run.Alert)
	}
	if run.Firing != nil && run.Firing.Advance != nil {
		return requireScheduleAt(tx, run.Firing.Trigger, run.Firing.Advance)
	}
	return nil
}

// writeCause uses up the cause of a new run. run is nil if the commit creates none.
func writeCause(tx *tx, run *record.Run) error {
	if run == nil {
		return nil
	}
	if run.Alert != "" {
		return takeAlert(tx, run.Alert)
	}
	if run.ChildKey != nil {
		return takeChildKey(tx, run)
	}
	if run.Firing != nil {
		firing := *run.Firing
		firing.Run = run.ID
		return writeFiring(tx, firing)
	}
	return nil
}
