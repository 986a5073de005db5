package driver

import (
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/record"
)

func newReader(config Config) replay.Reader {
	return replay.Reader{
		Journal:          config.Store.Journal,
		Programs:         config.Programs,
		States:           config.States,
		Snapshots:        config.Store.Snapshots,
		SnapshotInterval: config.SnapshotInterval,
	}
}

// nextSnapshot returns the snapshot for a commit of the pending entries, which are given as encoded. It is nil if none is due.
func (r *run) nextSnapshot(encoded []record.Entry) []byte {
	data, err := r.driver.reader.NextSnapshot(&r.progress, encoded, r.pending, r.machine)
	if err != nil {
		r.driver.log.Warn("the run goes on without a snapshot, and will be slower to wake", "run", r.row.ID, "error", err)
	}
	return data
}
