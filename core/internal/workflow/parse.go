package workflow

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// MaxNesting bounds blocks and subworkflows inside one another.
const MaxNesting = 32

// NameRule says what IsName accepts.
const NameRule = `up to 128 letters, digits, "_", "-" and ".", starting with a letter, a digit or "_"`

// IsName reports whether s can be the id of a draft, an artifact or a deployment.
func IsName(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	isStrange := func(r rune) bool { return !inWord(r) && r != '.' && r != '-' }
	return inWord(first) && !unicode.IsMark(first) && utf8.RuneCountInString(s) <= 128 && !strings.ContainsFunc(s, isStrange)
}

func inWord(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N) }

type parser struct {
	workflow    *Workflow
	maxSteps    int
	tooLarge    *diag.Diagnostic
	diagnostics []diag.Diagnostic
	// entries counts the items of the lists of steps, also those that are no step.
	entries int
	// step is the id that diagnostics get.
	step string
}

var documentKeys = []string{"name", "description", "input_schema", "state_schema", "output_schema", "steps", "output", "$schema"}

// Parse reads a decoded document. It always returns a Workflow, of what could be
// understood. A document past a limit gives one diagnostic, of code too_large.
func Parse(doc any, maxSteps int) (*Workflow, []diag.Diagnostic) {
	w := &Workflow{Input: schema.Any, Body: &Block{}, ByID: map[string]*Step{}}
	p := &parser{workflow: w, maxSteps: maxSteps}
	o := p.object(doc, "", "a workflow", documentKeys)
	if o == nil {
		o = &object{p: p}
	} else {
		w.Name, w.Description = p.name(o), o.text("description")
		w.Body = p.block(o, nil, true)
	}
	if s := p.schema(o, "input_schema"); s != nil {
		w.Input = s
	}
	w.Output = p.schema(o, "output_schema")
	w.State = p.state(o)
	if p.tooLarge != nil {
		empty, _ := Parse(map[string]any{}, maxSteps)
		return empty, []diag.Diagnostic{*p.tooLarge}
	}
	return w, p.diagnostics
}

func (p *parser) problem(path, format string, args ...any) *diag.Diagnostic {
	return p.add(diag.Problem(diag.InvalidDocument, path, format, args...))
}

func (p *parser) add(d diag.Diagnostic) *diag.Diagnostic {
	d.Step = p.step
	p.diagnostics = append(p.diagnostics, d)
	return &p.diagnostics[len(p.diagnostics)-1]
}

func (p *parser) template(v any, path string) *expr.Template {
	t, problems := expr.Parse(v, path)
	for _, d := range problems {
		p.add(d)
	}
	return t
}

func (p *parser) name(o *object) string {
	name, ok := typed[string](o, "name", "a string")
	if !o.has("name") {
		p.problem("", `a workflow needs a "name", which becomes its artifact's id`)
	} else if ok && !IsName(name) {
		d := p.problem(o.at("name"), "a name is %s", NameRule)
		if plain := strings.Join(strings.FieldsFunc(name, func(r rune) bool { return !inWord(r) }), "_"); IsName(plain) {
			d.Fix = Put("replace", o.at("name"), plain)
		}
	}
	return name
}

// block reads the "steps" and "output" of o.
func (p *parser) block(o *object, owner *Step, needsSteps bool) *Block {
	b := &Block{Path: o.path, Owner: owner}
	list, ok := typed[[]any](o, "steps", "a list of steps")
	if !ok && (needsSteps || o.has("steps")) {
		p.workflow.Incomplete, b.Unread = true, true
	}
	if needsSteps && !o.has("steps") && !o.strange {
		p.problem(o.path, `"steps" is missing`)
	}
	for i, v := range list {
		if p.pastLimit(b, o.at("steps")) {
			break
		}
		p.parseStep(v, value.Index(o.at("steps"), i), b)
	}
	b.Output = o.template("output")
	return b
}

func (p *parser) pastLimit(b *Block, path string) bool {
	if p.entries++; p.entries > p.maxSteps {
		p.tooLarge = new(diag.Problem(diag.TooLarge, path, "the workflow has more steps than max_workflow_steps (%d)", p.maxSteps))
	} else if b.Depth() > MaxNesting {
		p.tooLarge = new(diag.Problem(diag.TooLarge, path, "blocks are nested more than %d deep (max_depth)", MaxNesting))
	}
	return p.tooLarge != nil
}

// schema returns nil for an absent key.
func (p *parser) schema(o *object, key string) *schema.Schema {
	if !o.has(key) {
		return nil
	}
	return p.schemaAt(o.values[key], o.at(key))
}

func (p *parser) schemaAt(doc any, path string) *schema.Schema {
	if meant := schema.FromFields(doc); meant != nil {
		p.problem(path, `this is a JSON Schema, so its fields go under "properties": {"type": "object", "properties": {…}}`).Fix = Put("replace", path, meant)
		return schema.Any
	}
	s, notes := schema.New(doc)
	for _, note := range notes {
		d := p.problem(path+note.Path, "%s", note.Message)
		if note.Rename != "" {
			d.Fix = Move(d.Path, value.Key(d.Path[:strings.LastIndex(d.Path, "/")], note.Rename))
		} else if note.Replace != "" {
			d.Fix = Put("replace", d.Path, note.Replace)
		}
	}
	if len(notes) > 0 {
		return schema.Any // What is left of it would only mislead the check.
	}
	p.checkProperties(doc, s.Type, path)
	return s
}

// checkProperties finds the defaults that break their own schema, and the
// misspelt names in "required".
func (p *parser) checkProperties(doc any, t *schema.Type, path string) {
	node, _ := doc.(map[string]any)
	props, _ := node["properties"].(map[string]any)
	required, _ := node["required"].([]any)
	for i, item := range required {
		name, _ := item.(string)
		if props[name] != nil {
			continue
		}
		if near := diag.Nearest(name, value.Keys(props)); len(near) > 0 && node["allOf"] == nil && node["$ref"] == nil && !t.Required[near[0]] {
			at := value.Index(path+"/required", i)
			d := p.add(diag.Warning(diag.UnknownField, at, `%q is required but is not in "properties"; did you mean %q?`, name, near[0]))
			d.Fix = Put("replace", at, near[0])
		}
	}
	for _, name := range value.Keys(props) {
		prop, _ := props[name].(map[string]any)
		at := value.Key(path+"/properties", name)
		if t.Props[name] == nil {
			continue
		}
		if issues := t.Props[name].Check(prop["default"]); prop["default"] != nil && len(issues) > 0 {
			p.add(diag.Problem(issues[0].Code, at+"/default", "the default doesn't fit its schema: %s", schema.Summary(issues)))
		}
		p.checkProperties(prop, t.Props[name], at)
	}
}
