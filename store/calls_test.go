package store

import (
	"strconv"
	"testing"
	"time"

	"github.com/wf/wf/core/record"
)

func TestCallsArePrunedByAgeCountAndSize(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		for i := range 6 {
			ok(t, f.Calls.Put(t.Context(), record.Call{ID: strconv.Itoa(i), At: noon.Add(time.Duration(i) * time.Hour), Data: binary}))
		}
		left := func(before time.Time, count, bytes int) (ids string) {
			ok(t, f.Calls.Prune(t.Context(), before, count, bytes))
			for i := range 6 {
				if call, err := f.Calls.Get(t.Context(), strconv.Itoa(i)); err == nil {
					equal(t, call.Data, binary)
					ids += call.ID
				}
			}
			return ids
		}
		equal(t, left(noon, 6, 6*len(binary)), "012345")
		equal(t, left(noon.Add(time.Minute), 6, 1000), "12345")
		equal(t, left(noon, 4, 1000), "2345")
		equal(t, left(noon, 4, 3*len(binary)-1), "45")
	})
}
