package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

const (
	maxPageBytes   = 48 << 10
	maxDiagnostics = 50
	defaultLimit   = 50
)

type (
	byID struct {
		ID string `json:"id" wf:"positional"`
	}
	paged struct {
		Limit  int    `json:"limit,omitzero" wf:"min=1"`
		Cursor string `json:"cursor,omitzero"`
	}
	unbounded struct {
		Full bool `json:"full,omitzero" jsonschema:"Include values over 16 KiB"`
	}
	confirmed struct {
		Confirm bool `json:"confirm,omitzero"`
	}
	deleteRequest struct {
		byID
		confirmed
	}
	deleted struct {
		ID      string `json:"id"`
		Deleted bool   `json:"deleted"`
	}
	// with is the parameters of a next action.
	with = map[string]any
)

// advice is the part of a reply that says what to do next.
type advice struct {
	NextActions []diag.NextAction `json:"next_actions,omitzero"`
}

func (a *advice) suggest(operation string, params with, why string) {
	if len(a.NextActions) < 3 {
		a.NextActions = append(a.NextActions, diag.NextAction{Operation: operation, Params: params, Why: why})
	}
}

func advise(err *diag.Error, operation string, params with, why string) *diag.Error {
	advised := *err
	advised.NextActions = append(advised.NextActions, diag.NextAction{Operation: operation, Params: params, Why: why})
	return &advised
}

// findings is the part of a reply that holds its diagnostics.
type findings struct {
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	// More counts the ones that are left out.
	More int `json:"more_diagnostics,omitzero"`
}

func found(list []diag.Diagnostic) findings {
	shown := min(len(list), maxDiagnostics)
	return findings{list[:shown], len(list) - shown}
}

// bounds is the part of a reply that says which values are left out.
type bounds struct {
	Truncated []engine.Omission `json:"truncated,omitzero"`
}

// bound returns the value that stands at path in the reply, or nil if it is too large to show.
func (b *bounds) bound(path string, data []byte, full bool) jsontext.Value {
	if full || len(data) <= engine.MaxShown {
		return data
	}
	b.Truncated = append(b.Truncated, engine.Omission{Path: path, Bytes: len(data), Preview: value.Preview(data, engine.PreviewBytes)})
	return nil
}

func (b *bounds) boundFailure(path string, failure *engine.Failure, full bool) *engine.Failure {
	if failure == nil {
		return nil
	}
	shown := *failure
	shown.Data = b.bound(path+"/data", failure.Data, full)
	return &shown
}

// part returns what stands at a JSON Pointer in an output.
func part(output []byte, path string) ([]byte, error) {
	whole, err := value.Decode(output)
	if err == nil {
		whole, err = value.At(whole, path)
	}
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "the path %q leads nowhere in the output: %v", path, err)
	}
	return value.Encode(whole), nil
}

// page is the reply of a list.
type page struct {
	Items      []jsontext.Value `json:"items"`
	NextCursor string           `json:"next_cursor,omitzero"`

	bytes int
}

func (p paged) limit() int { return min(cmp.Or(p.Limit, defaultLimit), 1000) }

// stored asks for one record more than the page holds, to know whether another page follows.
func (p paged) stored() record.Page { return record.Page{After: p.Cursor, Limit: p.limit() + 1} }

// add reports whether the page had room. There is always room for a first item.
func (p *page) add(item any, limit int) (bool, error) {
	if len(p.Items) >= limit {
		return false, nil
	}
	data, err := marshal(item)
	if p.bytes += len(data) + 1; err != nil || p.bytes > maxPageBytes && len(p.Items) > 0 {
		return false, err
	}
	p.Items = append(p.Items, data)
	return true, nil
}

// fill makes a page of records. Show gives a record's item, and the cursor that follows it.
func fill[T any](request paged, records []T, show func(T) (item any, cursor string)) (page, error) {
	var p page
	last := ""
	for _, r := range records {
		item, cursor := show(r)
		if fits, err := p.add(item, request.limit()); !fits {
			p.NextCursor = last
			return p, err
		}
		last = cursor
	}
	return p, nil
}

// fillFrom is fill for a list that is in memory whole. Its cursors are positions.
func fillFrom[T any](request paged, all []T, show func(T) any) (page, error) {
	at, err := strconv.Atoi(cmp.Or(request.Cursor, "0"))
	if err != nil || at < 0 {
		return page{}, diag.Errorf(diag.InvalidParams, "the cursor %q is not one that this list gave", request.Cursor)
	}
	return fill(request, all[min(at, len(all)):], func(item T) (any, string) {
		at++
		return show(item), strconv.Itoa(at)
	})
}

// notFound turns a store's "not found" into an error with the nearest ids.
func notFound[T any](ctx context.Context, err error, noun, id, listOperation string,
	list func(context.Context, record.Page) ([]T, error), idOf func(T) string,
) error {
	if !errors.Is(err, record.ErrNotFound) {
		return err
	}
	records, _ := list(ctx, record.Page{Limit: 1000})
	var ids []string
	for _, r := range records {
		ids = append(ids, idOf(r))
	}
	hint := diag.Hint(id, ids)
	if noun == "run" && len(diag.Nearest(id, ids)) == 0 {
		hint = ""
	}
	return advise(diag.Errorf(diag.NotFound, "there is no %s %q%s", noun, id, hint), listOperation, with{}, "see which there are")
}

// confirm refuses to destroy what, unless the caller has confirmed it.
func (c confirmed) confirm(operation string, params with, what string, args ...any) error {
	if c.Confirm {
		return nil
	}
	params["confirm"] = true
	return advise(diag.Errorf(diag.ConfirmationRequired, "this would %s; confirm it", fmt.Sprintf(what, args...)), operation, params, "go ahead")
}

func inUse(what string, users []string) *diag.Error {
	return diag.Errorf(diag.InUse, "%s is in use by %s", what, strings.Join(users, ", "))
}

func checkID(noun, id string) error {
	if workflow.IsName(id) {
		return nil
	}
	return diag.Errorf(diag.InvalidParams, "%q can't be a %s's id: an id is %s", value.Preview([]byte(id), 140), noun, workflow.NameRule)
}

type updated struct {
	UpdatedAt string `json:"updated_at"`
	UpdatedBy string `json:"updated_by,omitzero"`
}

// stamp writes a time as every reply does: RFC 3339, in UTC, to the millisecond.
func stamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func milliseconds(d time.Duration) float64 { return float64(max(d.Microseconds(), 0)) / 1000 }
