package schema

import "github.com/wf/wf/core/internal/value"

// locate returns the JSON Pointer of the innermost part of v that an error of jsonschema-go is about.
// The library names only the place in the schema. So v is cut down to one member at a time, and that
// member is to blame if the same error remains, unless it also remains without any member.
func locate(v any, failsAlike func(any) bool) string {
	switch v := v.(type) {
	case map[string]any:
		if failsAlike(map[string]any{}) {
			return ""
		}
		for _, key := range value.Keys(v) {
			failsAlone := func(member any) bool { return failsAlike(map[string]any{key: member}) }
			if failsAlone(v[key]) {
				return value.Key("", key) + locate(v[key], failsAlone)
			}
		}
	case []any:
		if failsAlike([]any{}) {
			return ""
		}
		failsAlone := func(item any) bool { return failsAlike([]any{item}) }
		for i, item := range v {
			if failsAlone(item) {
				return value.Index("", i) + locate(item, failsAlone)
			}
		}
	}
	return ""
}
