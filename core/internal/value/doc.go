// Package value is JSON as wf holds it in memory. A value is one of nil, bool,
// int64, uint64, float64, string, []any and map[string]any.
//
// The rest of core relies on three rules:
//
//   - A number has one canonical form. A whole number is an int64, or a uint64
//     if it exceeds the range of int64. Only a float beyond 2^53, whose last
//     digits are not exact, is whole and stays a float64. Make numbers with
//     [Float] and [Uint].
//   - Equal values encode to equal bytes, and [Decode] reverses [Encode]. So a
//     value is the same before and after a trip through the journal.
//   - A value is never modified. Steps and goroutines share values without
//     copies or locks.
//
// value.go has the numbers, comparison and size, json.go the conversion to and
// from text, merge.go merge patches, and pointer.go the JSON Pointers that diagnostics use.
// Every step of a run passes through this package, so allocations count.
package value
