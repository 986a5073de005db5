package check

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/workflow"
)

// findCutTables warns where a step reads a table's first page, and nothing shows that the author knows of the others.
func (c *checker) findCutTables() {
	if diag.HasErrors(c.diagnostics) {
		return
	}
	for _, s := range c.Steps {
		if s.Capability.String() != "wf.file.read_table" || s.Pages != nil {
			continue
		}
		if c.inputField(s, "limit") != nil || c.inputField(s, "cursor") != nil || c.readsField(s, "next_cursor") {
			continue
		}
		c.report(s, diag.Warning(diag.InvalidValue, s.Path,
			`this reads only the first 10,000 rows, and nothing reads steps.%s.next_cursor; for all rows, add `+
				`"pages": {"items": "${page.rows}", "while": "${has(page.next_cursor)}", "next": {"cursor": "${page.next_cursor}"}}, `+
				`which makes the step's output the list of rows; for the first rows only, give a "limit"`, s.ID))
	}
}

// readsField reports whether one expression names both the step and the field.
func (c *checker) readsField(s *workflow.Step, field string) bool {
	found := mentions{read: map[string]bool{}, tested: map[string]bool{}}
	for _, root := range c.templates {
		root.Walk(func(t *expr.Template) {
			for _, part := range t.Parts {
				if strings.Contains(part.Text, field) {
					found.add(part.Text)
				}
			}
		})
	}
	return found.read[s.ID]
}
