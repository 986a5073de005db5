package core

import (
	"encoding/json"
	"fmt"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// This file has the parts that the requests of several nouns embed.

// byID names the thing that an operation is about.
type byID struct {
	ID string `json:"id" wf:"positional"`
}

// unbounded lets a caller ask for the large values that a reply leaves out.
type unbounded struct {
	Full bool `json:"full,omitzero" jsonschema:"Also values over 16 KiB"`
}

// confirmed is part of each request that may destroy or repeat something.
type confirmed struct {
	Confirm bool `json:"confirm,omitzero"`
}

// require returns nil if the caller has confirmed. Otherwise its error says what
// the operation would do, and offers the operation again with params and confirm.
func (c confirmed) require(operation string, params reply.Params, what string, args ...any) error {
	if c.Confirm {
		return nil
	}
	params["confirm"] = true
	err := diag.Errorf(diag.ConfirmationRequired, "this would %s; confirm it", fmt.Sprintf(what, args...))
	return reply.Advise(err, operation, params, "go ahead")
}

type inspectRequest struct {
	byID
	unbounded
}

type deleteRequest struct {
	byID
	confirmed
}

type deleteReply struct {
	ID      string `json:"id"`
	Deleted bool   `json:"deleted"`
}

func deleted(id string) deleteReply {
	return deleteReply{ID: id, Deleted: true}
}

// checkID refuses an id that a new thing of the noun can't have.
func checkID(noun, id string) error {
	const maxQuoted = 140
	if workflow.IsName(id) {
		return nil
	}
	return diag.Errorf(diag.InvalidParams, "%q can't be a %s's id: an id is %s",
		value.Preview([]byte(id), maxQuoted), noun, workflow.NameRule)
}

// sameInput returns a request's input as a next action repeats it: only a short one is written out.
func sameInput(input json.RawMessage) any {
	const maxRepeated = 300
	if len(input) > maxRepeated {
		return "<the same input>"
	}
	return input
}
