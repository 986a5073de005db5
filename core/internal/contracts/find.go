package contracts

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// patience is how long a look at all sources waits for one that has never been seen.
const patience = 10 * time.Second

// Finder looks up names in the sources as they are at one moment.
type Finder struct {
	library *Library
	ctx     context.Context
	sources []Source
	offers  map[string]offerOrError
	all     []*Item
	missed  map[workflow.Ref]*check.Miss
}

type offerOrError struct {
	*Offer
	err error
}

// Finder returns a Finder for one operation.
func (l *Library) Finder(ctx context.Context) (*Finder, error) {
	sources, err := l.Sources(ctx)
	return &Finder{library: l, ctx: ctx, sources: sources, offers: map[string]offerOrError{}, missed: map[workflow.Ref]*check.Miss{}}, err
}

func (f *Finder) offer(source string) offerOrError {
	if _, seen := f.offers[source]; !seen {
		offer, err := f.library.Offer(f.ctx, source, f.library.Cached)
		f.offers[source] = offerOrError{offer, err}
	}
	return f.offers[source]
}

// All returns every capability, in the order of the sources, and a warning for
// each source that gave none. The sources are asked side by side.
func (f *Finder) All() (items []*Item, warnings []diag.Diagnostic) {
	ctx, cancel := context.WithTimeout(f.ctx, patience)
	defer cancel()
	found := make([]offerOrError, len(f.sources))
	var asking sync.WaitGroup
	for i, source := range f.sources {
		if known, seen := f.offers[source.ID]; seen {
			found[i] = known
			continue
		}
		asking.Go(func() { found[i].Offer, found[i].err = f.library.Offer(ctx, source.ID, f.library.Cached) })
	}
	asking.Wait()
	for i, source := range f.sources {
		if f.offers[source.ID] = found[i]; found[i].err == nil {
			items = append(items, found[i].Items...)
			continue
		}
		warning := Unreachable(found[i].err, "")
		if warning.Severity = diag.SeverityWarning; !strings.Contains(warning.Message, source.ID) {
			warning.Message = source.ID + ": " + warning.Message
		}
		warnings = append(warnings, warning)
	}
	return items, warnings
}

// Find returns the one capability that a name means.
func (f *Finder) Find(ref workflow.Ref) (*Item, *check.Miss) {
	var matches, siblings []*Item
	var down error
	for _, source := range f.sources {
		name, fits := ref.Name, source.ID == ref.Source
		if ref.Source == "" {
			name, fits = strings.CutPrefix(ref.Name, source.ID+".")
		}
		if !fits {
			continue
		}
		switch offer := f.offer(source.ID); {
		case offer.err != nil:
			down = offer.err
		case offer.Item(name) != nil:
			matches = append(matches, offer.Item(name))
		default:
			siblings = append(siblings, offer.Items...)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, ambiguous(ref, matches)
	case down != nil:
		d := Unreachable(down, "")
		return nil, &check.Miss{Code: d.Code, Message: d.Message, Shared: true}
	}
	if f.missed[ref] == nil {
		f.missed[ref] = f.unknown(ref, siblings)
	}
	return nil, f.missed[ref]
}

func structured(ref workflow.Ref) map[string]any {
	return map[string]any{"source": ref.Source, "capability": ref.Name}
}

func ambiguous(ref workflow.Ref, matches []*Item) *check.Miss {
	var options []string
	for _, item := range matches {
		options = append(options, fmt.Sprintf(`{"source": %q, "capability": %q}`, item.Source, item.Name))
	}
	return &check.Miss{Code: diag.AmbiguousCapability, Message: fmt.Sprintf("%q could be %s; write the one that you mean", ref, strings.Join(options, " or "))}
}

// unknown offers the nearest names: in the source that was named, else anywhere.
func (f *Finder) unknown(ref workflow.Ref, siblings []*Item) *check.Miss {
	near := nearestIn(ref.String(), siblings)
	if len(near) == 0 {
		if f.all == nil {
			f.all, _ = f.All()
		}
		near = nearestAnywhere(ref.String(), f.all, siblings == nil)
	}
	miss := &check.Miss{Code: diag.UnknownCapability, Message: fmt.Sprintf("there is no capability %q", ref)}
	switch {
	case len(near) > 0:
		miss.Message += fmt.Sprintf(`; did you mean "%s"?`, strings.Join(qualified(near), `" or "`))
		// Of two sources with the same tool, such as two accounts, the choice is the author's.
		if len(near) == 1 {
			if miss.Meant = near[0].Ref().String(); ref.Source != "" {
				miss.Meant = structured(near[0].Ref())
			}
		}
	case siblings != nil:
		miss.Message += diag.Hint("", qualified(siblings)) + ". If it is new, refresh its source"
	default:
		var ids []string
		for _, source := range f.sources {
			ids = append(ids, source.ID)
		}
		miss.Message += ", and no source with such an id" + diag.Hint("", ids) + ". Sources come from the config file, or from wf source add"
	}
	return miss
}

func qualified(items []*Item) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.Ref().String()
	}
	return names
}

// nearestIn compares what follows the source's id, since a long id would make every name near.
func nearestIn(name string, items []*Item) (near []*Item) {
	byName, names := map[string]*Item{}, map[string][]string{}
	for _, item := range items {
		byName[item.Ref().String()], names[item.Source] = item, append(names[item.Source], item.Name)
	}
	for _, source := range value.Keys(names) {
		for _, meant := range diag.Nearest(strings.TrimPrefix(name, source+"."), names[source]) {
			near = append(near, byName[source+"."+meant])
		}
	}
	return near
}

// nearestAnywhere finds a capability whose source is wrong or left out.
func nearestAnywhere(name string, all []*Item, sourceUnknown bool) (near []*Item) {
	for _, item := range all {
		if before, ok := strings.CutSuffix(name, item.Name); ok && (before == "" || strings.ContainsAny(before[len(before)-1:], "./:_")) {
			near = append(near, item)
		}
	}
	if len(near) == 0 && !sourceUnknown {
		return nil
	}
	pool := near
	if len(pool) == 0 {
		pool = all
	}
	var nearer []*Item
	for _, meant := range diag.Nearest(name, qualified(pool)) {
		nearer = append(nearer, pool[slices.Index(qualified(pool), meant)])
	}
	if len(nearer) > 0 {
		return nearer
	}
	return near[:min(len(near), 3)]
}
