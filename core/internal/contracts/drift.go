package contracts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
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
	compared map[*Contract]*Contract
	changes  changes
}

func drift(a *Artifact, offers []*Offer) []diag.Diagnostic {
	r := &recheck{root: a, offers: offers, programs: map[*Artifact]*check.Program{}, compared: map[*Contract]*Contract{}}
	found := r.artifact(a)
	if diag.HasErrors(found) {
		return slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
	}
	return found
}

// artifact puts a's live program in r.programs. It returns what is new in a and
// its subworkflows, once, at places in a's own document.
func (r *recheck) artifact(a *Artifact) (found []diag.Diagnostic) {
	if r.programs[a] != nil {
		return nil
	}
	same := true
	for _, pinned := range a.pinned {
		live, said := r.compare(a, pinned)
		r.compared[pinned], same = live, same && live == pinned
		found = append(found, a.locate(said, "", uses(pinned.Ref))...)
	}
	for _, ref := range a.Children {
		child := a.children[ref]
		runsIt := func(s *workflow.Step) bool { return s.Workflow == ref.ID && s.Version == ref.Version }
		found = append(found, a.locate(r.artifact(child), fmt.Sprintf("the subworkflow %s version %d", ref.ID, ref.Version), runsIt)...)
		same = same && r.programs[child] == child.Program
	}
	if r.programs[a] = a.Program; same {
		return found
	}
	catalog := a.catalog(func(pinned *Contract) *Contract { return r.compared[pinned] }, func(child *Artifact) *check.Program { return r.programs[child] })
	program, now := check.Check(a.Program.Workflow, nil, catalog)
	r.programs[a] = program
	for _, pinned := range a.pinned {
		news := r.news(pinned.workflow, a.ofRecipes[pinned.Ref], catalog.recipes.found[pinned.Ref])
		found = append(found, a.locate(news, "the workflow of "+pinned.String(), uses(pinned.Ref))...)
	}
	return append(found, r.news(a.Workflow, a.Warnings, now)...)
}

// news returns, as drift, the diagnostics that a document has now and didn't have before.
func (r *recheck) news(document []byte, before, now []diag.Diagnostic) (found []diag.Diagnostic) {
	decoded, _ := value.Decode(document)
	for _, d := range now {
		isOld := func(old diag.Diagnostic) bool {
			return old.Code == d.Code && old.Path == d.Path && old.Severity == d.Severity
		}
		if slices.ContainsFunc(before, isOld) {
			continue
		}
		// The check offers dyn() for a field that a schema doesn't declare. This one is known to be gone.
		effect, _, _ := strings.Cut(d.Message, "; if it is there all the same")
		d.Message, d.Fix = r.changes.behind(d, decoded).String()+". So: "+effect, nil
		if d.Code = diag.SourceDrift; d.Severity != diag.SeverityError {
			d.Code = diag.SourceChanged
		}
		found = append(found, d)
	}
	return found
}

func uses(ref workflow.Ref) func(*workflow.Step) bool {
	return func(s *workflow.Step) bool { return s.Capability == ref }
}

// locate moves diagnostics to the first step that matches. Inner names the document that they are from, if any.
func (a *Artifact) locate(found []diag.Diagnostic, inner string, matches func(*workflow.Step) bool) []diag.Diagnostic {
	for i, d := range found {
		if d.Step != "" {
			d.Message = fmt.Sprintf("in %s, at the step %s: %s", inner, d.Step, d.Message)
		} else if inner != "" {
			d.Message = fmt.Sprintf("in %s: %s", inner, d.Message)
		}
		d.Step, d.Path = "", "/steps"
		if at := slices.IndexFunc(a.Program.Steps, matches); at >= 0 {
			s := a.Program.Steps[at]
			d.Step, d.Path = s.ID, s.Path+"/"+string(s.Kind)
		}
		found[i] = d
	}
	return found
}

// compare returns the contract to check against: the pinned one if nothing has changed, nil if it is gone.
func (r *recheck) compare(a *Artifact, pinned *Contract) (*Contract, []diag.Diagnostic) {
	at := slices.Index(r.root.Program.Sources, pinned.Source)
	if pinned.workflow != nil || at < 0 { // A recipe runs as it was pinned.
		return pinned, nil
	}
	item := r.offers[at].Item(pinned.Name)
	if item == nil || item.Workflow != nil {
		return nil, []diag.Diagnostic{diag.Problem(diag.CapabilityMissing, "",
			"the source bound to %s has no capability %q%s", pinned.Source, pinned.Name, diag.Hint(pinned.Name, r.offers[at].Names()))}
	}
	live := item.Contract(pinned.Form)
	if live.hash() == pinned.hash() {
		return pinned, nil
	}
	var said []diag.Diagnostic
	differing := differences(pinned, live)
	if r.changes = r.changes.with(differing); slices.Contains(a.Sources, pinned.Source) {
		said = append(said, diag.Warning(diag.SourceChanged, "", "%s differs from the contract that the workflow was saved with: %s", live.Ref, differing))
	}
	return withFirstOutcome(live, pinned.Outcomes[0]), said
}

// withFirstOutcome keeps in front the outcome that a run routes as the first.
func withFirstOutcome(live *Contract, first string) *Contract {
	contract, inner := *live, *live.Contract
	inner.Outcomes = append([]string{first}, slices.DeleteFunc(slices.Clone(live.Outcomes), func(o string) bool { return o == first })...)
	contract.Contract = &inner
	return &contract
}
