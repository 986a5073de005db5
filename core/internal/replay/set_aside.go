package replay

import (
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

// MaxTrials is the value of record.Deaths.Trials at which a run is set aside.
const MaxTrials = 8

// IsSetAside reports whether a replay of the run is likely to kill this process. No Reader replays such a run.
func IsSetAside(run record.Run) bool {
	return run.Deaths.Trials >= MaxTrials
}

func setAsideError(run record.Run) error {
	return diag.Errorf(diag.Conflict,
		"the run %s was set aside because wf died while computing it, and this would compute it again", run.ID)
}
