package check

import (
	"fmt"
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

func init() {
	register(workflow.Foreach, &kindRules{
		flow:       foreachFlow,
		check:      checkForeach,
		output:     foreachOutput,
		readOutput: readForeach,
		variables:  foreachVariables,
		hidesSteps: foreachHidesSteps,
	})
}

// foreachFlow passes by the body, since the list may be empty. An item can't rely on
// what was known of the state that earlier items write, or of an outer item of the same name.
func foreachFlow(c *checker, f *stepFlow) {
	s := f.step
	changed := slices.Concat(f.innerWrites, []expr.Fact{expr.Bound(s.As), expr.Bound("index")})
	c.flow.link(f.inside, c.flowOfBlock(s.Blocks[0]), changed)
	c.flow.link(f.inside, &f.done, f.innerWrites, f.succeeded)
}

func checkForeach(c *checker, s *workflow.Step) {
	c.checkWhole(c.running(s), s.Template, schema.ListOf(schema.DynType), "foreach")
}

func foreachOutput(c *checker, s *workflow.Step) *schema.Type {
	item := c.blockOutput(s.Blocks[0])
	if !s.KeepGoing {
		return schema.ListOf(item)
	}
	only := func(v bool) *schema.Type { return &schema.Type{Kind: schema.Bool, Enum: []any{v}} }
	succeeded := schema.ObjectOf(map[string]*schema.Type{"ok": only(true), "output": item})
	failed := schema.ObjectOf(map[string]*schema.Type{"ok": only(false), "error": errorType})
	return schema.ListOf(schema.Join(succeeded, failed))
}

func readForeach(r *reader, s *workflow.Step, path schema.Path) {
	inItem := expr.PathUnderAny(path)
	if s.KeepGoing {
		inItem = expr.PathUnder(inItem, "output")
	}
	r.readBlock(s.Blocks[0], inItem)
}

func foreachVariables(s *workflow.Step) []variable {
	return []variable{
		{name: s.As, typeOf: itemType, read: readItem},
		{name: "index", typeOf: func(*checker, *workflow.Step) *schema.Type { return schema.IntType }},
	}
}

func itemType(c *checker, s *workflow.Step) *schema.Type {
	return itemsOf(c.valueOf(c.running(s), s.Template))
}

// itemsOf returns the type of a list's items. It is dynamic for anything but lists and null.
func itemsOf(list *schema.Type) *schema.Type {
	var items []*schema.Type
	for _, t := range list.NonNull().Variants() {
		if t.Kind != schema.List {
			return schema.DynType
		}
		items = append(items, t.Items)
	}
	return schema.Join(items...)
}

func readItem(r *reader, s *workflow.Step, path schema.Path) {
	r.readTemplate(s.Template, expr.PathInEach(schema.EachItem, path))
}

func foreachHidesSteps(s *workflow.Step, _ *workflow.Block) string {
	return fmt.Sprintf("it runs once for each item of %q, whose output steps.%[1]s lists the results", s.ID)
}
