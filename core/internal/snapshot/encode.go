package snapshot

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
)

// A reference is written as one of these, or as firstObject plus the number of an earlier object.
const (
	nilObject = iota
	newObject
	firstObject
)

// minSharedString is the length from which a string is worth a reference.
const minSharedString = 32

// identity tells objects apart. Length is set only for a string.
type identity struct {
	kind    reflect.Type
	address uintptr
	length  int
}

func identityOf(v reflect.Value) identity {
	id := identity{kind: v.Type(), address: v.Pointer()}
	if v.Kind() == reflect.String {
		id.length = v.Len()
	}
	return id
}

// written is an object that the snapshot has.
type written struct {
	number int
	// For a slice, elements counts those that the snapshot has, and isOpen says that they are being written.
	elements int
	isOpen   bool
}

// encoder writes one snapshot. After an error it writes no more.
type encoder struct {
	*layout
	maxBytes int
	data     []byte
	err      error

	seen map[identity]*written
	// count is the number of the next object. Context.Objects may list one twice, so it is not len(seen).
	count int
}

func (e *encoder) value(v reflect.Value) {
	if !e.hasSpaceFor(0) {
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		e.bool(v.Bool())
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		e.data = binary.AppendVarint(e.data, v.Int())
	case reflect.Float32, reflect.Float64:
		e.data = binary.AppendUvarint(e.data, math.Float64bits(v.Float()))
	case reflect.String:
		e.string(v)
	case reflect.Struct:
		for _, i := range e.fields[v.Type()] {
			e.value(v.Field(i))
		}
	case reflect.Interface:
		e.dynamic(v)
	case reflect.Pointer:
		e.pointer(v)
	case reflect.Map:
		e.mapping(v)
	case reflect.Slice:
		e.slice(v)
	default: // The layout has let no other kind through than the unsigned integers.
		e.data = binary.AppendUvarint(e.data, v.Uint())
	}
}

func (e *encoder) hasSpaceFor(bytes int) bool {
	if e.err == nil && len(e.data)+bytes > e.maxBytes {
		e.err = ErrTooLarge
	}
	return e.err == nil
}

func (e *encoder) number(n int) {
	e.data = binary.AppendUvarint(e.data, uint64(n))
}

func (e *encoder) bool(b bool) {
	if b {
		e.number(1)
	} else {
		e.number(0)
	}
}

// reference writes which object v is. If that is new, its contents must follow.
func (e *encoder) reference(v reflect.Value) (object *written, isNew bool) {
	id := identityOf(v)
	if id.address == 0 {
		e.number(nilObject)
		return nil, false
	}
	if object := e.seen[id]; object != nil {
		e.number(firstObject + object.number)
		return object, false
	}
	e.number(newObject)
	return e.remember(id), true
}

func (e *encoder) remember(id identity) *written {
	object := &written{number: e.count}
	e.seen[id] = object
	e.count++
	return object
}

func (e *encoder) string(v reflect.Value) {
	e.number(v.Len())
	if v.Len() >= minSharedString {
		if _, isNew := e.reference(v); !isNew {
			return
		}
	}
	if e.hasSpaceFor(v.Len()) {
		e.data = append(e.data, v.String()...)
	}
}

func (e *encoder) dynamic(v reflect.Value) {
	if v.IsNil() {
		e.number(0)
		return
	}
	index := slices.Index(dynamicTypes, v.Elem().Type())
	if index < 0 {
		e.err = fmt.Errorf("a %s is no JSON value", v.Elem().Type())
		return
	}
	e.number(1 + index)
	e.value(v.Elem())
}

func (e *encoder) pointer(v reflect.Value) {
	if _, isNew := e.reference(v); !isNew {
		return
	}
	if e.external[v.Type()] {
		e.err = fmt.Errorf("a %s is not among the context's objects", v.Type())
		return
	}
	e.value(v.Elem())
}

func (e *encoder) mapping(v reflect.Value) {
	if _, isNew := e.reference(v); !isNew {
		return
	}
	e.number(v.Len())
	for entries := v.MapRange(); e.err == nil && entries.Next(); {
		e.value(entries.Key())
		e.value(entries.Value())
	}
}

// slice writes only the elements that no earlier slice of the same array has brought.
func (e *encoder) slice(v reflect.Value) {
	array, _ := e.reference(v)
	if array == nil {
		return
	}
	e.number(v.Len())
	first := array.elements
	if v.Len() <= first {
		return
	}
	if array.isOpen {
		e.err = fmt.Errorf("a %s holds a longer slice of itself", v.Type())
		return
	}
	array.elements = v.Len()
	if v.Type().Elem().Kind() == reflect.Uint8 {
		if added := v.Bytes()[first:]; e.hasSpaceFor(len(added)) {
			e.data = append(e.data, added...)
		}
		return
	}
	array.isOpen = true
	for i := first; e.err == nil && i < v.Len(); i++ {
		e.value(v.Index(i))
	}
	array.isOpen = false
}
