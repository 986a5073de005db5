package machine

import (
	"reflect"

	"github.com/wf/wf/core/internal/journal"
)

// What Go takes for a value, beyond the bytes of its texts.
const (
	// boxBytes is what an interface points to, if that is a scalar or a header.
	boxBytes = 16
	// A map has a header, and room for eight entries at least. A larger one is about two thirds full.
	mapBytes      = 48
	mapEntryBytes = 48
	minMapEntries = 6
	// minSharedBytes is the size from which a value that is held twice counts once. Remembering each smaller one would cost too much.
	minSharedBytes = 512
)

// footprintOf returns about how many bytes a machine holds. It goes by
// reflection, so that a new field or kind of step is counted without a word here.
func footprintOf(m *Machine) int {
	w := footprint{counted: map[block]int{}}
	return w.of(reflect.ValueOf(m))
}

// footprint is one walk. Each of its methods returns the bytes that a value points to, and that it has not counted before.
type footprint struct {
	// counted has the length up to which each block has been counted. A list that has grown shares its beginning with its earlier selves.
	counted map[block]int
}

// block identifies a piece of memory.
type block struct {
	address uintptr
	kind    reflect.Kind
}

func blockOf(v reflect.Value) block {
	return block{v.Pointer(), v.Kind()}
}

// belongsToRun tells the types that a run has for itself from those of its program, which all runs share.
func belongsToRun(t reflect.Type) bool {
	return t.PkgPath() == machinePackage || t.PkgPath() == journalPackage
}

var (
	machinePackage = reflect.TypeFor[Machine]().PkgPath()
	journalPackage = reflect.TypeFor[journal.Event]().PkgPath()
)

func (w footprint) of(v reflect.Value) int {
	switch v.Kind() {
	case reflect.Pointer:
		return w.ofPointer(v)
	case reflect.Struct:
		bytes := 0
		for i := range v.NumField() {
			bytes += w.of(v.Field(i))
		}
		return bytes
	case reflect.Interface:
		return boxBytes + w.of(v.Elem())
	case reflect.String, reflect.Slice, reflect.Map:
		return w.ofCollection(v)
	}
	return 0
}

func (w footprint) ofPointer(v reflect.Value) int {
	target := v.Type().Elem()
	if v.IsNil() || !belongsToRun(target) || w.counted[blockOf(v)] > 0 {
		return 0
	}
	w.counted[blockOf(v)] = 1
	return int(target.Size()) + w.of(v.Elem())
}

func (w footprint) ofCollection(v reflect.Value) int {
	from := w.counted[blockOf(v)]
	if from >= v.Len() {
		return 0
	}
	var bytes int
	switch v.Kind() {
	case reflect.Slice:
		bytes = w.ofItems(v, from)
	case reflect.Map:
		bytes = w.ofEntries(v)
	default:
		bytes = v.Len() - from
	}
	if from > 0 || bytes >= minSharedBytes {
		w.counted[blockOf(v)] = v.Len()
	}
	return bytes
}

func (w footprint) ofItems(list reflect.Value, from int) int {
	item := list.Type().Elem()
	bytes := (list.Len() - from) * int(item.Size())
	if isNumber := item.Kind() <= reflect.Float64; isNumber {
		return bytes
	}
	for i := from; i < list.Len(); i++ {
		bytes += w.of(list.Index(i))
	}
	return bytes
}

func (w footprint) ofEntries(object reflect.Value) int {
	bytes := mapBytes + mapEntryBytes*max(object.Len(), minMapEntries)
	for entry := object.MapRange(); entry.Next(); { // Seq2 would allocate for each map.
		bytes += w.of(entry.Key()) + w.of(entry.Value())
	}
	return bytes
}
