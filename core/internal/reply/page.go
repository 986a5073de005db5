package reply

import (
	"cmp"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const (
	// MaxPageItems is the most items that a page holds, whatever the caller asks for.
	MaxPageItems     = 1000
	defaultPageItems = 50
	maxPageBytes     = 48 << 10
)

// PageRequest is the part of a request that selects a page of a list.
type PageRequest struct {
	Limit  int    `json:"limit,omitzero" wf:"min=1"`
	Cursor string `json:"cursor,omitzero"`
}

// Size returns the most items that the page may hold. The default is 50.
func (r PageRequest) Size() int {
	return min(cmp.Or(r.Limit, defaultPageItems), MaxPageItems)
}

// StorePage returns what to ask a store for. That is one record more than the
// page holds, so that Fill can tell whether another page follows.
func (r PageRequest) StorePage() record.Page {
	return record.Page{After: r.Cursor, Limit: r.Size() + 1}
}

// Page is the reply of a list. It ends at its number of items, or at 48 KiB.
type Page struct {
	Items      []jsontext.Value `json:"items"`
	NextCursor string           `json:"next_cursor,omitzero"`

	bytes int
}

// Add appends an item, and reports whether it fitted. A first item always fits,
// however large it is, so that every list can be read to its end.
func (p *Page) Add(item any, maxItems int) (bool, error) {
	if len(p.Items) >= maxItems {
		return false, nil
	}
	data, err := Marshal(item)
	if err != nil {
		return false, err
	}
	p.bytes += len(data) + len(",")
	if p.bytes > maxPageBytes && len(p.Items) > 0 {
		return false, nil
	}
	p.Items = append(p.Items, data)
	return true, nil
}

// Fill makes a page of the records that a store gave for the request's StorePage.
// The function show returns a record's item, and the cursor that follows the record.
func Fill[T any](request PageRequest, records []T, show func(T) (item any, cursor string, err error)) (Page, error) {
	var page Page
	var lastCursor string
	for _, each := range records {
		if len(page.Items) == request.Size() { // Showing a record may be slow.
			page.NextCursor = lastCursor
			break
		}
		item, cursor, err := show(each)
		if err != nil {
			return Page{}, err
		}
		fits, err := page.Add(item, request.Size())
		if err != nil {
			return Page{}, err
		}
		if !fits {
			page.NextCursor = lastCursor
			break
		}
		lastCursor = cursor
	}
	return page, nil
}

// FillFromAll makes a page of a list that is in memory whole. Its cursors are positions in the list.
func FillFromAll[T any](request PageRequest, all []T, show func(T) any) (Page, error) {
	position, err := strconv.Atoi(cmp.Or(request.Cursor, "0"))
	if err != nil || position < 0 {
		return Page{}, diag.Errorf(diag.InvalidParams, "the cursor %q is not one that this list gave", request.Cursor)
	}
	rest := all[min(position, len(all)):]
	return Fill(request, rest, func(each T) (any, string, error) {
		position++
		return show(each), strconv.Itoa(position), nil
	})
}

// Trim drops items from the end of a page that FillFromAll has made for the request, until they fit
// in size bytes. It keeps the first, so that every list can be read to its end.
func (p *Page) Trim(request PageRequest, size int) {
	start, _ := strconv.Atoi(request.Cursor) // FillFromAll has checked it, and none means 0.
	for i, item := range p.Items {
		size -= len(item) + len(",")
		if size < 0 && i > 0 {
			p.Items = p.Items[:i]
			p.NextCursor = strconv.Itoa(start + i)
			return
		}
	}
}

// AsIs is the show function for a list whose elements are its items already.
func AsIs[T any](item T) any { return item }
