package contracts

import (
	"context"
	"slices"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// Offer is one listing of one source, indexed by name.
type Offer struct {
	Listing *capability.Listing
	// Items holds the listing's capabilities, in its order.
	Items  []*Item
	byName map[string]*Item
	// relaxedRules returns findRelaxedRules, which it calls at most once.
	relaxedRules func() []diag.Diagnostic
}

// Item is a capability of an Offer. It is safe for concurrent use.
type Item struct {
	// Source is the id of the source that offers it.
	Source string
	*capability.Capability

	mu sync.Mutex
	// contracts holds the contract of each output form that has been asked for.
	// A source may have thousands of items, so their schemas are parsed only then.
	contracts map[string]*Contract
	// terms is nil until the first search.
	terms *terms
}

// Offer returns a source's listing, indexed. It returns the same pointer for as long as list does.
func (l *Library) Offer(ctx context.Context, source string, list Lister) (*Offer, error) {
	listing, err := list(ctx, source)
	if err != nil {
		return nil, err
	}
	return l.OfferOf(source, listing), nil
}

// OfferOf is Offer for a listing that the caller has already.
func (l *Library) OfferOf(source string, listing *capability.Listing) *Offer {
	if known := l.Known(source); known != nil && known.Listing == listing {
		return known
	}
	offer := newOffer(source, listing)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.offers == nil {
		l.offers = map[string]*Offer{}
	}
	l.offers[source] = offer
	return offer
}

func newOffer(source string, listing *capability.Listing) *Offer {
	offer := &Offer{Listing: listing, byName: map[string]*Item{}}
	for i := range listing.Capabilities {
		item := &Item{Source: source, Capability: &listing.Capabilities[i], contracts: map[string]*Contract{}}
		offer.Items = append(offer.Items, item)
		offer.byName[item.Name] = item
	}
	offer.relaxedRules = sync.OnceValue(offer.findRelaxedRules)
	return offer
}

// Known returns the offer that a source last gave, or nil.
func (l *Library) Known(source string) *Offer {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.offers[source]
}

// Forget drops what is kept of a deleted source.
func (l *Library) Forget(source string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.offers, source)
	delete(l.late, source)
}

// Item returns nil if the source has no capability of that name.
func (o *Offer) Item(name string) *Item { return o.byName[name] }

// Names returns the names of the capabilities, sorted.
func (o *Offer) Names() []string { return value.Keys(o.byName) }

// Ref returns the item's structured name.
func (i *Item) Ref() workflow.Ref { return workflow.Ref{Source: i.Source, Name: i.Name} }

// Contract returns the item in the output form asked for, or in its own if it has no such form.
func (i *Item) Contract(form string) *Contract {
	if _, ok := i.OtherForms[form]; !ok {
		form = i.Form
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.contracts[form] == nil {
		i.contracts[form] = i.newContract(form, i.Schemas())
	}
	return i.contracts[form]
}

// Peek returns the contract of the item's own form, for an operation that goes through many items.
// Unlike Contract, it doesn't keep deferred schemas, which may take megabytes for each item.
func (i *Item) Peek() *Contract {
	if i.Deferred == nil {
		return i.Contract(i.Form)
	}
	i.mu.Lock()
	kept := i.contracts[i.Form]
	i.mu.Unlock()
	if kept != nil {
		return kept
	}
	return i.newContract(i.Form, i.Schemas())
}

// Schemas builds the schemas if they are deferred.
func (i *Item) Schemas() capability.Schemas {
	if i.Deferred != nil {
		return i.Deferred.Build()
	}
	return capability.Schemas{Input: i.InputSchema, Output: i.OutputSchema}
}

func (i *Item) newContract(form string, schemas capability.Schemas) *Contract {
	output, ok := i.OtherForms[form]
	if !ok {
		output = schemas.Output
	}
	contract := newContract(pin{
		Source:      i.Source,
		Name:        i.Name,
		Description: i.Description,
		Input:       schemas.Input,
		Output:      output,
		Outcomes:    i.Outcomes,
		Idempotent:  i.Idempotent,
		Local:       i.Local,
		Form:        form,
		Workflow:    i.Workflow,
	})
	contract.Lenient = i.Lenient
	contract.Unsupported = i.Unsupported
	return contract
}

// Unreachable is the diagnostic for a source that gave no listing. Its code is
// auth_missing if that is the cause, and otherwise source_unavailable.
func Unreachable(err error, path string) diag.Diagnostic {
	cause := diag.AsError(err)
	code := diag.SourceUnavailable
	if slices.ContainsFunc(cause.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.AuthMissing }) {
		code = diag.AuthMissing
	}
	return diag.Problem(code, path, "%s", cause.Message)
}
