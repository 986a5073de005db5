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

var adapter = types.DefaultTypeAdapter

func float(f float64) ref.Val { return adapter.NativeToValue(value.Float(f)) }

// plain returns an optional's value, with null for none.
func plain(v ref.Val) ref.Val {
	optional, ok := v.(*types.Optional)
	switch {
	case !ok:
		return v
	case optional.HasValue():
		return plain(optional.GetValue())
	}
	return types.NullValue
}

func isAbsent(v ref.Val) bool {
	_, optional := v.(*types.Optional)
	return optional && plain(v) == types.NullValue
}

// native turns a CEL value into JSON. Times, durations and bytes become text.
func native(v ref.Val) (any, error) {
	switch v := plain(v).(type) {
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
		return nativeList(v)
	case traits.Mapper:
		return nativeObject(v)
	}
	return nil, fmt.Errorf("a %s is not JSON", v.Type().TypeName())
}

func nativeList(v traits.Lister) (any, error) {
	if list, ok := v.Value().([]any); ok && isJSON(list) {
		return list, nil
	}
	list := make([]any, 0, size(v))
	for _, item := range items(v) {
		converted, err := native(item)
		if err != nil {
			return nil, err
		}
		if !isAbsent(item) {
			list = append(list, converted)
		}
	}
	return list, nil
}

func nativeObject(v traits.Mapper) (any, error) {
	if object, ok := v.Value().(map[string]any); ok && isJSON(object) {
		return object, nil
	}
	object := make(map[string]any, size(v))
	for _, key := range sortedKeys(v) {
		item := v.Get(key)
		converted, err := native(item)
		if err != nil {
			return nil, err
		}
		if !isAbsent(item) {
			object[keyText(key)] = converted
		}
	}
	return object, nil
}

// isJSON reports whether v is in package value's form, as all is that came from a Scope.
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

func items(v traits.Iterable) []ref.Val {
	var list []ref.Val
	for it := v.Iterator(); it.HasNext() == types.True; {
		list = append(list, it.Next())
	}
	return list
}

// keyText is a value as the key of an object, which in JSON is always text.
func keyText(key ref.Val) string {
	if s, ok := key.(types.String); ok {
		return string(s)
	}
	v, _ := native(key)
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
