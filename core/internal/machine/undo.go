package machine

import (
	"maps"
	"slices"
)

// undo takes one write back, at the cost of that write.
type undo struct {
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

func (u *undo) restore() {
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

// undoLog has the undos of several writes, in the order of the writes.
type undoLog []undo

func (l undoLog) restore() {
	for i := range slices.Backward(l) {
		l[i].restore()
	}
}
