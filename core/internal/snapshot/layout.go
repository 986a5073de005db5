package snapshot

import (
	"fmt"
	"hash/crc32"
	"reflect"
)

// encodingVersion is raised with any change to what encode.go writes.
const encodingVersion = 1

// dynamicTypes are those that an `any` may hold, besides nil: the types of the package value.
var dynamicTypes = []reflect.Type{
	reflect.TypeFor[bool](),
	reflect.TypeFor[int64](),
	reflect.TypeFor[uint64](),
	reflect.TypeFor[float64](),
	reflect.TypeFor[string](),
	reflect.TypeFor[[]any](),
	reflect.TypeFor[map[string]any](),
}

// layout is what is known of the types that a root can reach. It is read-only once it is made.
type layout struct {
	external map[reflect.Type]bool
	// fields has, for each struct, the indexes of the fields that are encoded.
	fields map[reflect.Type][]int
	// text changes whenever one of those fields does.
	text    []byte
	textSum uint32
}

func newLayout(root reflect.Type, version int, external []any) (*layout, error) {
	l := &layout{external: map[reflect.Type]bool{}, fields: map[reflect.Type][]int{}}
	for _, pointer := range external {
		l.external[reflect.TypeOf(pointer)] = true
	}
	l.text = fmt.Appendf(nil, "version %d.%d\n", encodingVersion, version)
	if err := l.add(root); err != nil {
		return nil, err
	}
	l.textSum = crc32.ChecksumIEEE(l.text)
	return l, nil
}

// add takes in a type, and all that it can reach.
func (l *layout) add(t reflect.Type) error {
	zero := reflect.Zero(t)
	isScalar := zero.CanInt() || zero.CanUint() || zero.CanFloat() || t.Kind() == reflect.Bool || t.Kind() == reflect.String
	if isScalar || l.external[t] || t == reflect.TypeFor[any]() {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return l.add(t.Elem())
	case reflect.Map:
		if err := l.add(t.Key()); err != nil {
			return err
		}
		return l.add(t.Elem())
	case reflect.Struct:
		return l.addStruct(t)
	}
	return fmt.Errorf("a snapshot can't hold a %s", t)
}

func (l *layout) addStruct(t reflect.Type) error {
	if _, isKnown := l.fields[t]; isKnown {
		return nil
	}
	l.fields[t] = nil // A field may lead back here.
	line := t.String() + ":"
	for i := range t.NumField() {
		field := t.Field(i)
		if isLeftOut := field.Tag.Get("snapshot") == "-" || field.Tag.Get("json") == "-"; isLeftOut {
			continue
		}
		if err := l.add(field.Type); err != nil {
			return fmt.Errorf("%s.%s: %w", t, field.Name, err)
		}
		l.fields[t] = append(l.fields[t], i)
		line += fmt.Sprintf(" %s %s (%s);", field.Name, field.Type, field.Type.Kind())
	}
	l.text = append(l.text, line+"\n"...)
	return nil
}
