package expr

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/wf/wf/core/internal/value"
)

// adapter turns Go values into CEL values. It wraps a list or an object, and doesn't copy it.
var adapter = types.DefaultTypeAdapter

// fromFloat returns a number as package value holds it, where a whole one is an integer.
func fromFloat(f float64) ref.Val { return adapter.NativeToValue(value.Float(f)) }

// orNull returns an optional's value, or null if it has none. Any other value is returned as it is.
func orNull(v ref.Val) ref.Val {
	optional, ok := v.(*types.Optional)
	switch {
	case !ok:
		return v
	case optional.HasValue():
		return orNull(optional.GetValue())
	}
	return types.NullValue
}

// isAbsent reports whether v is an optional that has no value, or only null.
func isAbsent(v ref.Val) bool {
	_, optional := v.(*types.Optional)
	return optional && orNull(v) == types.NullValue
}

// toJSON turns a CEL value into JSON, in the form of package value. Times,
// durations and bytes become text. An absent optional is left out of a list or an object.
func toJSON(v ref.Val) (any, error) {
	switch v := orNull(v).(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.String:
		return v.Value(), nil
	case types.Uint:
		return value.Uint(uint64(v)), nil
	case types.Double:
		if math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) {
			return nil, errors.New("the result is not a finite number")
		}
		return value.Float(float64(v)), nil
	case types.Bytes:
		return strings.ToValidUTF8(string(v), "\uFFFD"), nil
	case types.Timestamp:
		return v.Format(time.RFC3339Nano), nil
	case types.Duration:
		return v.String(), nil
	case *types.Type:
		return v.TypeName(), nil
	case traits.Lister:
		return listToJSON(v)
	case traits.Mapper:
		return objectToJSON(v)
	}
	return nil, fmt.Errorf("a %s is not JSON", v.Type().TypeName())
}

func listToJSON(v traits.Lister) (any, error) {
	if list, ok := v.Value().([]any); ok && isJSON(list) {
		return list, nil
	}
	list := make([]any, 0, size(v))
	for _, item := range items(v) {
		converted, err := toJSON(item)
		if err != nil {
			return nil, err
		}
		if !isAbsent(item) {
			list = append(list, converted)
		}
	}
	return list, nil
}

func objectToJSON(v traits.Mapper) (any, error) {
	if object, ok := v.Value().(map[string]any); ok && isJSON(object) {
		return object, nil
	}
	object := make(map[string]any, size(v))
	for _, key := range sortedKeys(v) {
		item := v.Get(key)
		converted, err := toJSON(item)
		if err != nil {
			return nil, err
		}
		if !isAbsent(item) {
			object[keyText(key)] = converted
		}
	}
	return object, nil
}

// isJSON reports whether v is in package value's form, as everything from a
// Scope is. Such a value needs no copy.
func isJSON(v any) bool {
	switch v := v.(type) {
	case nil, bool, int64, string:
		return true
	case uint64:
		return v > math.MaxInt64
	case float64:
		return !math.IsInf(v, 0) && value.Float(v) == any(v)
	case []any:
		return v != nil && !slices.ContainsFunc(v, func(item any) bool { return !isJSON(item) })
	case map[string]any:
		for _, item := range v {
			if !isJSON(item) {
				return false
			}
		}
		return v != nil
	}
	return false
}

func size(v traits.Sizer) int { return int(v.Size().(types.Int)) }

// items returns a new slice of a list's items, or of an object's keys in any order.
func items(v traits.Iterable) []ref.Val {
	var list []ref.Val
	iterator := v.Iterator()
	for iterator.HasNext() == types.True {
		list = append(list, iterator.Next())
	}
	return list
}

// keyText is a value as the key of an object, which in JSON is always text.
func keyText(key ref.Val) string {
	if s, ok := key.(types.String); ok {
		return string(s)
	}
	v, _ := toJSON(key) // A key that is not JSON counts as null.
	return value.Text(v)
}

func sortedKeys(m traits.Mapper) []ref.Val {
	keys := items(m)
	slices.SortFunc(keys, func(a, b ref.Val) int { return strings.Compare(keyText(a), keyText(b)) })
	return keys
}

// typeName names a value's type as JSON Schema does.
func typeName(v ref.Val) string {
	switch v.(type) {
	case types.Null:
		return "null"
	case types.Bool:
		return "boolean"
	case types.Int, types.Uint:
		return "integer"
	case types.Double:
		return "number"
	case types.Timestamp:
		return "timestamp"
	case types.Duration:
		return "duration"
	case *types.Optional:
		return "an optional value"
	case traits.Lister:
		return "array"
	case traits.Mapper:
		return "object"
	}
	return v.Type().TypeName()
}
