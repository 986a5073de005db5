package core

import (
	"cmp"
	"context"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/author"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/schema"
)

// The sizes of a brief list.
const (
	briefListBytes = 3900
	briefMatches   = 5
	// A list of at most so many capabilities is not cut, since that would only cost another call.
	shortListItems = 40
	// briefListItems is more than fit in briefListBytes, unless they are tiny.
	briefListItems = 20

	// The best match of a search leaves space for two others or more.
	bestItemBytes        = 2500
	bestSignatureBytes   = 1800
	bestDescriptionBytes = 400
	bestFieldsBytes      = 600
	otherSignatureBytes  = 420
)

type capListRequest struct {
	Source string `json:"source,omitzero"`
	Query  string `json:"query,omitzero" jsonschema:"Words for what you want done"`
	reply.PageRequest
	briefly
}

func (r capListRequest) isSearch() bool { return strings.TrimSpace(r.Query) != "" }

type capListReply struct {
	// Sources is on the first page of a list without a query.
	Sources []sourceOverview `json:"sources,omitzero"`
	reply.Page
	// Diagnostics name the sources whose capabilities are missing from the list.
	Diagnostics []diag.Diagnostic `json:"diagnostics,omitzero"`
}

type sourceOverview struct {
	ID           string `json:"id"`
	Capabilities int    `json:"capability_count"`
	// About has the names of its capabilities, or for many the words that those use most.
	About string `json:"about,omitzero"`
}

func (a *WorkflowApi) listCapabilities(ctx context.Context, r capListRequest) (capListReply, error) {
	finder, err := a.library.Finder(ctx)
	if err != nil {
		return capListReply{}, err
	}
	var out capListReply
	var items []*contracts.Item
	if r.Source == "" {
		items, out.Diagnostics = finder.All()
	} else {
		offer, err := a.library.Offer(ctx, r.Source, a.library.Cached)
		if err != nil {
			return capListReply{}, err
		}
		items = offer.Items
	}
	items = finder.Rank(items, r.Query)
	if !r.isSearch() && r.Cursor == "" {
		for _, source := range contracts.Overview(items) {
			out.Sources = append(out.Sources, sourceOverview(source))
		}
	}
	if r.Brief {
		err = out.fillBriefly(finder, items, r)
		return out, err
	}
	out.Page, err = reply.FillFromAll(r.PageRequest, items, func(item *contracts.Item) any {
		return previewItem(finder, item, ordinaryItem)
	})
	return out, err
}

// fillBriefly adds a page that keeps the whole reply within briefListBytes, unless the caller has set a limit.
func (out *capListReply) fillBriefly(finder *contracts.Finder, items []*contracts.Item, r capListRequest) error {
	rest, err := reply.Marshal(out)
	if err != nil {
		return err
	}
	isCut := false
	if r.Limit == 0 {
		r.Limit, isCut = briefLimit(finder, items, r)
	}
	out.Page, err = reply.FillFromAll(r.PageRequest, items, func(item *contracts.Item) any {
		if r.isSearch() && item == items[0] {
			return previewItem(finder, item, bestItem)
		}
		return previewItem(finder, item, briefItem)
	})
	if isCut {
		out.Trim(r.PageRequest, briefListBytes-len(rest))
	}
	return err
}

// briefLimit returns the default limit of a brief page, and whether the page must also fit in briefListBytes.
func briefLimit(finder *contracts.Finder, items []*contracts.Item, r capListRequest) (limit int, isCut bool) {
	// The platform's own come last, and the overview names them.
	wanted := cmp.Or(finder.CountConfigured(items), len(items))
	switch {
	case r.isSearch():
		return briefMatches, true
	case wanted <= shortListItems && r.Cursor != "":
		return shortListItems, false
	case wanted <= shortListItems:
		return wanted, false
	case r.Source == "" && r.Cursor == "": // The overview says more than a few of thousands.
		return 1, true
	}
	return briefListItems, true
}

// itemForm writes a capability as an item of a list. The output that has been seen of it may be nil.
type itemForm func(c *check.Contract, seen *schema.Type) capItem

func previewItem(finder *contracts.Finder, item *contracts.Item, form itemForm) capItem {
	contract, seen, miss := finder.Preview(item)
	if miss != nil {
		return capItem{Name: item.Ref().String(), Description: miss.Message}
	}
	return form(contract, seen)
}

func ordinaryItem(c *check.Contract, seen *schema.Type) capItem {
	return capItem{Name: c.String(), Description: author.Brief(c.Description), Signature: author.Signature(c, seen)}
}

func briefItem(c *check.Contract, seen *schema.Type) capItem {
	return capItem{
		Name:        c.String(),
		Description: author.PlainBrief(c.Description),
		Signature:   author.SignatureWithin(c, seen, otherSignatureBytes),
	}
}

// bestItem is to be enough for writing a step. Its signature gets the space that the rest leaves.
func bestItem(c *check.Contract, seen *schema.Type) capItem {
	item := capItem{
		Name:        c.String(),
		Description: author.Plain(c.Description, bestDescriptionBytes),
		Fields:      author.FieldNotes(c, bestFieldsBytes),
	}
	size := bestItemBytes - len(item.Description)
	for path, note := range item.Fields {
		size -= len(path) + len(note)
	}
	item.Signature = author.SignatureWithin(c, seen, min(size, bestSignatureBytes))
	return item
}
