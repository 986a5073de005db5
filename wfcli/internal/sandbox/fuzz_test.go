package sandbox

import (
	"bytes"
	"errors"
	"testing"

	"github.com/wf/wf/core/diag"
)

// A lock file is refused with advice, or is written back with the same entries and can be merged.
func FuzzLockFile(f *testing.F) {
	f.Add([]byte(`{"version": 1, "sources": {"a": {"capabilities": {"b": {"input_schema": {"type": "object"}, "outcomes": ["ok"]}}},
		"c": {"unreachable": true}, "d": null}, "workflows": {"w@1": {"name": "w"}}, "deployments": {"w.default": true}}`))
	f.Add([]byte("<<<<<<< HEAD\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		lock, err := ParseLock(LockName, data)
		if err != nil {
			if !errors.Is(err, ErrDamaged) && diag.AsError(err).Code != diag.NeedsNewerWf {
				t.Errorf("it gives no advice: %v", err)
			}
			return
		}
		again, err := ParseLock(LockName, lock.Encode())
		if err != nil {
			t.Fatal(err)
		}
		merged := NewLock()
		merged.Keep(again)
		if changes := lock.Changes(merged); len(changes) > 0 || !bytes.Equal(again.Encode(), lock.Encode()) {
			t.Errorf("%s reads back with the changes %q", lock.Encode(), changes)
		}
	})
}
