package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

// kindRule gives a kind's own keys, and reads them.
type kindRule struct {
	kind Kind
	keys []string
	read func(p *parser, o *object, s *Step)
}

var commonKeys = []string{"id", "description", "if", "set", "next"}

// kindRules has foreach before steps, since a foreach has "steps" too.
func kindRules() []kindRule {
	return []kindRule{
		{Use, []string{"input", "timeout", "retry", "idempotent", "output_schema"}, (*parser).use},
		{Value, nil, func(_ *parser, o *object, s *Step) { s.Template = o.template("value") }},
		{Switch, nil, (*parser).cases},
		{Foreach, []string{"as", "concurrency", "on_error", "steps", "output"}, (*parser).foreach},
		{Parallel, nil, (*parser).parallel},
		{Interrupt, []string{"role", "timeout"}, (*parser).interrupt},
		{Subworkflow, []string{"version", "input"}, (*parser).subworkflow},
		{Sleep, nil, func(_ *parser, o *object, s *Step) { s.Template = o.duration("sleep") }},
		{Fail, nil, (*parser).fail},
		{Group, []string{"output", "timeout"}, (*parser).group},
	}
}

var stepKeys = []string{
	"id", "use", "input", "value", "switch", "steps", "foreach", "parallel", "interrupt", "workflow", "sleep", "fail",
	"next", "if", "set", "output", "description", "timeout", "retry", "idempotent", "output_schema",
	"as", "concurrency", "on_error", "role", "version",
}

func isID(s string) bool {
	return len(s) <= 128 && !strings.HasPrefix(s, "-") && schema.IsName(strings.ReplaceAll(s, "-", "_"))
}

func (p *parser) parseStep(v any, path string, b *Block) {
	defer func(outer string) { p.step = outer }(p.step)
	given, _ := v.(map[string]any)
	p.step, _ = given["id"].(string)
	o := p.object(v, path, "a step", stepKeys)
	if o == nil {
		return
	}
	s := &Step{Path: path, Block: b, Index: len(b.Steps), Order: len(p.workflow.Steps)}
	b.Steps, p.workflow.Steps = append(b.Steps, s), append(p.workflow.Steps, s)
	p.identify(o, s)
	o.text("description")
	s.If, s.Routes = o.template("if"), p.routes(o)
	if _, ok := typed[map[string]any](o, "set", "an object of state keys"); ok {
		s.Set = o.template("set")
	}
	p.readKind(o, s)
	s.InputLost = o.strange && !o.has("input")
	if s.Broken && (o.has("steps") || o.has("switch") || o.has("parallel")) {
		p.workflow.Incomplete = true
	}
	s.Inner = slices.Clip(p.workflow.Steps[s.Order+1:])
}

func (p *parser) identify(o *object, s *Step) {
	id, ok := typed[string](o, "id", "a string")
	s.ID = id
	switch first := p.workflow.ByID[id]; {
	case !o.has("id"):
		p.problem(s.Path, `a step needs an "id"`).Fix = Put("add", s.Path+"/id", fmt.Sprint("step_", s.Order+1))
	case !ok:
	case first != nil:
		p.add(diag.Problem(diag.DuplicateStep, o.at("id"), "the id %q is already that of the step at %s", id, first.Path))
	default:
		if !isID(id) {
			p.problem(o.at("id"), `a step's id is up to 128 of A-Z, a-z, 0-9, "_" and "-", and starts with a letter or "_"`)
		}
		p.workflow.ByID[id] = s
	}
}

func (p *parser) readKind(o *object, s *Step) {
	rules := kindRules()
	given := slices.DeleteFunc(slices.Clone(rules), func(r kindRule) bool {
		return !o.has(string(r.kind)) || r.kind == Group && o.has("foreach")
	})
	rule := kindRule{kind: Plain}
	switch {
	case len(given) > 1:
		s.Broken = true
		p.problem(s.Path, "a step has one kind, and this has both %q and %q; make it two steps", given[0].kind, given[1].kind)
		return
	case len(given) == 1:
		rule = given[0]
	case o.strange:
		s.Broken = true
		return
	case !o.has("set") && !o.has("next") || o.has("input"):
		s.Broken = true
		p.problem(s.Path, `the step has no kind: give it one of use, value, switch, steps, foreach, parallel, interrupt, workflow, sleep, fail, or a "set"`)
		return
	}
	for _, key := range value.Keys(o.values) {
		if key != string(rule.kind) && !slices.Contains(commonKeys, key) && !slices.Contains(rule.keys, key) {
			p.misplaced(o, key, rules)
		}
	}
	if s.Kind = rule.kind; rule.read != nil {
		rule.read(p, o, s)
	}
}

func (p *parser) misplaced(o *object, key string, rules []kindRule) {
	var kinds []string
	for _, rule := range rules {
		if slices.Contains(rule.keys, key) {
			kinds = append(kinds, string(rule.kind))
		}
	}
	p.problem(o.at(key), "%q goes only on a step of kind %s%s", key, strings.Join(kinds, " or "), keyAdvice[key])
}

func (p *parser) routes(o *object) []Route {
	switch next := o.values["next"].(type) {
	case string:
		return []Route{p.route("", next, o.at("next"))}
	case map[string]any:
		var routes []Route
		for _, outcome := range value.Keys(next) {
			routes = append(routes, p.route(outcome, next[outcome], value.Key(o.at("next"), outcome)))
		}
		return routes
	}
	typed[string](o, "next", `a step's id, "$end" or {outcome: target}`)
	return nil
}

func (p *parser) route(outcome string, target any, path string) Route {
	id, _ := target.(string)
	if id == "" {
		p.problem(path, `a target is a step's id or "$end"`)
		id = End
	}
	return Route{outcome, id, path}
}
