package schema

import (
	"fmt"
	"math/big"
	"unicode/utf8"

	"github.com/wf/wf/core/internal/value"
)

// boundRule is a keyword that limits a number, or the size of a value.
type boundRule struct {
	keyword string
	// kind is that of the values to which the keyword applies.
	kind Kind
	// demand follows "must" in a message, and takes the limit.
	demand string
	holds  func(n, limit *big.Rat) bool
}

// bound is a rule with the limit that one schema gives it.
type bound struct {
	*boundRule
	limit any
}

func atLeast(n, limit *big.Rat) bool    { return n.Cmp(limit) >= 0 }
func atMost(n, limit *big.Rat) bool     { return n.Cmp(limit) <= 0 }
func moreThan(n, limit *big.Rat) bool   { return n.Cmp(limit) > 0 }
func lessThan(n, limit *big.Rat) bool   { return n.Cmp(limit) < 0 }
func multipleOf(n, limit *big.Rat) bool { return new(big.Rat).Quo(n, limit).IsInt() }

var boundRules = []boundRule{
	{"minimum", Number, "be at least %s", atLeast},
	{"maximum", Number, "be at most %s", atMost},
	{"exclusiveMinimum", Number, "be more than %s", moreThan},
	{"exclusiveMaximum", Number, "be less than %s", lessThan},
	{"multipleOf", Number, "be a multiple of %s", multipleOf},
	{"minLength", String, "have at least %s character(s)", atLeast},
	{"maxLength", String, "have at most %s character(s)", atMost},
	{"minItems", List, "have at least %s item(s)", atLeast},
	{"maxItems", List, "have at most %s item(s)", atMost},
	{"minProperties", Object, "have at least %s field(s)", atLeast},
	{"maxProperties", Object, "have at most %s field(s)", atMost},
}

// violation says how v breaks the bound, or returns "".
func (b bound) violation(v any) string {
	n := measure(v)
	if b.holds(decimal(n), decimal(b.limit)) {
		return ""
	}
	return fmt.Sprintf("must "+b.demand+", not %s", value.Encode(b.limit), value.Encode(n))
}

// measure returns the number that a bound limits: a number itself, or the size of anything else.
func measure(v any) any {
	switch v := v.(type) {
	case string:
		return int64(utf8.RuneCountInString(v))
	case []any:
		return int64(len(v))
	case map[string]any:
		return int64(len(v))
	}
	return v
}

// decimal reads a number as it is written, so that 19.99 is a multiple of 0.01.
func decimal(v any) *big.Rat {
	if n, ok := v.(int64); ok {
		return new(big.Rat).SetInt64(n)
	}
	r, _ := new(big.Rat).SetString(string(value.Encode(v)))
	return r
}
