package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// The names in these tables are as plainName gives them.
var (
	// nextFields gives, for a query parameter that selects a page, the fields of a reply that hold its next value.
	nextFields = map[string][]string{
		"cursor":            {"nextcursor", "next", "cursor"},
		"after":             {"nextcursor", "endcursor", "after"},
		"startcursor":       {"nextcursor"},
		"page":              {"nextpage", "next"},
		"offset":            {"nextoffset", "next"},
		"pagetoken":         {"nextpagetoken"},
		"nextpagetoken":     {"nextpagetoken"},
		"nexttoken":         {"nexttoken"},
		"paginationtoken":   {"nexttoken"},
		"continuationtoken": {"nextcontinuationtoken", "continuationtoken"},
	}
	// pagingObjects are the fields in which a reply may keep the next value.
	pagingObjects = []string{"meta", "metadata", "responsemetadata", "paging", "pagination", "pageinfo"}
	// pageSizes are the query parameters that bound a page.
	pageSizes = []string{"limit", "perpage", "pagesize", "maxresults", "count", "size"}
)

// minPagingSize tells a page size that asks for the first few items from one that tries to get them all.
const minPagingSize = 50

// paging is how an API operation pages, as its schemas show it.
type paging struct {
	parameter   string
	takesNumber bool
	// next is the path in the reply's body to the parameter's next value, and items is the body's list.
	next     []string
	nextType *schema.Type
	items    string
}

// findCutLists warns where a step reads the first page of an API's list, and nothing shows that the author wants only that.
func (c *checker) findCutLists() {
	if diag.HasErrors(c.diagnostics) {
		return
	}
	for _, s := range c.Steps {
		contract := c.Contracts[s]
		if contract == nil || !contract.IsHTTP() || s.Pages != nil || s.Owner != nil {
			continue
		}
		found, isPaged := pagingOf(contract)
		if !isPaged || c.choosesPage(s, found) || c.readsField(s, found.next[len(found.next)-1]) {
			continue
		}
		c.report(s, diag.Warning(diag.PagesUnread, s.Path,
			`%s gives its list in pages, and this reads only the first; for all items, add "pages": %s, `+
				`which makes steps.%s the list of items; to keep to one page, give query.%s or a page size under %d`,
			contract.Ref, found.example(), s.ID, found.parameter, minPagingSize))
	}
}

// pagingOf needs a parameter, the field that matches it, and exactly one list.
func pagingOf(contract *Contract) (paging, bool) {
	query := contract.Input.Type.Props[queryField]
	body := contract.Output.Type.Props["body"]
	if query == nil || body == nil {
		return paging{}, false
	}
	body = body.NonNull()
	lists := slices.DeleteFunc(body.Names(), func(name string) bool { return body.Props[name].NonNull().Kind != schema.List })
	if len(lists) != 1 {
		return paging{}, false
	}
	for _, parameter := range query.Names() {
		for _, wanted := range nextFields[plainName(parameter)] {
			if path, t := findNextField(body, wanted, true); t != nil {
				takesNumber := query.Props[parameter].NonNull().Kind.Numeric()
				return paging{parameter: parameter, takesNumber: takesNumber, next: path, nextType: t, items: lists[0]}, true
			}
		}
	}
	return paging{}, false
}

// findNextField returns the path and type of a text or number in the object, or in the pagingObjects of a body, or two nils.
func findNextField(object *schema.Type, wanted string, isBody bool) ([]string, *schema.Type) {
	for _, name := range object.Names() {
		field := object.Props[name].NonNull()
		if plainName(name) == wanted && (field.Kind == schema.String || field.Kind.Numeric()) {
			return []string{name}, field
		}
		if !isBody || !slices.Contains(pagingObjects, plainName(name)) {
			continue
		}
		if path, inner := findNextField(field, wanted, false); inner != nil {
			return append([]string{name}, path...), inner
		}
	}
	return nil, nil
}

// plainName makes next_page and nextPage the same.
func plainName(name string) string {
	return strings.ToLower(strings.ReplaceAll(name, "_", ""))
}

// choosesPage reports whether the step's query may select a page, or asks for only a few items.
func (c *checker) choosesPage(s *workflow.Step, found paging) bool {
	query := c.inputField(s, queryField)
	if query == nil {
		return false
	}
	written := s.Input.Fields[queryField]
	if written == nil || written.Fields == nil { // An expression gives it.
		return true
	}
	for name, field := range written.Fields {
		size, isConstant := value.AsFloat(field.Source)
		asksForFew := slices.Contains(pageSizes, plainName(name)) && (!isConstant || size < minPagingSize)
		if name == found.parameter || asksForFew {
			return true
		}
	}
	return false
}

// example returns the value of "pages" that reads every page.
func (p paging) example() string {
	next := "page.body.?" + strings.Join(p.next, ".")
	none := "0"
	if p.nextType.Kind == schema.String {
		none = "''"
	}
	patch := fmt.Sprintf(`{"query": {%q: "${%s}"}}`, p.parameter, next)
	// A page number or an offset that comes back as text is the next page's address.
	if isAddress := p.nextType.Kind == schema.String && p.takesNumber; isAddress {
		patch = fmt.Sprintf(`{"url": "${%s.orValue('')}"}`, next)
	}
	return fmt.Sprintf(`{"items": "${page.body.?%s.orValue([])}", "while": "${%s.orValue(%s) != %[3]s}", "next": %s}`, p.items, next, none, patch)
}
