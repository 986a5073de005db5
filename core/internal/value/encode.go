package value

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Encode returns v as compact JSON with sorted keys, so equal values give equal bytes.
func Encode(v any) []byte { return EncodeSized(v, usualBytes) }

// usualBytes is the first size of a buffer for a value of unknown size.
const usualBytes = 64

// EncodeSized is Encode for a value whose JSON probably takes size bytes, such as one that was just decoded.
func EncodeSized(v any, size int) []byte {
	// A buffer that grows by append leaves several times its final size as garbage.
	// So a large value is measured first, and then written into a buffer of its size.
	const largeBytes = 256 << 10
	e := encoder{data: make([]byte, 0, min(size, largeBytes)), limit: largeBytes}
	e.value(v)
	if e.dropped == 0 {
		return e.data
	}
	length := len(e.data) + e.dropped
	e = encoder{data: make([]byte, 0, length), limit: length}
	e.value(v)
	return e.data
}

// EncodeStart returns at most limit bytes from the start of Encode(v), and the length of the whole.
// The memory that it takes depends on the limit, which must be positive, and not on v.
func EncodeStart(v any, limit int) (start []byte, length int) {
	e := encoder{data: make([]byte, 0, usualBytes), limit: limit}
	e.value(v)
	return e.data, len(e.data) + e.dropped
}

// encoder keeps the first bytes of what it writes, and counts the others.
type encoder struct {
	data    []byte
	limit   int
	dropped int
}

func (e *encoder) value(v any) {
	switch v := v.(type) {
	case string:
		e.text(v)
	case []any:
		e.data = append(e.data, '[')
		for i, item := range v {
			if i > 0 {
				e.data = append(e.data, ',')
			}
			e.value(item)
		}
		e.data = append(e.data, ']')
	case map[string]any:
		e.data = append(e.data, '{')
		var few [16]string // A small object's keys need no allocation.
		for i, key := range appendKeys(few[:0], v) {
			if i > 0 {
				e.data = append(e.data, ',')
			}
			e.text(key)
			e.data = append(e.data, ':')
			e.value(v[key])
		}
		e.data = append(e.data, '}')
	default:
		e.data = appendScalar(e.data, v)
	}
	e.dropExcess()
}

// text quotes a long string piece by piece. The quotes between the pieces all lie past the limit.
func (e *encoder) text(s string) {
	for len(s) > e.limit {
		end := e.limit
		for end < len(s) && !utf8.RuneStart(s[end]) {
			end++
		}
		e.quote(s[:end])
		e.dropExcess()
		e.dropped -= len(`""`)
		s = s[end:]
	}
	e.quote(s)
}

func (e *encoder) quote(s string) {
	e.data, _ = jsontext.AppendQuote(e.data, s) // Its one error, invalid UTF-8, is written as U+FFFD.
}

func (e *encoder) dropExcess() {
	if len(e.data) > e.limit {
		e.dropped += len(e.data) - e.limit
		e.data = e.data[:e.limit]
	}
}

// appendScalar writes a boolean or a number. Anything else is written as null.
func appendScalar(dst []byte, v any) []byte {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(dst, v)
	case int64:
		return strconv.AppendInt(dst, v, 10)
	case uint64:
		return strconv.AppendUint(dst, v, 10)
	case float64:
		// A whole float is written with an exponent, so that it is read back as a float.
		if size := math.Abs(v); size < 1e-6 || size > maxExactFloat {
			return strconv.AppendFloat(dst, v, 'e', -1, 64)
		}
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	return append(dst, "null"...)
}
