package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// pageVariables are those that the templates of "pages" read.
func pageVariables() []variable {
	return []variable{
		{name: workflow.PageVariable, typeOf: callOutput, read: (*reader).readCall},
		{name: workflow.PageIndexVariable, typeOf: func(*checker, *workflow.Step) *schema.Type { return schema.IntType }},
	}
}

// pagesFlow adds the points at which the templates of "pages" are evaluated. In "next", it is known that "while" has held.
func pagesFlow(c *checker, f *stepFlow) {
	pages := f.step.Pages
	if pages == nil {
		return
	}
	arrived := c.flow.bind(&f.run, pageVariables())
	hasMore := new(node)
	c.flow.link(arrived, hasMore, nil, pages.While.Guards(true)...)
	c.flow.points[pages.Items] = arrived
	c.flow.points[pages.While] = arrived
	c.flow.points[pages.Next] = hasMore
}

func (c *checker) onPage(s *workflow.Step, t *expr.Template) place {
	return c.placeWith(s, t, pageVariables())
}

// pagesOutput is the type of the list of all pages' items.
func pagesOutput(c *checker, s *workflow.Step) *schema.Type {
	items := s.Pages.Items
	if items == nil {
		return schema.DynType
	}
	return schema.ListOf(itemsOf(c.valueOf(c.onPage(s, items), items)))
}

// checkPages takes the type that each page's input must have.
func checkPages(c *checker, s *workflow.Step, input *schema.Type) {
	pages := s.Pages
	if pages.Items != nil {
		c.checkPageItems(s)
	}
	if pages.While != nil {
		c.checkCondition(c.onPage(s, pages.While), pages.While, "pages.while")
	}
	// Without the guards in "while", the reads in "next" would give warnings. A probe reports none.
	if pages.Next != nil && (pages.While != nil || c.probe != nil) {
		c.checkNextPage(s, input)
	}
}

func (c *checker) checkPageItems(s *workflow.Step) {
	items := s.Pages.Items
	p := c.onPage(s, items)
	anyList := schema.ListOf(schema.DynType)
	if isText(items) {
		c.reportText(p, items, anyList, "pages.items")
		return
	}
	c.probe.noteWanted(items, anyList)
	found := c.valueOf(p, items).NonNull() // Null counts as no items.
	issues := schema.Assign(found, anyList)
	for i := range issues {
		issues[i].Message += listHint(found)
	}
	c.reportIssues(p, items, issues, "pages.items")
}

// listHint names the lists in an object that stands where one of them was probably meant.
func listHint(object *schema.Type) string {
	lists := slices.DeleteFunc(object.Names(), func(name string) bool { return !object.Props[name].Can(schema.List) })
	if len(lists) == 0 {
		return ""
	}
	return "; it has a list in ." + strings.Join(lists, " and .")
}

// checkNextPage holds the second page's input to the type wanted. It leaves out what is wrong with the first page's too.
func (c *checker) checkNextPage(s *workflow.Step, want *schema.Type) {
	next := s.Pages.Next
	p := c.onPage(s, next)
	anyObject := schema.MapOf(schema.DynType)
	if isText(next) {
		c.reportText(p, next, anyObject, "pages.next")
		return
	}
	patch := c.valueOf(p, next)
	if patch.Kind != schema.Object {
		c.assign(p, next, anyObject, "pages.next")
		return
	}
	if !hasExpression(next) {
		c.report(s, diag.Warning(diag.InvalidValue, next.Path,
			`"pages.next" is the same for each page, so the step fails at the third; read "page" or "page_index" in it`))
	}
	if contract := c.Contracts[s]; contract != nil && contract.IsHTTP() && patch.Props[workflow.LinkField] != nil {
		patch = c.checkLink(p, next, patch)
	}
	c.probe.noteWanted(next, want)
	c.checkNextPath(s)
	c.noteSources(patch, want, 0)

	first := c.valueOf(c.running(s), s.Input)
	ofFirst := schema.Assign(first, want)
	isOld := func(issue schema.Issue) bool {
		return slices.ContainsFunc(ofFirst, func(old schema.Issue) bool { return old.Path == issue.Path && old.Code == issue.Code })
	}
	ofSecond := slices.Clone(schema.Assign(schema.MergePatch(first, patch), want))
	c.reportIssues(p, next, slices.DeleteFunc(ofSecond, isOld), "pages.next")
}

// checkLink checks the "url" in an HTTP call's "pages.next", and returns the type of the rest of that patch.
func (c *checker) checkLink(p place, next *expr.Template, patch *schema.Type) *schema.Type {
	link := schema.ObjectOf(map[string]*schema.Type{workflow.LinkField: patch.Props[workflow.LinkField].NonNull()})
	want := schema.ObjectOf(map[string]*schema.Type{workflow.LinkField: schema.StringType})
	c.reportIssues(p, next, schema.Assign(link, want), "pages.next")

	rest := *patch
	rest.Props = maps.Clone(patch.Props)
	delete(rest.Props, workflow.LinkField)
	for _, name := range workflow.ReplacedByLink {
		delete(rest.Props, name)
		if field := next.Fields[name]; field != nil && field.Source != nil {
			d := c.report(p.step, diag.Problem(diag.InvalidDocument, field.Path,
				`"url" is the whole address of the next page, so %q can't go with it`, name))
			d.Fix = []diag.PatchOp{{Op: "remove", Path: field.Path}}
		}
	}
	return &rest
}

func hasExpression(t *expr.Template) bool {
	found := false
	t.Walk(func(part *expr.Template) { found = found || part.Parts != nil })
	return found
}
