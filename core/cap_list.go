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
	// matchesPerNeed takes its place for a query of several needs.
	matchesPerNeed = 3
	// A search among at most so many configured capabilities also shows those that don't match.
	smallCatalogItems = 15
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
	Query  string `json:"query,omitzero" jsonschema:"Each thing you want done, with commas between"`
	reply.PageRequest
	briefly
}

func (r capListRequest) isSearch() bool { return strings.TrimSpace(r.Query) != "" }

type capListReply struct {
	// Sources is on the first page of a list without a query.
	Sources []sourceOverview `json:"sources,omitzero"`
	reply.Page
	// Note says that a brief search has shown all there is.
	Note string `json:"note,omitzero"`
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
	if r.Brief && r.isSearch() {
		err = out.fillWithMatches(finder, items, r)
		return out, err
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

const wholeCatalogNote = "These are all that the configured sources have. Further pages hold only built-in capabilities."

// fillWithMatches is fillBriefly for a search among the items.
func (out *capListReply) fillWithMatches(finder *contracts.Finder, items []*contracts.Item, r capListRequest) error {
	rest, err := reply.Marshal(out)
	if err != nil {
		return err
	}
	needs := max(len(contracts.Needs(r.Query)), 1)
	limit := max(briefMatches, matchesPerNeed*needs)
	ranked := finder.Rank(items, r.Query)
	configured := finder.CountConfigured(items)
	isSmall := configured > 0 && configured <= smallCatalogItems && r.Source == ""
	if isSmall {
		ranked, limit = finder.WithConfigured(ranked, items, max(briefMatches, needs+1))
	}
	page := reply.PageRequest{Limit: cmp.Or(r.Limit, limit), Cursor: r.Cursor}
	out.Page, err = reply.FillFromAll(page, ranked, func(item *contracts.Item) any {
		if item == ranked[0] {
			return previewItem(finder, item, bestItem(needs))
		}
		return previewItem(finder, item, briefItem)
	})
	if r.Limit == 0 {
		out.Trim(page, briefListBytes-len(rest)-len(wholeCatalogNote))
	}
	if isSmall && r.Cursor == "" && len(out.Items) >= limit && len(out.Diagnostics) == 0 {
		out.Note = wholeCatalogNote
	}
	return err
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
		Signature:   author.ShortSignature(c, seen, otherSignatureBytes),
	}
}

// bestItem is to be enough for writing a step. Its signature gets the space that the rest leaves.
// With several needs it takes half as much, so that each need's match still fits.
func bestItem(needs int) itemForm {
	shares := min(needs, 2)
	return func(c *check.Contract, seen *schema.Type) capItem {
		item := capItem{
			Name:        c.String(),
			Description: author.Plain(c.Description, bestDescriptionBytes/shares),
			Fields:      author.FieldNotes(c, bestFieldsBytes/shares),
		}
		size := bestItemBytes/shares - len(item.Description)
		for path, note := range item.Fields {
			size -= len(path) + len(note)
		}
		item.Signature = author.SignatureWithin(c, seen, min(size, bestSignatureBytes))
		return item
	}
}
