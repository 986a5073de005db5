package contracts

import (
	"context"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/workflow"
)

// Finder looks up names in the sources as they are at one moment: it takes one
// answer from each source. It serves one operation, and is not safe for concurrent use.
type Finder struct {
	library *Library
	// ctx is the operation's. It is kept here because the methods of a check.Catalog take none.
	ctx     context.Context
	sources []Source
	// answers holds what each source that has been asked has said, by its id.
	answers map[string]answer
	// allItems is filled when the first name is sought in all sources.
	allItems []*Item
	// misses holds the explanation of each unknown name, since finding near ones is slow.
	misses map[workflow.Ref]*check.Miss
}

// answer is a source's offer, or why it gave none.
type answer struct {
	offer *Offer
	err   error
	// late says that a search stopped waiting for the source.
	late bool
}

// Finder returns a Finder for one operation.
func (l *Library) Finder(ctx context.Context) (*Finder, error) {
	sources, err := l.Sources(ctx)
	if err != nil {
		return nil, err
	}
	return &Finder{
		library: l,
		ctx:     ctx,
		sources: sources,
		answers: map[string]answer{},
		misses:  map[workflow.Ref]*check.Miss{},
	}, nil
}

func (f *Finder) isPlatform(source string) bool {
	return slices.Contains(f.sources, Source{ID: source, Platform: true})
}

// offer waits for the source, also if a search has stopped waiting for it.
func (f *Finder) offer(source string) (*Offer, error) {
	known, asked := f.answers[source]
	if !asked || known.late {
		offer, err := f.library.Offer(f.ctx, source, f.library.Cached)
		known = answer{offer: offer, err: err}
		f.answers[source] = known
	}
	return known.offer, known.err
}

// All returns every capability, in the order of the sources, and a warning for
// each source that gave none. It waits only briefly for one that is starting.
func (f *Finder) All() (items []*Item, warnings []diag.Diagnostic) {
	f.search(f.sources)
	for _, source := range f.sources {
		known := f.answers[source.ID]
		if known.err != nil {
			warnings = append(warnings, unreachableWarning(source.ID, known.err))
			continue
		}
		items = append(items, known.offer.Items...)
	}
	return items, warnings
}

// unreachableWarning says that a source is missing from a list of all capabilities.
func unreachableWarning(source string, err error) diag.Diagnostic {
	warning := Unreachable(err, "")
	warning.Severity = diag.SeverityWarning
	// A catalog names the source when it is unknown, and when it gives the cause of its
	// being down as a diagnostic. Any other error, such as one of the store, doesn't.
	cause := diag.AsError(err)
	if namesSource := cause.Code == diag.NotFound || len(cause.Diagnostics) > 0; !namesSource {
		warning.Message = source + ": " + warning.Message
	}
	return warning
}

// Find returns the one capability that a name means, or why there is none.
func (f *Finder) Find(ref workflow.Ref) (*Item, *check.Miss) {
	var matches []*Item
	var siblings []*Item // The capabilities of the sources that the name could be in, and isn't.
	var unreachable error
	for _, source := range f.candidates(ref) {
		name, _ := nameWithin(ref, source.ID)
		offer, err := f.offer(source.ID)
		if err != nil {
			unreachable = err
			continue
		}
		if item := offer.Item(name); item != nil {
			matches = append(matches, item)
		} else {
			siblings = append(siblings, offer.Items...)
		}
	}

	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, ambiguous(ref, matches)
	case unreachable != nil:
		d := Unreachable(unreachable, "")
		return nil, &check.Miss{Code: d.Code, Message: d.Message, Shared: true}
	}
	if f.misses[ref] == nil {
		f.misses[ref] = f.unknown(ref, siblings)
	}
	return nil, f.misses[ref]
}

// candidates returns the sources that a name could be in. If one of several has it,
// those that are still starting are left out, as if they were down.
func (f *Finder) candidates(ref workflow.Ref) []Source {
	var fitting []Source
	for _, source := range f.sources {
		if _, ok := nameWithin(ref, source.ID); ok {
			fitting = append(fitting, source)
		}
	}
	if len(fitting) < 2 {
		return fitting
	}
	f.search(fitting)
	hasName := func(source Source) bool {
		name, _ := nameWithin(ref, source.ID)
		known := f.answers[source.ID]
		return known.err == nil && !known.late && known.offer.Item(name) != nil
	}
	if !slices.ContainsFunc(fitting, hasName) {
		return fitting
	}
	return slices.DeleteFunc(fitting, func(source Source) bool { return f.answers[source.ID].late })
}

// nameWithin returns the capability's name if ref can mean one of that source. Ids and
// names may both have dots in them, so a qualified name such as a.b.c can fit several sources.
func nameWithin(ref workflow.Ref, source string) (string, bool) {
	if ref.Source == "" {
		return strings.CutPrefix(ref.Name, source+".")
	}
	return ref.Name, ref.Source == source
}
