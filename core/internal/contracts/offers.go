// Package contracts connects the checker to sources and stored artifacts: it
// finds what a draft names, pins that in an artifact, and judges drift.
package contracts

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// Lister returns a source's listing, with a *diag.Error if there is none.
type Lister func(ctx context.Context, source string) (*capability.Listing, error)

// Source is a source's id, and whether it is one of the platform's, which need no binding.
type Source struct {
	ID       string
	Platform bool
}

// Library holds what is worked out from listings and artifacts. It is safe for concurrent use.
type Library struct {
	Sources   func(ctx context.Context) ([]Source, error)
	Cached    Lister
	Artifacts record.Artifacts
	// Shapes keeps what has been learned of outputs that have no schema.
	Shapes   record.Cache
	MaxSteps int

	mu       sync.RWMutex
	offers   map[string]*Offer
	compiled map[record.ArtifactRef]*Artifact
}

// Offer is one listing of one source.
type Offer struct {
	Listing *capability.Listing
	Items   []*Item
	byName  map[string]*Item
}

// Item is a capability of an Offer. Its schemas are normalised once, at first use.
type Item struct {
	Source string
	*capability.Capability

	mu    sync.Mutex
	forms map[string]*Contract
	words map[string]float64
}

// Contract is a capability in one output form.
type Contract struct {
	*check.Contract
	// Notes say what was dropped from its schemas.
	Notes []schema.Note

	workflow json.RawMessage
	hash     func() [sha256.Size]byte
	// learnable says that the schema leaves a part of the output open.
	learnable bool
	learner   *learner
}

// Offer returns a source's listing, indexed.
func (l *Library) Offer(ctx context.Context, source string, list Lister) (*Offer, error) {
	listing, err := list(ctx, source)
	if err != nil {
		return nil, err
	}
	offer := l.Known(source)
	if offer != nil && offer.Listing == listing {
		return offer, nil
	}
	offer = &Offer{Listing: listing, byName: map[string]*Item{}}
	for i := range listing.Capabilities {
		item := &Item{Source: source, Capability: &listing.Capabilities[i], forms: map[string]*Contract{}}
		offer.Items, offer.byName[item.Name] = append(offer.Items, item), item
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.offers == nil {
		l.offers = map[string]*Offer{}
	}
	l.offers[source] = offer
	return offer, nil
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
}

// Item returns nil if the source has no capability of that name.
func (o *Offer) Item(name string) *Item { return o.byName[name] }

// Names returns the names of the capabilities, sorted.
func (o *Offer) Names() []string { return value.Keys(o.byName) }

// Ref returns the item's structured name.
func (i *Item) Ref() workflow.Ref { return workflow.Ref{Source: i.Source, Name: i.Name} }

// Contract returns the item in the form asked for, or in its own if it has no such form.
func (i *Item) Contract(form string) *Contract {
	output, has := i.OtherForms[form]
	if !has {
		form, output = i.Form, i.OutputSchema
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.forms[form] == nil {
		i.forms[form] = pin{
			Source: i.Source, Name: i.Name, Description: i.Description, Input: i.InputSchema, Output: output,
			Outcomes: i.Outcomes, Idempotent: i.Idempotent, Local: i.Local, Form: form, Workflow: i.Workflow,
		}.contract()
	}
	return i.forms[form]
}

// pin is a contract as an artifact stores it.
type pin struct {
	Source      string          `json:"source"`
	Name        string          `json:"capability"`
	Description string          `json:"description,omitempty"`
	Input       json.RawMessage `json:"input_schema"`
	Output      json.RawMessage `json:"output_schema"`
	Outcomes    []string        `json:"outcomes"`
	Idempotent  bool            `json:"idempotent,omitempty"`
	Local       bool            `json:"local,omitempty"`
	Form        string          `json:"form,omitempty"`
	Workflow    json.RawMessage `json:"workflow,omitempty"`
}

func (p pin) contract() *Contract {
	input, inputNotes := schema.Parse(p.Input)
	output, outputNotes := schema.Parse(p.Output)
	outcomes := slices.DeleteFunc(slices.Clone(p.Outcomes), func(o string) bool { return o == workflow.Error || o == workflow.InDoubt })
	if len(outcomes) == 0 {
		outcomes = []string{workflow.OK}
	}
	c := &Contract{
		Contract: &check.Contract{
			Ref: workflow.Ref{Source: p.Source, Name: p.Name}, Description: p.Description, Input: input, Output: output,
			Outcomes: outcomes, Idempotent: p.Idempotent, Local: p.Local, Form: p.Form,
		},
		Notes:    slices.DeleteFunc(append(inputNotes, outputNotes...), func(n schema.Note) bool { return n.Unknown }),
		workflow: p.Workflow,
	}
	c.learnable, c.learner = learnable(c.Contract), &learner{}
	c.hash = sync.OnceValue(func() [sha256.Size]byte {
		anywhere := c.pin()
		anywhere.Source, anywhere.Workflow = "", nil
		data, _ := json.Marshal(anywhere)
		return sha256.Sum256(data)
	})
	return c
}

func (c *Contract) pin() pin {
	return pin{c.Source, c.Name, c.Description, c.Input.JSON(), c.Output.JSON(), c.Outcomes, c.Idempotent, c.Local, c.Form, c.workflow}
}

// Unreachable is the diagnostic for a source that gave no listing.
func Unreachable(err error, path string) diag.Diagnostic {
	cause := diag.AsError(err)
	code := diag.SourceUnavailable
	if slices.ContainsFunc(cause.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.AuthMissing }) {
		code = diag.AuthMissing
	}
	return diag.Problem(code, path, "%s", cause.Message)
}
