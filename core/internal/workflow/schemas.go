package workflow

import (
	"bytes"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// fileFeature is needed by a workflow that has {"$ref": "wf:file"} in a schema.
const fileFeature = "schema.file"

// refByIDFeature is needed by a workflow with a $ref that needs an "$id" or an "$anchor".
const refByIDFeature = "schema.ref_by_id"

// ParseSchema reads a JSON Schema that stands at path in a step's input, where only the check can tell that it is one.
func ParseSchema(doc any, path string) (*schema.Schema, []diag.Diagnostic) {
	p := &parser{workflow: &Workflow{}}
	s := p.schema(doc, path)
	return s, p.diagnostics
}

// schema reads a JSON Schema that the author wrote. If it has a mistake, the result
// accepts anything, since what is left of it would only mislead the check.
func (p *parser) schema(doc any, path string) *schema.Schema {
	if meant := schema.FromFields(doc); meant != nil {
		d := p.problem(path,
			`this is a JSON Schema, so its fields go under "properties": {"type": "object", "properties": {…}}`)
		d.Fix = Put("replace", path, meant)
		return schema.Any
	}
	read := schema.New
	if p.checksFormats {
		read = schema.NewCheckingFormats
	}
	s, notes := read(doc)
	if hasMistake := p.reportNotes(notes, path); hasMistake {
		return schema.Any
	}
	if s.RefersByID {
		p.need(refByIDFeature)
	}
	if s.HasFile() {
		p.need(fileFeature)
	}
	node, _ := doc.(map[string]any)
	p.checkProperties(node, s.Type, path)
	schema.Walk(doc, path, p.checkDefaultIsPlain)
	return s
}

// reportNotes makes a diagnostic of each note on the schema at path.
func (p *parser) reportNotes(notes []schema.Note, path string) (hasMistake bool) {
	for _, note := range notes {
		if note.Harmless {
			p.add(diag.Warning(diag.InvalidValue, path+note.Path, "%s", note.Message))
			continue
		}
		hasMistake = true
		d := p.problem(path+note.Path, "%s", note.Message)
		switch {
		case note.Rename != "":
			d.Fix = Rename(d.Path, note.Rename)
		case note.Replace != "":
			d.Fix = Put("replace", d.Path, note.Replace)
		}
	}
	return hasMistake
}

// checkDefaultIsPlain warns of a default that seems to expect a template's evaluation.
func (p *parser) checkDefaultIsPlain(node map[string]any, path string) {
	if given, ok := node["default"]; ok && bytes.Contains(value.Encode(given), []byte("${")) {
		p.add(diag.Warning(diag.LiteralReference, path+"/default",
			`a default is never evaluated, so its "${…}" stays text; leave the default out, `+
				`and give the value where the field is read, as in "${input.?day.orValue(run.started_at)}"`))
	}
}

// checkProperties finds, at any depth, the defaults that break their own schema and
// the misspelt names in "required". Node is the schema as written, and t its type.
func (p *parser) checkProperties(node map[string]any, t *schema.Type, path string) {
	p.checkRequired(node, t, path)
	props, _ := node["properties"].(map[string]any)
	for _, name := range value.Keys(props) {
		if t.Props[name] == nil {
			continue
		}
		prop, _ := props[name].(map[string]any)
		at := value.Key(path+"/properties", name)
		p.checkDefault(prop["default"], t.Props[name], at+"/default")
		p.checkProperties(prop, t.Props[name], at)
	}
}

func (p *parser) checkRequired(node map[string]any, t *schema.Type, path string) {
	if node["allOf"] != nil || node["$ref"] != nil {
		return // A required property may be declared there.
	}
	props, _ := node["properties"].(map[string]any)
	names, _ := node["required"].([]any)
	for i, item := range names {
		name, _ := item.(string)
		if props[name] != nil {
			continue
		}
		near := diag.Nearest(name, value.Keys(props))
		if len(near) == 0 || t.Required[near[0]] {
			continue
		}
		at := value.Index(path+"/required", i)
		d := p.add(diag.Warning(diag.UnknownField, at,
			`%q is required but is not in "properties"; did you mean %q?`, name, near[0]))
		d.Fix = Put("replace", at, near[0])
	}
}

func (p *parser) checkDefault(v any, t *schema.Type, path string) {
	if v == nil {
		return
	}
	if issues := t.Check(v); len(issues) > 0 {
		p.add(diag.Problem(issues[0].Code, path, "the default doesn't fit its schema: %s", schema.Summary(issues)))
	}
}
