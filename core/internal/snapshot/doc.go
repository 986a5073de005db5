// Package snapshot copies a graph of Go objects into bytes and back. It is for
// caches: data that another layout of the types has written is refused, and never converted.
//
// It works by reflection, so a new field is covered without a line of code, whether
// it is exported or not. A field is left out if its tag is `snapshot:"-"`, or `json:"-"`,
// which is how the journal's types mark what is not stored. [Format.Layout] finds the fields that can't be encoded.
//
// # What is shared stays shared
//
// Each pointer, map, slice and long string is written once, however many refer to it, and cycles are allowed.
// Slices that begin at the same element are written once too, as the longest. A decoded
// slice has no spare capacity, so appending to it changes no other.
//
// A pointer may lead to a whole object or to a field of the root. A pointer into
// any other struct, or into a slice, is decoded as a pointer to a copy.
//
// # Where to start reading
//
// format.go has the two entry points and the checksum. encode.go and decode.go mirror each other, case by case.
package snapshot
