package expr

import (
	"errors"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/internal/value"
)

const (
	bytesPerUnit = 32
	// maxWork bounds the bytes or comparisons of one call, before it is made.
	maxWork = 1 << 28
	// maxRepeat is the most that RE2 lets counted repeats multiply to.
	maxRepeat = 1000
)

var errTooCostly = errors.New("too costly")

// costs prices a call by the data that it walks. Stock prices go by overload,
// which only cel-go's checker assigns.
type costs struct{}

func (costs) CallCost(function, _ string, args []ref.Val, result ref.Val) *uint64 {
	bytes := 0
	switch name := strings.TrimPrefix(function, ownPrefix); name {
	case "get", "try", "has", "dyn", "type", "first", "last", "hasValue", "value", "optional.of", pairFunction, "merged":
	case "ordered":
		if m, ok := result.(orderedMap); ok {
			bytes = bytesPerUnit * len(m.keys)
		}
	case "size":
		text, _ := args[0].(types.String)
		bytes = len(text)
	case "lists.range":
		bytes = bytesPerUnit * length([]ref.Val{result}, 0)
	case "held", "slice", operators.Add:
		if function != operators.Add { // The stock + is left only where a macro gathers items.
			bytes = weigh(result, maxWork)
		}
	case operators.Equals, operators.NotEquals:
		bytes = weighSmaller(args[0], args[1])
	case operators.In:
		if _, isList := args[1].(traits.Lister); isList && !types.IsError(result) {
			item := weigh(args[0], maxWork)
			bytes = item + args[2].(*indexes).walked*max(16, item/8)
		}
	default:
		bytes = weigh(result, maxWork)
		for _, arg := range args {
			bytes += weigh(arg, maxWork)
		}
		if estimate := explosive[name]; estimate != nil {
			bytes += estimate(args)
		}
	}
	if types.IsError(result) {
		bytes += 32 * bytesPerUnit // Its message is built, and a macro may go on after it.
	}
	cost := uint64(1 + bytes/bytesPerUnit)
	return &cost
}

// weighSmaller is what comparing costs, found without walking all of the larger value.
func weighSmaller(a, b ref.Val) int {
	for limit := 64; ; limit *= 8 {
		if bytes := min(weigh(a, limit), weigh(b, limit)); bytes <= limit || limit > maxWork {
			return bytes
		}
	}
}

// weigh is about v's size in bytes. It stops counting past limit.
func weigh(v ref.Val, limit int) int {
	bytes := 8
	switch v := plain(v).(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	case traits.Iterable:
		switch raw := v.(ref.Val).Value(); raw.(type) {
		case []any, map[string]any:
			bytes, _ = value.Size(raw, limit)
			return bytes
		}
		object, isObject := v.(traits.Mapper)
		for it := v.Iterator(); bytes <= limit && it.HasNext() == types.True; {
			item := it.Next()
			if bytes += 8 + weigh(item, limit-bytes); isObject {
				bytes += weigh(object.Get(item), limit-bytes)
			}
		}
	}
	return bytes
}

// explosive estimates the work of the functions that can do far more than the
// size of their arguments.
var explosive = map[string]func(args []ref.Val) int{
	"replace": func(args []ref.Val) int {
		text, _ := args[0].(types.String)
		old, _ := args[1].(types.String)
		return strings.Count(string(text), string(old)) * length(args, 2)
	},
	"regex.replace": func(args []ref.Val) int { return match(args) + length(args, 0)*max(length(args, 2)/8, 1) },
	"matches":       match, "regex.extract": match, "regex.extractAll": match, "indexOf": search, "lastIndexOf": search,
	"split": func(args []ref.Val) int {
		text, _ := args[0].(types.String)
		mark, _ := args[1].(types.String)
		return 16 * strings.Count(string(text), string(mark))
	},
	"join":          func(args []ref.Val) int { return length(args, 0) * length(args, 1) },
	"sets.contains": pairs, "sets.equivalent": pairs, "sets.intersects": pairs,
	"hasAll": pairs, "hasAny": pairs, "hasExactly": pairs, "hasOnly": pairs,
}

// search is the work of trying a pattern at each place in a text.
func search(args []ref.Val) int { return length(args, 0) * length(args, 1) / 16 }

// match adds the work of compiling a pattern, which grows with its counted repeats.
func match(args []ref.Val) int {
	pattern, _ := args[1].(types.String)
	groups, single := 1, 1
	for pieces := strings.Split(string(pattern), "{"); len(pieces) > 1; pieces = pieces[1:] {
		counts, _, _ := strings.Cut(pieces[1], "}")
		for count := range strings.SplitSeq(counts, ",") {
			n, _ := strconv.Atoi(count)
			if n = min(n, maxRepeat); strings.HasSuffix(pieces[0], ")") {
				groups = min(groups*max(n, 1), maxRepeat)
			} else {
				single = max(single, n)
			}
		}
	}
	return search(args) + len(pattern)*max(bytesPerUnit/2, 2*min(groups*single, maxRepeat))
}

func pairs(args []ref.Val) int { return 8 * length(args, 0) * length(args, 1) }

func length(args []ref.Val, i int) int {
	if i >= len(args) {
		return 0
	}
	switch v := args[i].(type) {
	case types.String:
		return len(v)
	case traits.Sizer:
		return size(v)
	}
	return 0
}

func guarded(call functions.FunctionOp, estimate func([]ref.Val) int) functions.FunctionOp {
	return func(args ...ref.Val) ref.Val {
		if estimate(args) > maxWork {
			return types.WrapErr(errTooCostly)
		}
		return call(args...)
	}
}
