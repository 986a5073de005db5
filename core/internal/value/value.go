// Package value is JSON as wf holds it in memory: nil, bool, int64, uint64 (past
// the range of int64 only), float64, string, []any and map[string]any.
//
// A number has one form: a whole one is an integer. So a value is the same
// before and after a trip through the journal. Values are never modified.
package value

import (
	"maps"
	"math"
	"slices"
)

const maxExactFloat = 1 << 53

// Float returns f in its one form.
func Float(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) <= maxExactFloat {
		return int64(f)
	}
	return f
}

// Uint returns u in its one form.
func Uint(u uint64) any {
	if u <= math.MaxInt64 {
		return int64(u)
	}
	return u
}

// AsFloat returns a number as a float64.
func AsFloat(v any) (f float64, isNumber bool) {
	switch n := v.(type) {
	case int64:
		return float64(n), true
	case uint64:
		return float64(n), true
	case float64:
		return n, true
	}
	return 0, false
}

// Keys returns an object's keys in the one order that wf uses.
func Keys[V any](object map[string]V) []string {
	keys := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	slices.Sort(keys)
	return keys
}

// Equal reports whether two values are the same JSON.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

// Size is about how many bytes v takes as JSON, and how deeply it nests. It
// stops counting once the bytes are past limit.
func Size(v any, limit int) (bytes, depth int) {
	add := func(child any) bool {
		b, d := Size(child, limit-bytes)
		bytes, depth = bytes+b+1, max(depth, d)
		return bytes <= limit
	}
	switch v := v.(type) {
	case string:
		return len(v) + 2, 0
	case []any:
		for _, item := range v {
			if !add(item) {
				break
			}
		}
	case map[string]any:
		for key, item := range v {
			if bytes += len(key) + 3; !add(item) {
				break
			}
		}
	default:
		var buffer [32]byte
		return len(appendScalar(buffer[:0], v)), 0
	}
	return max(bytes+1, 2), depth + 1
}
