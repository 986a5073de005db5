package snapshot

import (
	"encoding/binary"
	"math"
	"reflect"
)

// decoder reads one snapshot. It panics on data that no encoder has written.
type decoder struct {
	*layout
	// data is what has not been read yet.
	data []byte
	// objects has each object so far, by its number. A slice there is as long as the longest so far.
	objects []reflect.Value
}

// value fills v, which is settable and zero.
func (d *decoder) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(d.number() == 1)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		n, size := binary.Varint(d.data)
		d.take(size)
		v.SetInt(n)
	case reflect.Float32, reflect.Float64:
		v.SetFloat(math.Float64frombits(d.unsigned()))
	case reflect.String:
		d.string(v)
	case reflect.Struct:
		for _, i := range d.fields[v.Type()] {
			d.value(pointerTo(v.Field(i)).Elem())
		}
	case reflect.Interface:
		if tag := d.number(); tag > 0 {
			v.Set(d.newValue(dynamicTypes[tag-1]))
		}
	case reflect.Pointer:
		d.pointer(v)
	case reflect.Map:
		d.mapping(v)
	case reflect.Slice:
		d.slice(v)
	default:
		v.SetUint(d.unsigned())
	}
}

func (d *decoder) newValue(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}

func (d *decoder) take(bytes int) []byte {
	taken := d.data[:bytes:len(d.data)]
	d.data = d.data[bytes:]
	return taken
}

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint(d.data)
	d.take(size)
	return n
}

func (d *decoder) number() int {
	return int(d.unsigned())
}

// reference reads which object follows, which is not valid for nil. If it is new, the caller must set it.
func (d *decoder) reference(t reflect.Type) (object reflect.Value, isNew bool) {
	switch n := d.number(); n {
	case nilObject:
		return reflect.Value{}, false
	case newObject:
		object = reflect.New(t).Elem()
		d.objects = append(d.objects, object)
		return object, true
	default:
		return d.objects[n-firstObject], false
	}
}

func (d *decoder) string(v reflect.Value) {
	length := d.number()
	if length < minSharedString {
		v.SetString(string(d.take(length)))
		return
	}
	object, isNew := d.reference(v.Type())
	if isNew {
		object.SetString(string(d.take(length)))
	}
	v.Set(object)
}

func (d *decoder) pointer(v reflect.Value) {
	object, isNew := d.reference(v.Type())
	if isNew {
		object.Set(reflect.New(v.Type().Elem()))
		d.value(object.Elem())
	}
	if object.IsValid() {
		v.Set(object)
	}
}

func (d *decoder) mapping(v reflect.Value) {
	t := v.Type()
	object, isNew := d.reference(t)
	if isNew {
		length := d.number()
		object.Set(reflect.MakeMapWithSize(t, length))
		for range length {
			key := d.newValue(t.Key())
			object.SetMapIndex(key, d.newValue(t.Elem()))
		}
	}
	if object.IsValid() {
		v.Set(object)
	}
}

func (d *decoder) slice(v reflect.Value) {
	array, isNew := d.reference(v.Type())
	if !array.IsValid() {
		return
	}
	length := d.number()
	if isNew {
		array.Set(reflect.MakeSlice(v.Type(), 0, length))
	}
	if first := array.Len(); length > first {
		array.Grow(length - first)
		array.SetLen(length)
		d.elements(array, first)
	}
	v.Set(array.Slice3(0, length, length))
}

// elements fills a slice from the index first to its end.
func (d *decoder) elements(array reflect.Value, first int) {
	if array.Type().Elem().Kind() == reflect.Uint8 {
		copy(array.Bytes()[first:], d.take(array.Len()-first))
		return
	}
	for i := first; i < array.Len(); i++ {
		d.value(array.Index(i))
	}
}
