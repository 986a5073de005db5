package check

import (
	"strings"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// rowType returns the type of the rows that a step reads from a table. The field of its input gives some
// columns a type, as in {"price": "number"}, and the others are text.
func rowType(c *checker, s *workflow.Step, field string) *schema.Type {
	unknown := schema.MapOf(schema.DynType)
	if s.Input == nil || s.Pages != nil && s.Pages.Next != nil && s.Pages.Next.Fields[field] != nil {
		return unknown
	}
	types := c.inputField(s, field)
	if types == nil {
		return schema.MapOf(schema.StringType)
	}
	if types.Kind != schema.Object || !types.Literal {
		return unknown
	}
	cells := map[string]*schema.Type{}
	for column, given := range types.Props {
		cells[column] = cellType(given)
	}
	row := schema.ObjectOf(cells)
	row.Extra = schema.StringType
	return row
}

// inputField returns the type of one field of a step's input, or nil if it has none. Where it can, it leaves the
// other fields alone: in a loop, the cursor among them reads the output whose type is being worked out.
func (c *checker) inputField(s *workflow.Step, name string) *schema.Type {
	if s.Input.Fields != nil {
		if field := s.Input.Fields[name]; field != nil {
			return c.valueOf(c.running(s), field)
		}
		return nil
	}
	input := c.valueOf(c.running(s), s.Input)
	if input.Kind != schema.Object {
		return schema.DynType
	}
	return input.Props[name]
}

// cellType returns the type that a text such as "number" or "date?:%d.%m.%Y" names.
func cellType(given *schema.Type) *schema.Type {
	if len(given.Enum) != 1 {
		return schema.DynType
	}
	text, _ := given.Enum[0].(string)
	name, _, _ := strings.Cut(text, ":")
	name, isNullable := strings.CutSuffix(name, "?")
	t := schema.DynType
	switch name {
	case "string", "date":
		t = schema.StringType
	case "number":
		t = schema.NumberType
	case "integer":
		t = schema.IntType
	case "boolean":
		t = schema.BoolType
	}
	if isNullable {
		return schema.Join(t, schema.NullType)
	}
	return t
}
