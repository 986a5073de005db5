package expr

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/internal/value"
)

// A call costs one unit, and one more for every bytesPerUnit of data that it
// walks. A replay must reach the limit exactly where the run did, so no price in
// this file may change within a released Version.
const (
	bytesPerUnit = 32
	// errorBytes is charged for an error. Its message is built, and a macro may go on after it.
	errorBytes = 32 * bytesPerUnit
	// maxWork bounds the bytes or comparisons of one call, before it is made.
	maxWork = 1 << 28
	// maxRepeat is the most that RE2 lets counted repeats multiply to.
	maxRepeat = 1000
)

// errTooCostly is the error of a call that was not made because it would exceed maxWork.
var errTooCostly = errors.New("too costly")

// priceOfCall prices a call by the data that it has walked. cel-go's own prices go by
// overload, which only its checker assigns.
func priceOfCall(function string, args []ref.Val, result ref.Val) int {
	bytes := bytesWalked(function, args, result)
	if types.IsError(result) {
		bytes += errorBytes
	}
	return 1 + bytes/bytesPerUnit
}

func bytesWalked(function string, args []ref.Val, result ref.Val) int {
	if function == operators.Add {
		// The stock + is left only where a macro adds to its result, and that item has been charged.
		return 0
	}
	name := strings.TrimPrefix(function, ownPrefix)
	switch name {
	case getFunction, tryFunction, hasFunction, pairFunction, mergeFunction,
		"dyn", "type", "first", "last", "hasValue", "value", "optional.of":
		return 0
	case orderedFunction:
		object, _ := result.(orderedMap) // A list needs no sorting, and gives no keys here.
		return bytesPerUnit * len(object.keys)
	case "size":
		text, _ := args[0].(types.String)
		return len(text)
	case "lists.range":
		return bytesPerUnit * lengthOf(result)
	case chargeFunction, "slice", "take", "truncate", operators.Add:
		return byteSize(result, maxWork)
	case "keys":
		return bytesPerUnit*lengthOf(args[0]) + byteSize(result, maxWork)
	case "pick":
		return byteSize(args[1], maxWork) + byteSize(result, maxWork)
	case operators.Equals, operators.NotEquals:
		return smallerByteSize(args[0], args[1])
	case operators.In:
		return bytesWalkedByIn(args, result)
	}
	bytes := byteSize(result, maxWork)
	for _, arg := range args {
		bytes += byteSize(arg, maxWork)
	}
	if estimate := workEstimates[name]; estimate != nil {
		bytes += estimate(args)
	}
	return bytes
}

func bytesWalkedByIn(args []ref.Val, result ref.Val) int {
	if _, isList := args[1].(traits.Lister); !isList || types.IsError(result) {
		return 0
	}
	itemBytes := byteSize(args[0], maxWork)
	return itemBytes + args[2].(*indexes).walked*max(16, itemBytes/8)
}

// smallerByteSize is what comparing costs, found without walking all of the larger value.
func smallerByteSize(a, b ref.Val) int {
	limit := 64
	for {
		bytes := min(byteSize(a, limit), byteSize(b, limit))
		if bytes <= limit || limit > maxWork {
			return bytes
		}
		limit *= 8
	}
}

// wordBytes is the size of a number or any other small value, and the overhead of an item.
const wordBytes = 8

// byteSize is about v's size in bytes. It stops counting once that exceeds limit.
func byteSize(v ref.Val, limit int) int {
	switch v := orNull(v).(type) {
	case types.String:
		return len(v)
	case types.Bytes:
		return len(v)
	case traits.Iterable:
		return collectionByteSize(v, limit)
	}
	return wordBytes
}

func collectionByteSize(collection traits.Iterable, limit int) int {
	raw := collection.(ref.Val).Value()
	switch raw.(type) {
	case []any, map[string]any:
		bytes, _ := value.Size(raw, limit)
		return bytes
	}
	bytes := wordBytes
	object, isObject := collection.(traits.Mapper)
	iterator := collection.Iterator()
	for bytes <= limit && iterator.HasNext() == types.True {
		item := iterator.Next() // Of an object, this is a key.
		bytes += wordBytes + byteSize(item, limit-bytes)
		if isObject {
			bytes += byteSize(object.Get(item), limit-bytes)
		}
	}
	return bytes
}

// workEstimates holds an estimate, in bytes, for each function that can do far more
// work than the size of its arguments. The estimate is added to the call's cost,
// and it is held against maxWork before the call is made.
var workEstimates = map[string]func(args []ref.Val) int{
	"replace":          replaceWork,
	"split":            splitWork,
	"join":             joinWork,
	"indexOf":          searchWork,
	"lastIndexOf":      searchWork,
	"matches":          matchWork,
	"regex.extract":    matchWork,
	"regex.extractAll": matchWork,
	"regex.replace":    regexReplaceWork,
	"sets.contains":    pairwiseWork,
	"sets.equivalent":  pairwiseWork,
	"sets.intersects":  pairwiseWork,
	"hasAll":           pairwiseWork,
	"hasAny":           pairwiseWork,
	"hasExactly":       pairwiseWork,
	"hasOnly":          pairwiseWork,
}

func replaceWork(args []ref.Val) int { return occurrences(args[0], args[1]) * argLength(args, 2) }

func splitWork(args []ref.Val) int { return 16 * occurrences(args[0], args[1]) }

func joinWork(args []ref.Val) int { return argLength(args, 0) * argLength(args, 1) }

// searchWork is the work of trying a pattern at each place in a text.
func searchWork(args []ref.Val) int { return argLength(args, 0) * argLength(args, 1) / 16 }

// matchWork adds the work of compiling a pattern, which grows with its counted repeats.
func matchWork(args []ref.Val) int {
	pattern, _ := args[1].(types.String)
	return searchWork(args) + len(pattern)*max(bytesPerUnit/2, 2*repeatFactor(string(pattern)))
}

func regexReplaceWork(args []ref.Val) int {
	return matchWork(args) + argLength(args, 0)*max(argLength(args, 2)/8, 1)
}

// pairwiseWork is the work of comparing each item of one list with each of another.
func pairwiseWork(args []ref.Val) int { return wordBytes * argLength(args, 0) * argLength(args, 1) }

// repeatFactor estimates how much the counted repeats of a pattern enlarge it.
// Those of groups, as in (ab){3}, may nest and so are multiplied. Of the others,
// as in a{3}, the largest counts.
func repeatFactor(pattern string) int {
	ofGroups := 1
	largestSingle := 1
	pieces := strings.Split(pattern, "{")
	for i := 1; i < len(pieces); i++ {
		repeatsGroup := strings.HasSuffix(pieces[i-1], ")")
		counts, _, _ := strings.Cut(pieces[i], "}")
		for count := range strings.SplitSeq(counts, ",") {
			n, _ := strconv.Atoi(count) // What is no number repeats nothing.
			n = min(n, maxRepeat)
			if repeatsGroup {
				ofGroups = min(ofGroups*max(n, 1), maxRepeat)
			} else {
				largestSingle = max(largestSingle, n)
			}
		}
	}
	return min(ofGroups*largestSingle, maxRepeat)
}

// occurrences counts a part in a text. A value that is no string counts as an empty one.
func occurrences(text, part ref.Val) int {
	haystack, _ := text.(types.String)
	needle, _ := part.(types.String)
	return strings.Count(string(haystack), string(needle))
}

// argLength is the lengthOf an argument, or 0 if the call has no such argument.
func argLength(args []ref.Val, i int) int {
	if i >= len(args) {
		return 0
	}
	return lengthOf(args[i])
}

// lengthOf counts the bytes of a string or the items of a collection. It is 0 for anything else.
func lengthOf(v ref.Val) int {
	switch v := v.(type) {
	case types.String:
		return len(v)
	case traits.Sizer:
		return size(v)
	}
	return 0
}

// callWithinWorkLimit calls one of the functions that have an estimate, and refuses if that exceeds
// maxWork. The cost limit can't do that, since it is checked only after a call.
func callWithinWorkLimit(name string, args []ref.Val, meter *Meter) ref.Val {
	work := workEstimates[name](args)
	if work > maxWork {
		return types.WrapErr(errTooCostly)
	}
	meter.Expect(work)
	if err := meter.Err(); err != nil {
		return types.WrapErr(err)
	}
	return estimatedFunctions()[name](args...)
}

// estimatedFunctions has cel-go's implementation of each function in workEstimates.
var estimatedFunctions = sync.OnceValue(func() map[string]functions.FunctionOp {
	stock := map[string]functions.FunctionOp{}
	for name := range workEstimates {
		stock[name] = stockFunction(environment(), name)
	}
	return stock
})
