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
	kind    Kind
	demand  string
	holds   func(n, limit *big.Rat) bool
}

type bound struct {
	*boundRule
	limit any
}

func atLeast(n, limit *big.Rat) bool { return n.Cmp(limit) >= 0 }
func atMost(n, limit *big.Rat) bool  { return n.Cmp(limit) <= 0 }

var boundRules = []boundRule{
	{"minimum", Number, "be at least %s", atLeast},
	{"maximum", Number, "be at most %s", atMost},
	{"exclusiveMinimum", Number, "be more than %s", func(n, limit *big.Rat) bool { return n.Cmp(limit) > 0 }},
	{"exclusiveMaximum", Number, "be less than %s", func(n, limit *big.Rat) bool { return n.Cmp(limit) < 0 }},
	{"multipleOf", Number, "be a multiple of %s", func(n, limit *big.Rat) bool { return new(big.Rat).Quo(n, limit).IsInt() }},
	{"minLength", String, "have at least %s character(s)", atLeast},
	{"maxLength", String, "have at most %s character(s)", atMost},
	{"minItems", List, "have at least %s item(s)", atLeast},
	{"maxItems", List, "have at most %s item(s)", atMost},
	{"minProperties", Object, "have at least %s field(s)", atLeast},
	{"maxProperties", Object, "have at most %s field(s)", atMost},
}

// broken says how v breaks the bound, or returns "".
func (b bound) broken(v any) string {
	switch sized := v.(type) {
	case string:
		v = int64(utf8.RuneCountInString(sized))
	case []any:
		v = int64(len(sized))
	case map[string]any:
		v = int64(len(sized))
	}
	if b.holds(decimal(v), decimal(b.limit)) {
		return ""
	}
	return fmt.Sprintf("must "+b.demand+", not %s", value.Encode(b.limit), value.Encode(v))
}

// decimal reads a number as it is written, so that 19.99 is a multiple of 0.01.
func decimal(v any) *big.Rat {
	if n, ok := v.(int64); ok {
		return new(big.Rat).SetInt64(n)
	}
	r, _ := new(big.Rat).SetString(string(value.Encode(v)))
	return r
}
