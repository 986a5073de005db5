package value

import "maps"

// MergePatch applies a JSON Merge Patch (RFC 7396): objects are merged at any depth, null removes
// a field, and any other value replaces it. It modifies neither argument.
func MergePatch(target any, patch map[string]any) map[string]any {
	merged := map[string]any{}
	if object, isObject := target.(map[string]any); isObject {
		maps.Copy(merged, object)
	}
	for key, change := range patch {
		switch change := change.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			merged[key] = MergePatch(merged[key], change)
		default:
			merged[key] = change
		}
	}
	return merged
}
