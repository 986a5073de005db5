package machine

import (
	"maps"
	"slices"
)

// rollback takes one write back, at the cost of that write.
type rollback struct {
	cell   *cell
	before cell

	// A merge has written the keys of merged to object. Overwritten has what stood under them.
	object      map[string]any
	merged      map[string]any
	overwritten map[string]any

	// A union has added keys to members, and then dropped some.
	members map[any]int
	added   []any
	dropped []any
}

func (u *rollback) restore() {
	*u.cell = u.before
	for key := range u.merged {
		delete(u.object, key)
	}
	maps.Copy(u.object, u.overwritten)
	for _, key := range u.dropped {
		u.members[key]++
	}
	for _, key := range u.added {
		removeMember(u.members, key)
	}
}

// rollbacks has the rollbacks of several writes, in the order of the writes.
type rollbacks []rollback

func (l rollbacks) restore() {
	for i := range slices.Backward(l) {
		l[i].restore()
	}
}
