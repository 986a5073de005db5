// Package event lists wf.event, which sends events. Core answers its calls, since they write in wf's own store.
package event

import (
	"context"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Description is the source's.
const Description = "Sends events to the runs that wait for them."

const (
	inputSchema = `{"type":"object","required":["name"],"additionalProperties":false,"properties":{` +
		`"name":{"type":"string","minLength":1},` +
		`"key":{"type":["string","number","boolean"],"description":"What the event is about. It is compared as text."},` +
		`"payload":{"description":"The output of each wait step that takes it; {} by default."}}}`
	outputSchema = `{"type":"object","required":["id","woke"],"properties":{"id":{"type":"string"},` +
		`"woke":{"type":"integer","description":"How many runs were waiting for it."}}}`
)

type source struct{ listing capability.Listing }

// New returns the source, which has one capability.
func New() capability.Source {
	send := capability.Capability{
		Name:         "send",
		Description:  "Send an event, exactly once, to every run that waits for its name and key.",
		InputSchema:  []byte(inputSchema),
		OutputSchema: []byte(outputSchema),
		Idempotent:   true,
	}
	return &source{listing: capability.Listing{Capabilities: []capability.Capability{send}}}
}

func (s *source) List(context.Context) (*capability.Listing, error) { return &s.listing, nil }

// Call is reached only by a program that calls the catalog itself.
func (*source) Call(context.Context, capability.Call) capability.Result {
	return capability.Failed(capability.Unsent, diag.CapabilityMissing, "wf.event works only in a run or through cap.call")
}
