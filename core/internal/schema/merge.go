package schema

import "maps"

// maxMergeDepth bounds the merging of objects that no author wrote out, since their types may be cyclic.
const maxMergeDepth = 4

// MergePatch returns the type of what value.MergePatch gives. The patch is an Object.
func MergePatch(target, patch *Type) *Type { return mergePatch(0, target, patch) }

func mergePatch(depth int, target, patch *Type) *Type {
	merged := &Type{Kind: Object, Literal: patch.Literal, Props: map[string]*Type{}, Required: map[string]bool{}}
	if target = target.NonNull(); target.Kind == Object {
		maps.Copy(merged.Props, target.Props)
		maps.Copy(merged.Required, target.Required)
		merged.Extra = target.Extra
	} else if target.Kind == Dyn || target.Can(Object) {
		merged.Extra = DynType
	}
	if patch.Extra != nil {
		merged.Extra = DynType
	}
	for name, change := range patch.Props {
		merged.patchField(depth, name, change, patch.Required[name])
	}
	return merged
}

// patchField applies one field of a patch to an object type that is being built. IsCertain says that the patch always has the field.
func (t *Type) patchField(depth int, name string, change *Type, isCertain bool) {
	if change.Kind == Null {
		delete(t.Props, name)
		delete(t.Required, name)
		return
	}
	before := orNever(t.fieldType(name))
	after := change.NonNull()
	if after.Kind == Object {
		if after.Literal || depth < maxMergeDepth {
			after = mergePatch(depth+1, before, after)
		} else {
			after = DynType
		}
	}
	t.Props[name] = after
	t.Required[name] = (isCertain || t.Required[name]) && !change.Can(Null)
}
