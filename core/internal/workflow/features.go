package workflow

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
)

// An older wf would ignore a key that it doesn't know, and so run a stored workflow
// wrongly. Every kind and key is therefore a feature (see the package feature), named
// after the place where it stands:
//
//	step.wait       the kind "wait"; a key that any step may have is named the same way
//	step.use.pages  the key "pages" on a step of the kind "use"
//	retry.if        the key "if" in the object that is named "retry"
//
// A new form of an existing key's value has no such name. List one in key.forms,
// and call parser.need where that form is read. The package expr names the features of functions.

// stepScope begins the feature names of kinds and of a step's keys.
const stepScope = "step"

// baseline lists the kinds and keys that need no feature, because every wf that can
// open the store has them. It is frozen: never add to it.
var baseline = []string{
	"document.name", "document.description", "document.input_schema", "document.state_schema",
	"document.output_schema", "document.steps", "document.output", "document.$schema",
	"state.reducer", "state.persist",
	"step.id", "step.description", "step.if", "step.set", "step.next",
	"step.use", "step.use.input", "step.use.timeout", "step.use.retry", "step.use.idempotent", "step.use.output_schema",
	"ref.source", "ref.capability", "retry.attempts", "retry.backoff",
	"step.value", "step.sleep", "step.fail",
	"step.switch", "case.when", "case.next", "case.steps", "case.output",
	"step.steps", "step.steps.output", "step.steps.timeout",
	"step.foreach", "step.foreach.as", "step.foreach.concurrency", "step.foreach.on_error",
	"step.foreach.steps", "step.foreach.output",
	"step.parallel", "branch.steps", "branch.output",
	"step.interrupt", "step.interrupt.role", "step.interrupt.timeout",
	"interrupt.message", "interrupt.request", "interrupt.resume_schema",
	"interrupt.outcomes", "interrupt.timeout", "interrupt.role",
	"step.workflow", "step.workflow.input", "step.workflow.version",
}

// featureOf returns the feature that a key needs, or "" if it is in the baseline.
func featureOf(scope, name string) string {
	feature := scope + "." + name
	if slices.Contains(baseline, feature) {
		return ""
	}
	return feature
}

// withFeatures returns a copy of the keys in which each has its feature.
func withFeatures(scope string, keys []key) []key {
	keys = slices.Clone(keys)
	for i := range keys {
		keys[i].feature = featureOf(scope, keys[i].name)
	}
	return keys
}

// Features returns, sorted, every feature that Workflow.Needs can list.
func Features() []string {
	names := expr.Features()
	for _, k := range allKeys() {
		if k.feature != "" {
			names = append(names, k.feature)
		}
		names = append(names, k.forms...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// allKeys returns every key of the language, once for each place where it may stand.
func allKeys() []key {
	keys := slices.Concat(documentObject.keys, stateObject.keys, commonKeys)
	for _, d := range kinds.listed {
		keys = append(keys, d.key)
		keys = append(keys, d.otherKeys...)
	}
	for _, t := range kinds.objectTypes() {
		keys = append(keys, t.keys...)
	}
	return keys
}

// need notes that the workflow uses a feature. It ignores "".
func (p *parser) need(feature string) {
	if feature == "" {
		return
	}
	if i, found := slices.BinarySearch(p.workflow.Needs, feature); !found {
		p.workflow.Needs = slices.Insert(p.workflow.Needs, i, feature)
	}
}
