package value

import (
	"maps"
	"math"
	"slices"
)

// maxExactFloat is the size up to which a float64 holds every whole number.
const maxExactFloat = 1 << 53

// Float returns f in its canonical form: an int64 if it is whole and exact.
func Float(f float64) any {
	if f == math.Trunc(f) && math.Abs(f) <= maxExactFloat {
		return int64(f)
	}
	return f
}

// Uint returns u in its canonical form: an int64 if it fits in one.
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

// Keys returns an object's keys, sorted. wf walks objects in this order
// wherever the order can be seen, so that a replay gives the same result.
func Keys[V any](object map[string]V) []string {
	return appendKeys([]string{}, object)
}

// appendKeys is Keys into an empty slice, whose array it uses if that is large enough.
func appendKeys[V any](keys []string, object map[string]V) []string {
	keys = slices.Grow(keys, len(object))
	for key := range object {
		keys = append(keys, key)
	}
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

// Size returns about how many bytes v takes as JSON, and how deeply it nests.
// It stops counting once the bytes exceed limit, so a huge value costs little.
func Size(v any, limit int) (bytes, depth int) {
	switch v := v.(type) {
	case string:
		return len(v) + len(`""`), 0
	case []any:
		for _, item := range v {
			itemBytes, itemDepth := Size(item, limit-bytes)
			bytes += itemBytes + len(",")
			depth = max(depth, itemDepth)
			if bytes > limit {
				break
			}
		}
	case map[string]any:
		for key, item := range v {
			bytes += len(key) + len(`"":`)
			itemBytes, itemDepth := Size(item, limit-bytes)
			bytes += itemBytes + len(",")
			depth = max(depth, itemDepth)
			if bytes > limit {
				break
			}
		}
	default:
		var buffer [32]byte
		return len(appendScalar(buffer[:0], v)), 0
	}
	// The two brackets add one byte, since the last item has no comma.
	return max(bytes+1, len("[]")), depth + 1
}
