package workflow

import (
	"cmp"
	"slices"
	"strings"
)

// registry holds the descriptions of all kinds, and what the parser derives from them.
type registry struct {
	byKind map[Kind]*Description
	// listed has every kind but Plain, in the order in which docs and messages list them.
	listed []*Description
	// byPrecedence has the same kinds in the order in which the parser looks for their keys.
	// A kind comes last if another kind also takes its key, as "foreach" takes "steps".
	byPrecedence []*Description
	// step has every key that a step of any kind may have.
	step *objectType
	// blocks has the Blocks of all kinds, without repeats, each split at its slashes.
	blocks [][]string
}

// kinds is written only by init functions, so it is safe for concurrent use afterwards.
var kinds = registry{byKind: map[Kind]*Description{}}

// Kinds returns every described kind: first Plain, then the others in the order in which docs list them.
func Kinds() []Kind {
	all := []Kind{Plain}
	for _, d := range kinds.listed {
		all = append(all, d.Kind)
	}
	return all
}

// Describe returns the description of a kind, or nil if there is no such kind.
func Describe(kind Kind) *Description { return kinds.byKind[kind] }

// register adds a kind to the language. The file of each kind calls it from an init function.
func register(d *Description) {
	if kinds.byKind[d.Kind] != nil {
		panic("workflow: the kind " + string(d.Kind) + " is described twice")
	}
	kinds.byKind[d.Kind] = d
	if d.Kind == Plain {
		return
	}
	d.key.name = string(d.Kind)
	d.key.feature = featureOf(stepScope, d.key.name)
	d.otherKeys = withFeatures(stepScope+"."+d.key.name, d.otherKeys)

	kinds.listed = append(kinds.listed, d)
	slices.SortFunc(kinds.listed, func(a, b *Description) int { return compareStepKeys(a.key, b.key) })
	kinds.byPrecedence = orderByPrecedence(kinds.listed)
	kinds.step = stepObject(kinds.listed)
	kinds.blocks = blockPaths(kinds.listed)
}

// leadingStepKeys gives the order in which messages list keys and kinds, the most useful
// first. A new key needs no entry: it follows these, in alphabetical order.
var leadingStepKeys = []string{
	"id", "use", "input", "value", "switch", "steps", "foreach", "parallel", "interrupt", "workflow", "sleep", "fail",
	"next", "if", "set", "output", "description", "timeout", "retry", "idempotent", "output_schema",
	"as", "concurrency", "on_error", "role", "version",
}

func compareStepKeys(a, b key) int {
	rank := func(k key) int {
		if i := slices.Index(leadingStepKeys, k.name); i >= 0 {
			return i
		}
		return len(leadingStepKeys)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.name, b.name))
}

func orderByPrecedence(listed []*Description) []*Description {
	var first, last []*Description
	for _, d := range listed {
		if anyTakes(listed, d.key.name) {
			last = append(last, d)
		} else {
			first = append(first, d)
		}
	}
	return append(first, last...)
}

// anyTakes reports whether one of the kinds takes the named key beside its own.
func anyTakes(descriptions []*Description, name string) bool {
	return slices.ContainsFunc(descriptions, func(d *Description) bool { return d.takes(name) })
}

// stepObject merges the keys of all kinds. The parser needs them before it knows a step's
// kind, since the misspelt key may be the very one that gives the kind.
func stepObject(listed []*Description) *objectType {
	keys := slices.Clone(commonKeys)
	for _, d := range listed {
		keys = append(keys, d.key)
	}
	for _, d := range listed {
		for _, k := range d.otherKeys {
			if findKey(keys, k.name) == nil {
				// The feature of such a key depends on the step's kind, so readKind notes it.
				k.feature = ""
				keys = append(keys, k)
			}
		}
	}
	slices.SortFunc(keys, compareStepKeys)
	return &objectType{name: stepScope, subject: "a step", keys: keys}
}

func blockPaths(listed []*Description) [][]string {
	var paths [][]string
	seen := map[string]bool{}
	for _, d := range listed {
		for _, path := range d.Blocks {
			if !seen[path] {
				seen[path] = true
				paths = append(paths, strings.Split(path, "/"))
			}
		}
	}
	return paths
}

// objectTypes returns the objects that the document and the kinds refer to, without repeats.
func (r *registry) objectTypes() []*objectType {
	types := []*objectType{concurrencyObject}
	for _, d := range r.listed {
		for _, t := range d.objects {
			if !slices.Contains(types, t) {
				types = append(types, t)
			}
		}
	}
	return types
}
