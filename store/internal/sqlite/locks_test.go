package sqlite

import (
	"path/filepath"
	"sync"
	"testing"
)

func TestSweepingNeverRemovesAnOwnerThatIsJoining(t *testing.T) {
	database := filepath.Join(t.TempDir(), "w.db")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 200 {
				owner := NewLocks(database)
				id, err := owner.Join()
				if alive, _ := NewLocks(database).Alive(id); err != nil || !alive {
					t.Errorf("an owner that joined is dead (%v)", err)
				}
				err = owner.Close()
				if alive, _ := NewLocks(database).Alive(id); err != nil || alive {
					t.Errorf("an owner that closed is alive (%v)", err)
				}
			}
		})
	}
	group.Wait()
}
