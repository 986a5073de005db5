package contracts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

const maxVerdicts = 64

// verdict holds for as long as the sources give these same offers.
type verdict struct {
	offers      []*Offer
	diagnostics []diag.Diagnostic
}

// Judge says why an artifact can't run with these bindings, or what has changed
// since it was saved. The caller doesn't modify the result.
func (l *Library) Judge(ctx context.Context, a *Artifact, bindings []record.Binding, list Lister) []diag.Diagnostic {
	var problems []diag.Diagnostic
	var key string
	offers := make([]*Offer, len(a.Program.Sources))
	for i, logical := range a.Program.Sources {
		concrete := logical
		if at := slices.IndexFunc(bindings, func(b record.Binding) bool { return b.Logical == logical }); at >= 0 {
			concrete = bindings[at].Concrete
		} else if slices.Contains(a.Sources, logical) {
			problems = append(problems, diag.Problem(diag.BindingMissing, "/bindings",
				`the workflow uses %q, which has no binding; add {"logical_source": %[1]q, "concrete_source": <a source's id>}`, logical))
			continue
		}
		var err error
		if offers[i], err = l.Offer(ctx, concrete, list); err != nil {
			problems = append(problems, Unreachable(err, "/bindings"))
		}
		key += concrete + "\x00"
	}
	if problems != nil {
		return problems
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if known, seen := a.verdicts[key]; !seen || !slices.Equal(known.offers, offers) {
		if len(a.verdicts) >= maxVerdicts {
			clear(a.verdicts)
		}
		a.verdicts[key] = verdict{offers, drift(a, offers)}
	}
	return a.verdicts[key].diagnostics
}

// recheck runs the check again, with each pinned contract replaced by the live one.
type recheck struct {
	root     *Artifact
	offers   []*Offer
	programs map[*Artifact]*check.Program
	// changes describes what differs, by the field's name.
	changes     []change
	compared    map[*Contract]*Contract
	diagnostics []diag.Diagnostic
}

type change struct {
	field, text string
}

func drift(a *Artifact, offers []*Offer) []diag.Diagnostic {
	r := &recheck{root: a, offers: offers, programs: map[*Artifact]*check.Program{}, compared: map[*Contract]*Contract{}}
	r.program(a)
	if diag.HasErrors(r.diagnostics) {
		return slices.DeleteFunc(r.diagnostics, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
	}
	return r.diagnostics
}

func (r *recheck) program(a *Artifact) *check.Program {
	if r.programs[a] != nil {
		return r.programs[a]
	}
	same := true
	for _, pinned := range a.pinned {
		same = r.compare(a, pinned) == pinned && same
	}
	for _, ref := range a.Children {
		same = r.program(a.children[ref]) == a.children[ref].Program && same
	}
	if r.programs[a] = a.Program; same {
		return a.Program
	}
	program, found := check.Check(a.Program.Workflow, nil, a.catalog(func(pinned *Contract) *Contract { return r.compared[pinned] }, r.program))
	for _, d := range found {
		isOld := func(old diag.Diagnostic) bool {
			return old.Code == d.Code && old.Path == d.Path && old.Severity == d.Severity
		}
		if slices.ContainsFunc(a.Warnings, isOld) {
			continue
		}
		d.Message, d.Fix = r.explain(a, d), nil
		if d.Code = diag.SourceDrift; d.Severity != diag.SeverityError {
			d.Code = diag.SourceChanged
		}
		r.report(a, d)
	}
	r.programs[a] = program
	return program
}

func (r *recheck) report(a *Artifact, d diag.Diagnostic) {
	if a != r.root {
		d.Message = fmt.Sprintf("in the subworkflow %s version %d: %s", a.ID, a.Version, d.Message)
	}
	r.diagnostics = append(r.diagnostics, d)
}

// compare returns the contract to check against: the pinned one if nothing has changed, nil if it is gone.
func (r *recheck) compare(a *Artifact, pinned *Contract) *Contract {
	r.compared[pinned] = pinned
	at := slices.Index(r.root.Program.Sources, pinned.Source)
	if pinned.workflow != nil || at < 0 { // A recipe runs as it was pinned.
		return pinned
	}
	where := diag.Diagnostic{Severity: diag.SeverityError}
	if i := slices.IndexFunc(a.Program.Steps, func(s *workflow.Step) bool { return s.Capability == pinned.Ref }); i >= 0 {
		where.Step, where.Path = a.Program.Steps[i].ID, a.Program.Steps[i].Path+"/use"
	}
	item := r.offers[at].Item(pinned.Name)
	if item == nil || item.Workflow != nil {
		where.Code = diag.CapabilityMissing
		where.Message = fmt.Sprintf("the source bound to %s has no capability %q%s", pinned.Source, pinned.Name, diag.Hint(pinned.Name, r.offers[at].Names()))
		r.report(a, where)
		r.compared[pinned] = nil
		return nil
	}
	live := item.Contract(pinned.Form)
	if live.hash() == pinned.hash() {
		return pinned
	}
	changes := differences(pinned, live)
	r.changes = append(r.changes, changes...)
	if slices.Contains(a.Sources, pinned.Source) {
		where.Code, where.Severity = diag.SourceChanged, diag.SeverityWarning
		where.Message = fmt.Sprintf("%s differs from the contract that the workflow was saved with: %s", live.Ref, texts(changes))
		r.report(a, where)
	}
	r.compared[pinned] = withFirstOutcome(live, pinned.Outcomes[0])
	return r.compared[pinned]
}

// withFirstOutcome keeps in front the outcome that a run routes as the first.
func withFirstOutcome(live *Contract, first string) *Contract {
	contract, inner := *live, *live.Contract
	inner.Outcomes = append([]string{first}, slices.DeleteFunc(slices.Clone(live.Outcomes), func(o string) bool { return o == first })...)
	contract.Contract = &inner
	return &contract
}

func differences(pinned, live *Contract) []change {
	var changes []change
	for _, side := range []struct {
		name     string
		was, now *schema.Schema
	}{{"input", pinned.Input, live.Input}, {"output", pinned.Output, live.Output}} {
		for _, c := range schema.Diff(side.was.Type, side.now.Type) {
			tokens := append([]string{side.name}, value.Tokens(c.Path)...)
			text := fmt.Sprintf("%s of %s was %s and is now %s", value.Dotted("/"+side.name+c.Path), live.Ref, c.Was, c.Now)
			changes = append(changes, change{tokens[len(tokens)-1], text})
		}
	}
	if !slices.Equal(pinned.Outcomes, live.Outcomes) {
		changes = append(changes, change{"outcome", fmt.Sprintf("the outcomes of %s were %v and are now %v", live.Ref, pinned.Outcomes, live.Outcomes)})
	}
	if pinned.Idempotent != live.Idempotent {
		changes = append(changes, change{"idempotent", fmt.Sprintf("idempotent was %t and is now %t", pinned.Idempotent, live.Idempotent)})
	}
	return changes
}

func texts(changes []change) string {
	const shown = 3
	if len(changes) == 0 {
		return "only descriptions, or details that the check doesn't use"
	}
	var parts []string
	for _, c := range changes[:min(len(changes), shown)] {
		parts = append(parts, c.text)
	}
	if len(changes) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(parts, "; ")
}

// explain puts before a diagnostic's message the changes that are its likely cause.
func (r *recheck) explain(a *Artifact, d diag.Diagnostic) string {
	text := d.Path + " " + d.Message
	if doc, err := value.Decode(a.Workflow); err == nil {
		if written, err := value.At(doc, d.Path); err == nil {
			text = d.Path + " " + value.Text(written) + " " + strings.SplitN(d.Message, ";", 2)[0]
		}
	}
	causes := slices.DeleteFunc(slices.Clone(r.changes), func(c change) bool { return !strings.Contains(text, c.field) })
	if len(causes) == 0 {
		causes = r.changes
	}
	return texts(causes) + ". So: " + d.Message
}
