package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

var nextAliases = []string{"goto", "then"}

// commonKeys may stand on a step of any kind.
var commonKeys = withFeatures(stepScope, []key{
	{
		name:     "id",
		doc:      "Unique in the workflow.",
		schema:   `{"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_-]{0,127}$"}`,
		form:     formField{control: graphControl},
		required: true,
		aliases:  []string{"name"},
	},
	descriptionKey,
	{
		name:    "if",
		doc:     "When false, the step is skipped.",
		schema:  conditionSchema,
		form:    formField{label: "Run only if"},
		aliases: []string{"when", "condition"},
	},
	{
		name:   "set",
		doc:    "State keys, and the templates written to them once the step has succeeded.",
		schema: `{"type": "object"}`,
		form: formField{
			label:   "Remember",
			hint:    "What to write to the state once the step has succeeded.",
			control: stateControl,
		},
	},
	{
		name:    "next",
		doc:     `A step of the same block, "$end", or {outcome: target}.`,
		schema:  `{"type": ["string", "object"], "additionalProperties": {"type": "string"}}`,
		form:    formField{control: graphControl},
		aliases: nextAliases,
	},
	undoKey,
})

// step reads one item of a block's list of steps, and adds it to the block and the workflow.
func (p *parser) step(v any, path string, b *Block) {
	outerID := p.stepID
	defer func() { p.stepID = outerID }()
	given, _ := v.(map[string]any)
	p.stepID, _ = given["id"].(string)
	if b.IsUndo {
		p.stepID = b.Owner.ID + "." + UndoName
	}

	o := p.object(v, path, kinds.step)
	if o == nil {
		return
	}
	s := &Step{
		Path:        path,
		Block:       b,
		Index:       len(b.Steps),
		Order:       len(p.workflow.Steps),
		description: Describe(Plain),
	}
	b.Steps = append(b.Steps, s)
	p.workflow.Steps = append(p.workflow.Steps, s)
	outer := p.current
	p.current = s
	defer func() { p.current = outer }()

	p.readCommonKeys(o, s)
	p.readKind(o, s)
	s.InputLost = o.hasUnknownKey && !o.has("input")
	if s.Broken && mayHoldSteps(o) {
		p.workflow.Incomplete = true
	}
	// The steps that were read since s was added are the ones inside it.
	s.Inner = slices.Clip(p.workflow.Steps[s.Order+1:])
	p.readUndo(o, s)
}

func (p *parser) readCommonKeys(o *object, s *Step) {
	p.readID(o, s)
	o.text("description") // It is only checked, since nothing that runs needs it.
	s.If = o.template("if")
	s.Routes = p.routes(o)
	if p.undo != nil && o.has("set") {
		p.problem(o.at("set"), `an undo sees the state as it was after its step, and can't change it; move this "set" to the step that the failure is routed to`)
		return
	}
	if _, ok := typed[map[string]any](o, "set", "an object of state keys"); ok {
		s.Set = o.template("set")
	}
}

func (p *parser) readID(o *object, s *Step) {
	if s.Block.IsUndo {
		p.nameUndoStep(o, s)
		return
	}
	if !o.has("id") {
		d := p.problem(s.Path, `a step needs an "id"`)
		d.Fix = Put("add", s.Path+"/id", fmt.Sprint("step_", s.Order+1))
		return
	}
	id, ok := typed[string](o, "id", "a string")
	if !ok {
		return
	}
	s.ID = id
	if first := p.workflow.ByID[id]; first != nil {
		p.add(diag.Problem(diag.DuplicateStep, o.at("id"), "the id %q is already that of the step at %s", id, first.Path))
		return
	}
	if !isID(id) {
		p.problem(o.at("id"), idRule)
	}
	p.workflow.ByID[id] = s
}

// readKind finds the step's kind, and lets its description read the keys that belong to it.
func (p *parser) readKind(o *object, s *Step) {
	d := p.findKind(o)
	if d == nil {
		s.Broken = true
		return
	}
	s.Kind = d.Kind
	s.description = d
	for _, name := range value.Keys(o.values) {
		if name == d.key.name || findKey(commonKeys, name) != nil {
			continue
		}
		if k := findKey(d.otherKeys, name); k != nil {
			p.need(k.feature)
		} else {
			p.reportMisplacedKey(o, name)
		}
	}
	if d.read != nil {
		d.read(p, o, s)
	}
}

// findKind returns nil if the step's kind can't be told. The cause has then been reported.
func (p *parser) findKind(o *object) *Description {
	var given []*Description
	for _, d := range kinds.byPrecedence {
		if o.has(d.key.name) && !anyTakes(given, d.key.name) {
			given = append(given, d)
		}
	}
	if len(given) == 1 {
		return given[0]
	}
	if len(given) > 1 {
		p.problem(o.path, "a step has one kind, and this has both %q and %q; make it two steps",
			given[0].Kind, given[1].Kind)
		return nil
	}
	if o.hasUnknownKey {
		return nil // That key was probably meant as the kind.
	}
	setsOrRoutes := o.has("set") || o.has("next")
	if setsOrRoutes && !o.has("input") {
		return Describe(Plain)
	}
	p.problem(o.path, `the step has no kind: give it one of %s, or a "set"`, joinKinds(kinds.listed, ", "))
	return nil
}

// reportMisplacedKey reports a key that only steps of other kinds take.
func (p *parser) reportMisplacedKey(o *object, name string) {
	var takers []*Description
	for _, d := range kinds.byPrecedence {
		if d.takes(name) {
			takers = append(takers, d)
		}
	}
	p.problem(o.at(name), "%q goes only on a step of kind %s%s", name, joinKinds(takers, " or "), keyAdvice[name])
}

func joinKinds(descriptions []*Description, separator string) string {
	names := make([]string, len(descriptions))
	for i, d := range descriptions {
		names[i] = string(d.Kind)
	}
	return strings.Join(names, separator)
}

// routes reads "next", which is one target or an object of them by outcome.
func (p *parser) routes(o *object) []Route {
	if targets, ok := o.values["next"].(map[string]any); ok {
		var routes []Route
		for _, outcome := range value.Keys(targets) {
			routes = append(routes, p.route(outcome, targets[outcome], value.Key(o.at("next"), outcome)))
		}
		return routes
	}
	target, ok := typed[string](o, "next", `a step's id, "$end" or {outcome: target}`)
	if !ok {
		return nil
	}
	return []Route{p.route("", target, o.at("next"))}
}

// route reads one target. A wrong one is reported, and then read as the block's end.
func (p *parser) route(outcome string, target any, path string) Route {
	id, _ := target.(string)
	if id == "" {
		p.problem(path, `a target is a step's id or "$end"`)
		id = End
	}
	return Route{Outcome: outcome, Target: id, Path: path}
}
