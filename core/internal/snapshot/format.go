package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"
	"sync"
)

var (
	// ErrTooLarge is a graph that exceeds the size which the caller allows.
	ErrTooLarge = errors.New("the snapshot would be too large")
	// ErrUnusable is data that is damaged, or was written with another layout or Context.
	ErrUnusable = errors.New("the snapshot is damaged, or of another version")
)

// Format encodes graphs whose root is a T. It is safe for concurrent use.
type Format[T any] struct {
	layout func() (*layout, error)
}

// NewFormat returns the format of T as its types are now. Raise the version when a field
// changes its meaning, but not its name or type. An object of an external type, given
// as a nil pointer, is never copied: each one in a graph must be among the Context's objects.
func NewFormat[T any](version int, external ...any) Format[T] {
	describe := func() (*layout, error) { return newLayout(reflect.TypeFor[T](), version, external) }
	return Format[T]{layout: sync.OnceValues(describe)}
}

// Context is what the writer and the reader of a snapshot both have.
type Context struct {
	// Key is any text. A snapshot can be decoded only with the key that it was encoded with.
	Key string
	// Objects are pointers that the graph may hold. A snapshot has only their places in this list.
	Objects []any
}

// Layout describes each struct that a snapshot copies, one to a line.
// Its error names a field that can't be encoded.
func (f Format[T]) Layout() (string, error) {
	l, err := f.layout()
	if err != nil {
		return "", err
	}
	return string(l.text), nil
}

const checksumBytes = 4

// Encode returns the snapshot of a graph. It gives ErrTooLarge as soon as that exceeds about maxBytes.
func (f Format[T]) Encode(root *T, context Context, maxBytes int) ([]byte, error) {
	l, err := f.layout()
	if err != nil {
		return nil, err
	}
	e := encoder{layout: l, maxBytes: maxBytes, data: make([]byte, checksumBytes), seen: map[identity]*written{}}
	for _, object := range l.knownObjects(reflect.ValueOf(root), context) {
		e.remember(identityOf(object))
	}
	e.value(reflect.ValueOf(root).Elem())
	if e.err != nil {
		return nil, e.err
	}
	binary.BigEndian.PutUint32(e.data, l.checksum(context, e.data[checksumBytes:]))
	return e.data, nil
}

// Decode returns a new graph, which shares no memory with data. Its error for bad data wraps ErrUnusable.
func (f Format[T]) Decode(data []byte, context Context) (root *T, err error) {
	l, err := f.layout()
	if err != nil {
		return nil, err
	}
	if len(data) < checksumBytes || binary.BigEndian.Uint32(data) != l.checksum(context, data[checksumBytes:]) {
		return nil, ErrUnusable
	}
	// The decoder trusts the checksum, and leaves the bounds to the runtime.
	defer func() {
		if cause := recover(); cause != nil {
			root = nil
			err = fmt.Errorf("%w: %v", ErrUnusable, cause)
		}
	}()
	root = new(T)
	d := decoder{layout: l, data: data[checksumBytes:], objects: l.knownObjects(reflect.ValueOf(root), context)}
	d.value(reflect.ValueOf(root).Elem())
	return root, nil
}

// checksum covers the layout and the key too, so that one comparison refuses every snapshot that doesn't fit.
func (l *layout) checksum(context Context, body []byte) uint32 {
	sum := crc32.Update(l.textSum, crc32.IEEETable, []byte(context.Key))
	return crc32.Update(sum, crc32.IEEETable, body)
}

// knownObjects returns the pointers that are numbered before anything is written:
// the context's, the root, and the root's fields.
func (l *layout) knownObjects(root reflect.Value, context Context) []reflect.Value {
	objects := make([]reflect.Value, len(context.Objects))
	for i, object := range context.Objects {
		objects[i] = reflect.ValueOf(object)
	}
	return l.appendWithFields(objects, root)
}

func (l *layout) appendWithFields(objects []reflect.Value, pointer reflect.Value) []reflect.Value {
	objects = append(objects, pointer)
	target := pointer.Elem()
	for _, i := range l.fields[target.Type()] {
		objects = l.appendWithFields(objects, pointerTo(target.Field(i)))
	}
	return objects
}

// pointerTo is Addr, but its result may also be used if the field is not exported.
func pointerTo(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer())
}
