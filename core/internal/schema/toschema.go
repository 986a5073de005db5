package schema

import "slices"

// Beyond these sizes, the parts of a written schema allow anything.
const (
	maxWrittenTypes = 2000
	maxWrittenDepth = 30
)

// Doc writes the type as a JSON Schema. Recursive parts, and those beyond a size limit, allow anything.
func (t *Type) Doc() map[string]any {
	w := schemaWriter{budget: maxWrittenTypes}
	return w.write(t, nil)
}

type schemaWriter struct {
	// budget is how many more types may be written.
	budget int
}

// write returns the schema of t, which lies inside the types in parents.
func (w *schemaWriter) write(t *Type, parents []*Type) map[string]any {
	w.budget--
	exceedsLimits := w.budget < 0 || len(parents) > maxWrittenDepth
	saysNothing := t.Kind == Dyn || t.Kind == Never
	if exceedsLimits || saysNothing || slices.Contains(parents, t) {
		return map[string]any{}
	}
	if t.IsFile {
		return map[string]any{"$ref": fileRef}
	}
	parents = append(parents, t)
	if t.Kind == Union {
		var alts []any
		for _, alt := range t.Alts {
			alts = append(alts, w.write(alt, parents))
		}
		return map[string]any{"anyOf": alts}
	}
	doc := map[string]any{"type": kindNames[t.Kind]}
	if t.hasDeclaredEnum() {
		doc["enum"] = t.Enum
	}
	switch t.Kind {
	case List:
		doc["items"] = w.write(t.Items, parents)
	case Object:
		w.writeFields(doc, t, parents)
	}
	return doc
}

// writeFields leaves out the keywords that a map doesn't need.
func (w *schemaWriter) writeFields(doc map[string]any, t *Type, parents []*Type) {
	isMap := t.Extra != nil && len(t.Props) == 0
	if isMap && t.Extra.Kind == Dyn {
		return
	}
	if t.Extra != nil {
		doc["additionalProperties"] = w.write(t.Extra, parents)
	}
	if isMap {
		return
	}
	props := map[string]any{}
	required := []any{}
	for _, name := range t.Names() {
		props[name] = w.write(t.Props[name], parents)
		if t.Required[name] {
			required = append(required, name)
		}
	}
	doc["properties"] = props
	doc["required"] = required
}
