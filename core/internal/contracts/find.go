package contracts

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/workflow"
)

// listingTimeout is how long a look at all sources waits for one that has never been seen.
const listingTimeout = 10 * time.Second

// Finder looks up names in the sources as they are at one moment: it asks each
// source at most once. It serves one operation, and is not safe for concurrent use.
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

// ask changes nothing in the Finder, so that several sources can be asked at once.
func (f *Finder) ask(ctx context.Context, source string) answer {
	offer, err := f.library.Offer(ctx, source, f.library.Cached)
	return answer{offer: offer, err: err}
}

func (f *Finder) offer(source string) (*Offer, error) {
	known, asked := f.answers[source]
	if !asked {
		known = f.ask(f.ctx, source)
		f.answers[source] = known
	}
	return known.offer, known.err
}

// All returns every capability, in the order of the sources, and a warning for
// each source that gave none. It waits at most listingTimeout.
func (f *Finder) All() (items []*Item, warnings []diag.Diagnostic) {
	f.askAll()
	for _, source := range f.sources {
		offer, err := f.offer(source.ID)
		if err != nil {
			warnings = append(warnings, unreachableWarning(source.ID, err))
			continue
		}
		items = append(items, offer.Items...)
	}
	return items, warnings
}

// askAll asks, concurrently, every source that has not been asked yet.
func (f *Finder) askAll() {
	ctx, cancel := context.WithTimeout(f.ctx, listingTimeout)
	defer cancel()
	answers := make([]answer, len(f.sources))
	var asking sync.WaitGroup
	for i, source := range f.sources {
		if known, asked := f.answers[source.ID]; asked {
			answers[i] = known
			continue
		}
		asking.Go(func() { answers[i] = f.ask(ctx, source.ID) })
	}
	asking.Wait()
	for i, source := range f.sources {
		f.answers[source.ID] = answers[i]
	}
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
	for _, source := range f.sources {
		name, ok := nameWithin(ref, source.ID)
		if !ok {
			continue
		}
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

// nameWithin returns the capability's name if ref can mean one of that source. Ids and
// names may both have dots in them, so a qualified name such as a.b.c can fit several sources.
func nameWithin(ref workflow.Ref, source string) (string, bool) {
	if ref.Source == "" {
		return strings.CutPrefix(ref.Name, source+".")
	}
	return ref.Name, ref.Source == source
}
