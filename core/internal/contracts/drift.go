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

// maxVerdicts bounds the sets of bindings for which an artifact caches its drift.
const maxVerdicts = 64

// verdict is an artifact's drift. It holds for as long as the sources give these same offers.
type verdict struct {
	offers      []*Offer
	diagnostics []diag.Diagnostic
}

// Judge says why an artifact can't run with these bindings, or what has changed
// since it was saved. Every start of a run calls it, so the result is cached, and
// the caller must not modify it.
func (l *Library) Judge(ctx context.Context, a *Artifact, bindings []record.Binding, list Lister) []diag.Diagnostic {
	var problems []diag.Diagnostic
	var cacheKey string
	offers := make([]*Offer, len(a.Program.Sources))
	for i, logical := range a.Program.Sources {
		concrete, bound := a.concreteSource(logical, bindings)
		if !bound {
			problems = append(problems, diag.Problem(diag.BindingMissing, "/bindings",
				`the workflow uses %q, which has no binding; add {"logical_source": %[1]q, "concrete_source": <a source's id>}`,
				logical))
			continue
		}
		offer, err := l.Offer(ctx, concrete, list)
		if err != nil {
			problems = append(problems, Unreachable(err, "/bindings"))
			continue
		}
		offers[i] = offer
		cacheKey += concrete + "\x00"
	}
	if problems != nil {
		return problems
	}
	return a.cachedDrift(cacheKey, offers)
}

// needsBinding reports whether a logical source is a configured one, and not one of the platform's.
func (a *Artifact) needsBinding(logical string) bool { return slices.Contains(a.Sources, logical) }

// concreteSource returns the source that does the work of a logical one. It reports false if a binding is missing.
func (a *Artifact) concreteSource(logical string, bindings []record.Binding) (string, bool) {
	for _, binding := range bindings {
		if binding.Logical == logical {
			return binding.Concrete, true
		}
	}
	return logical, !a.needsBinding(logical)
}

func (a *Artifact) cachedDrift(key string, offers []*Offer) []diag.Diagnostic {
	a.mu.Lock()
	defer a.mu.Unlock()
	if known, ok := a.verdicts[key]; ok && slices.Equal(known.offers, offers) {
		return known.diagnostics
	}
	if len(a.verdicts) >= maxVerdicts {
		clear(a.verdicts)
	}
	diagnostics := findDrift(a, offers)
	a.verdicts[key] = verdict{offers: offers, diagnostics: diagnostics}
	return diagnostics
}

// findDrift compares an artifact with an offer for each of its program's sources.
// If anything breaks the workflow, it leaves out the warnings.
func findDrift(a *Artifact, offers []*Offer) []diag.Diagnostic {
	c := &driftCheck{
		root:          a,
		offers:        offers,
		livePrograms:  map[*Artifact]*check.Program{},
		liveContracts: map[*Contract]*Contract{},
	}
	found := c.checkArtifact(a)
	if diag.HasErrors(found) {
		return slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
	}
	return found
}

// driftCheck runs the check again, with each pinned contract replaced by the live one.
type driftCheck struct {
	root *Artifact
	// offers is in the order of root.Program.Sources, which includes those of the subworkflows.
	offers []*Offer
	// livePrograms holds each artifact's program with the live contracts. It is the
	// artifact's own program if nothing has changed.
	livePrograms map[*Artifact]*check.Program
	// liveContracts holds the result of compare for each pinned contract.
	liveContracts map[*Contract]*Contract
	// changes collects the differences of all contracts.
	changes changes
}

func (c *driftCheck) contractFor(pinned *Contract) *Contract { return c.liveContracts[pinned] }

func (c *driftCheck) programFor(child *Artifact) *check.Program { return c.livePrograms[child] }

// checkArtifact returns the drift of an artifact and its subworkflows, at places in
// the artifact's own document. An artifact that is reached twice is reported once.
func (c *driftCheck) checkArtifact(a *Artifact) []diag.Diagnostic {
	if c.livePrograms[a] != nil {
		return nil
	}
	var found []diag.Diagnostic
	changed := false
	for _, pinned := range a.pinned {
		live, differences := c.compare(a, pinned)
		c.liveContracts[pinned] = live
		changed = changed || live != pinned
		found = append(found, a.relocate(differences, "", usesCapability(pinned.Ref))...)
	}
	for _, ref := range a.Children {
		child := a.children[ref]
		origin := fmt.Sprintf("the subworkflow %s version %d", ref.ID, ref.Version)
		found = append(found, a.relocate(c.checkArtifact(child), origin, runsSubworkflow(ref))...)
		changed = changed || c.livePrograms[child] != child.Program
	}
	if !changed {
		c.livePrograms[a] = a.Program
		return found
	}
	return append(found, c.recheck(a)...)
}

// recheck checks an artifact and its recipes with the live contracts, and returns what that newly finds.
func (c *driftCheck) recheck(a *Artifact) []diag.Diagnostic {
	catalog := newPinnedCatalog(a, c)
	program, now := check.Check(a.Program.Workflow, nil, catalog)
	c.livePrograms[a] = program

	var found []diag.Diagnostic
	for _, pinned := range a.pinned {
		inRecipe := c.newDiagnostics(pinned.workflow, a.recipeWarnings[pinned.Ref], catalog.recipes.diagnostics[pinned.Ref])
		found = append(found, a.relocate(inRecipe, "the workflow of "+pinned.String(), usesCapability(pinned.Ref))...)
	}
	return append(found, c.newDiagnostics(a.Workflow, a.Warnings, now)...)
}

// newDiagnostics returns, as drift, the diagnostics that a document has now and didn't have before.
func (c *driftCheck) newDiagnostics(document []byte, before, now []diag.Diagnostic) []diag.Diagnostic {
	if len(now) == 0 {
		return nil
	}
	decoded, _ := value.Decode(document) // It has been decoded before, or it would have no diagnostics.
	var found []diag.Diagnostic
	for _, d := range now {
		isSame := func(old diag.Diagnostic) bool {
			return old.Code == d.Code && old.Path == d.Path && old.Severity == d.Severity
		}
		if !slices.ContainsFunc(before, isSame) {
			found = append(found, asDrift(d, c.changes.likelyCauses(d, decoded)))
		}
	}
	return found
}

// asDrift rewords a diagnostic of the check as the effect of some changes. It has
// no fix, since an artifact can't be patched.
func asDrift(d diag.Diagnostic, causes changes) diag.Diagnostic {
	code := diag.SourceChanged
	if d.Severity == diag.SeverityError {
		code = diag.SourceDrift
	}
	// A workaround is for a field that a schema may have left out. This one is known to be gone.
	effect := strings.TrimSuffix(d.Message, d.Workaround)
	return diag.Diagnostic{
		Code:     code,
		Severity: d.Severity,
		Path:     d.Path,
		Step:     d.Step,
		Message:  causes.String() + ". So: " + effect,
	}
}

func usesCapability(ref workflow.Ref) func(*workflow.Step) bool {
	return func(s *workflow.Step) bool { return s.Capability == ref }
}

func runsSubworkflow(ref record.ArtifactRef) func(*workflow.Step) bool {
	return func(s *workflow.Step) bool { return s.Workflow == ref.ID && s.Version == ref.Version }
}

// relocate moves diagnostics, in place, to the artifact's first step that matches.
// Origin names the document that they come from, if any, and their messages then say so.
func (a *Artifact) relocate(found []diag.Diagnostic, origin string, matches func(*workflow.Step) bool) []diag.Diagnostic {
	for i := range found {
		d := &found[i]
		if d.Step != "" {
			d.Message = fmt.Sprintf("in %s, at the step %s: %s", origin, d.Step, d.Message)
		} else if origin != "" {
			d.Message = fmt.Sprintf("in %s: %s", origin, d.Message)
		}
		d.Step, d.Path = a.firstStep(matches)
	}
	return found
}

// firstStep returns the place of the first step that matches. None does for a capability that only a recipe uses.
func (a *Artifact) firstStep(matches func(*workflow.Step) bool) (id, path string) {
	for step := range a.Program.StepsAndParts() {
		if matches(step) {
			return step.ID, step.KindPath()
		}
	}
	return "", "/steps"
}

// compare returns the contract to check against: the pinned one itself if nothing
// has changed, and nil if the capability is gone. Its diagnostics have no place yet.
func (c *driftCheck) compare(a *Artifact, pinned *Contract) (*Contract, []diag.Diagnostic) {
	at := slices.Index(c.root.Program.Sources, pinned.Source)
	if pinned.isRecipe() || at < 0 { // A recipe runs as it was pinned.
		return pinned, nil
	}
	offer := c.offers[at]
	item := offer.Item(pinned.Name)
	if item == nil || item.Workflow != nil { // A capability that has become a recipe can't be called.
		missing := diag.Problem(diag.CapabilityMissing, "", "the source bound to %s has no capability %q%s",
			pinned.Source, pinned.Name, diag.Hint(pinned.Name, offer.Names()))
		return nil, []diag.Diagnostic{missing}
	}
	live := item.Contract(pinned.Form)
	if live.hash() == pinned.hash() {
		return pinned, nil
	}

	differences := changesBetween(pinned, live)
	c.changes = c.changes.union(differences)
	var warnings []diag.Diagnostic
	// The platform's capabilities change with wf itself, which is no reason to publish again.
	if a.needsBinding(pinned.Source) {
		warnings = append(warnings, diag.Warning(diag.SourceChanged, "",
			"%s differs from the contract that the workflow was saved with: %s", live.Ref, differences))
	}
	return withFirstOutcome(live, pinned.Outcomes[0]), warnings
}

// withFirstOutcome returns a copy of a contract with the given outcome in front.
// A run routes by the pinned order, in which the first outcome needs no "next".
func withFirstOutcome(live *Contract, first string) *Contract {
	others := slices.DeleteFunc(slices.Clone(live.Outcomes), func(outcome string) bool { return outcome == first })
	reordered := *live.Contract
	reordered.Outcomes = append([]string{first}, others...)
	contract := *live
	contract.Contract = &reordered
	return &contract
}
