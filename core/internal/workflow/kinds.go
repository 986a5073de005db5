package workflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
)

var (
	refKeys       = []string{"source", "capability"}
	retryKeys     = []string{"attempts", "backoff"}
	caseKeys      = []string{"when", "next", "steps", "output"}
	branchKeys    = []string{"steps", "output"}
	interruptKeys = []string{"message", "request", "resume_schema", "outcomes", "timeout", "role"}
)

func (p *parser) input(o *object) *expr.Template {
	return cmp.Or(o.template("input"), p.template(map[string]any{}, o.at("input")))
}

func (p *parser) use(o *object, s *Step) {
	if name, ok := o.values["use"].(string); ok {
		s.Capability.Name = name
	} else if ref := p.object(o.values["use"], o.at("use"), `"use", if not a name,`, refKeys); ref != nil {
		s.Capability = Ref{ref.text("source"), ref.text("capability")}
		if s.Broken = s.Capability.Source == "" || s.Capability.Name == ""; s.Broken && !ref.strange {
			p.problem(o.at("use"), `"use" needs both "source" and "capability"`)
		}
	} else {
		s.Broken = true
	}
	s.Input, s.Timeout, s.OutputSchema = p.input(o), o.duration("timeout"), p.schema(o, "output_schema")
	if idempotent, ok := typed[bool](o, "idempotent", "true or false"); ok {
		s.Idempotent = &idempotent
	}
	s.Retry = p.retry(o)
}

func (p *parser) retry(step *object) Retry {
	retry := Retry{Attempts: 1, Backoff: time.Second}
	if n, isCount := step.values["retry"].(int64); isCount && n > 0 {
		p.problem(step.at("retry"), `"retry" is an object: {"attempts": %d}`, n).
			Fix = Put("replace", step.at("retry"), map[string]any{"attempts": n})
		return retry
	}
	if !step.has("retry") {
		return retry
	}
	o := p.object(step.values["retry"], step.at("retry"), `"retry"`, retryKeys)
	if o == nil {
		return retry
	}
	retry.Attempts = o.count("attempts", 3)
	if backoff := o.duration("backoff"); backoff != nil {
		var err error
		if retry.Backoff, err = ParseDuration(backoff.Source); err != nil {
			p.problem(backoff.Path, "%v", err)
		}
	}
	return retry
}

func (p *parser) cases(step *object, s *Step) {
	list, ok := typed[[]any](step, "switch", `a list of cases, such as [{"when": "${…}", "next": "a"}]`)
	s.Broken = !ok
	for i, v := range list {
		o := p.object(v, value.Index(step.at("switch"), i), "a case", caseKeys)
		if o == nil {
			continue
		}
		c := Case{When: o.template("when")}
		if c.When == nil && i < len(list)-1 && !o.strange {
			p.problem(o.path, `only the last case may leave out "when"`)
		}
		if o.has("next") {
			c.Jump = p.route("", o.values["next"], o.at("next"))
		}
		c.Body = p.block(o, s, false)
		s.Cases = append(s.Cases, c)
	}
}

func (p *parser) group(o *object, s *Step) {
	s.Timeout, s.Blocks = o.duration("timeout"), []*Block{p.block(o, s, true)}
}

var reservedNames = []string{"input", "state", "steps", "errors", "run", "index", "true", "false", "null", "in"}

func (p *parser) foreach(o *object, s *Step) {
	s.Template, s.As = o.template("foreach"), cmp.Or(o.text("as"), "item")
	if !schema.IsName(s.As) || slices.Contains(reservedNames, s.As) {
		p.problem(o.at("as"), `%q can't name the item; take a plain word, such as "row"`, s.As)
	}
	s.Concurrency, s.KeepGoing = o.count("concurrency", 1), o.choice("on_error", "fail", "continue") == "continue"
	s.Blocks = []*Block{p.block(o, s, true)}
}

func (p *parser) parallel(step *object, s *Step) {
	branches, ok := typed[map[string]any](step, "parallel", `an object of branches, such as {"a": {"steps": […]}}`)
	s.Broken = !ok
	for _, name := range value.Keys(branches) {
		path, branch := value.Key(step.at("parallel"), name), branches[name]
		if !isID(name) {
			p.problem(path, `a branch's name is made of A-Z, a-z, 0-9, "_" and "-", and starts with a letter or "_"`)
		}
		if list, isList := branch.([]any); isList {
			branch = map[string]any{"steps": list}
			p.problem(path, `a branch is an object: {"steps": […]}`).Fix = Put("replace", path, branch)
		}
		o := p.object(branch, path, "a branch", branchKeys)
		if o == nil {
			s.Broken = true
			continue
		}
		b := p.block(o, s, true)
		b.Name, s.Blocks = name, append(s.Blocks, b)
	}
}

func (p *parser) interrupt(step *object, s *Step) {
	given := step.values["interrupt"]
	if message, isText := given.(string); isText {
		given = map[string]any{"message": message}
		p.problem(step.at("interrupt"), `"interrupt" is an object: {"message": …}`).Fix = Put("replace", step.at("interrupt"), given)
	}
	o := p.object(given, step.at("interrupt"), `"interrupt"`, interruptKeys)
	if s.Broken = o == nil; s.Broken {
		return
	}
	s.Template, s.Request = o.template("message"), o.template("request")
	s.ResumeSchema = cmp.Or(p.schema(o, "resume_schema"), schema.Any)
	for _, key := range []string{"role", "timeout"} {
		if o.has(key) && step.has(key) {
			p.problem(step.at(key), `%q is given both here and in "interrupt"`, key)
		}
	}
	roles := []string{"operator", "author", "admin"}
	s.Role = cmp.Or(o.choice("role", roles...), step.choice("role", roles...), "operator")
	s.Timeout = cmp.Or(o.duration("timeout"), step.duration("timeout"))
	outcomes, _ := typed[[]any](o, "outcomes", "a list of names")
	for i, v := range outcomes {
		if name, _ := v.(string); name == "" || name == Error || name == TimedOut || name == InDoubt || slices.Contains(s.Outcomes, name) {
			p.problem(value.Index(o.at("outcomes"), i), `an outcome is a name that stands once, other than "error", "timeout" and "in_doubt"`)
		} else {
			s.Outcomes = append(s.Outcomes, name)
		}
	}
	if s.Outcomes == nil {
		s.Outcomes = []string{"submitted"}
	}
}

func (p *parser) subworkflow(o *object, s *Step) {
	name, ok := typed[string](o, "workflow", "an artifact's id")
	s.Workflow, s.Broken, s.Version, s.Input = name, !ok, o.count("version", 0), p.input(o)
}

func (p *parser) fail(o *object, s *Step) {
	s.Template = o.template("fail")
	for _, key := range []string{"next", "set"} {
		if o.has(key) {
			p.problem(o.at(key), `a "fail" step fails its block, so its %q would never be used`, key).
				Fix = []diag.PatchOp{{Op: "remove", Path: o.at(key)}}
		}
	}
	s.Routes, s.Set = nil, nil
}
