package workflow

import (
	"cmp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
)

var documentObject = newObjectType("document", "a workflow", []key{
	{
		name:     "name",
		doc:      "The artifact's id.",
		form:     formField{hint: "It is published under this name. Another name makes another workflow."},
		schema:   `{"type": "string", "maxLength": 128}`,
		required: true,
		aliases:  []string{"id"},
	},
	withForm(descriptionKey, formField{isCommon: true}),
	titleKey,
	concurrencyKey,
	{
		name:    "input_schema",
		doc:     "JSON Schema of a run's input.",
		form:    formField{label: "Inputs", hint: "What a run is started with. Steps read them as input.", isCommon: true},
		schema:  jsonSchemaSchema,
		aliases: []string{"parameters"},
		forms:   []string{fileFeature, refByIDFeature},
	},
	varsSchemaKey,
	stateSchemaKey,
	{
		name:   "output_schema",
		doc:    "JSON Schema of the output. Default: inferred.",
		schema: jsonSchemaSchema,
		form:   formField{label: "Fields of the output", hint: "The output is checked against them. Without them, its type is inferred."},
	},
	{name: "check_formats", doc: "Refuse a string that breaks a format, such as email, of this workflow's schemas.", schema: booleanSchema},
	required(stepsKey),
	withForm(outputKey, formField{hint: "What a run gives. If it is empty, that is the output of the last step.", isCommon: true}),
	{name: "$schema", doc: "Where an editor finds this schema.", schema: stringSchema, form: formField{label: "Schema address"}},
})

// parser holds what one call of Parse has found so far.
type parser struct {
	// current is the innermost step that is being read, or nil.
	current *Step

	workflow    *Workflow
	diagnostics []diag.Diagnostic
	// stepID is the id of the step that is being read, which diagnostics name.
	stepID string
	// undo is the one that is being read, or nil.
	undo *Undo
	// checksFormats is the document's "check_formats".
	checksFormats bool

	maxSteps int
	// entries counts the items of the lists of steps, also those that are no step.
	entries int
	// tooLarge is set once the document exceeds a limit. No more steps are read then.
	tooLarge *diag.Diagnostic
}

// Parse reads a decoded document. It always returns a Workflow, of what could be
// understood. A document that exceeds a limit gives an empty Workflow and one
// diagnostic, of the code too_large.
func Parse(doc any, maxSteps int) (*Workflow, []diag.Diagnostic) {
	w := &Workflow{Body: &Block{}, ByID: map[string]*Step{}}
	p := &parser{workflow: w, maxSteps: maxSteps}
	o := p.object(doc, "", documentObject)
	if o == nil {
		o = &object{p: p} // The schemas and the state still get their defaults.
	} else {
		w.Name = p.name(o)
		w.Description = o.text("description")
		w.Title = o.textTemplate("title")
		w.Concurrency = readConcurrency(p, o)
		p.checksFormats, _ = o.boolean("check_formats")
		w.Vars = readVarsSchema(o)
		w.Body = p.block(o, nil)
	}
	w.Input = cmp.Or(o.schema("input_schema"), schema.Any)
	w.Output = o.schema("output_schema")
	w.State = p.state(o)
	if p.tooLarge != nil {
		empty, _ := Parse(map[string]any{}, maxSteps)
		return empty, []diag.Diagnostic{*p.tooLarge}
	}
	return w, p.diagnostics
}

// problem reports an error of the code invalid_document. Its result is as that of add.
func (p *parser) problem(path, format string, args ...any) *diag.Diagnostic {
	return p.add(diag.Problem(diag.InvalidDocument, path, format, args...))
}

// add reports a diagnostic. The caller may give the result a fix, until the next one is added.
func (p *parser) add(d diag.Diagnostic) *diag.Diagnostic {
	d.Step = p.stepID
	p.diagnostics = append(p.diagnostics, d)
	return &p.diagnostics[len(p.diagnostics)-1]
}

func (p *parser) template(v any, path string) *expr.Template {
	t, problems := expr.Parse(v, path)
	for _, d := range problems {
		p.add(d)
	}
	for _, feature := range t.Needs() {
		p.need(feature)
	}
	if p.current != nil {
		p.current.Templates = append(p.current.Templates, t)
	}
	if p.undo != nil {
		p.undo.noteReads(t)
	}
	return t
}

func (p *parser) name(o *object) string {
	if !o.has("name") {
		p.problem("", `a workflow needs a "name", which becomes its artifact's id`)
		return ""
	}
	name, ok := typed[string](o, "name", "a string")
	if ok && !IsName(name) {
		d := p.problem(o.at("name"), "a name is %s", NameRule)
		if joined := joinWords(name); IsName(joined) {
			d.Fix = Put("replace", d.Path, joined)
		}
	}
	return name
}
