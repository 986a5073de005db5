package check

import (
	"slices"

	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// output returns the type of steps.<id>. Where a loop makes it depend on itself, that part is dynamic.
func (c *checker) output(s *workflow.Step) *schema.Type {
	if c.outputs[s] == nil {
		c.outputs[s] = schema.DynType
		if !s.Broken {
			c.outputs[s] = c.inferOutput(s)
		}
	}
	return c.outputs[s]
}

func (c *checker) inferOutput(s *workflow.Step) *schema.Type {
	switch s.Kind {
	case workflow.Use:
		return c.callOutput(s)
	case workflow.Value:
		return c.valueOf(c.running(s), s.Template)
	case workflow.Switch:
		var types []*schema.Type
		for _, each := range s.Cases {
			types = append(types, c.blockOutput(each.Body))
		}
		if !slices.ContainsFunc(s.Cases, func(each workflow.Case) bool { return each.When == nil }) {
			types = append(types, schema.NullType)
		}
		return schema.Join(types...)
	case workflow.Group:
		return c.blockOutput(s.Blocks[0])
	case workflow.Foreach:
		return foreachOutput(s, c.blockOutput(s.Blocks[0]))
	case workflow.Parallel:
		branches := map[string]*schema.Type{}
		for _, b := range s.Blocks {
			branches[b.Name] = c.blockOutput(b)
		}
		return schema.ObjectOf(branches)
	case workflow.Interrupt:
		return s.ResumeSchema.Filled()
	case workflow.Subworkflow:
		if child := c.Children[s]; child != nil {
			return child.OutputType
		}
		return schema.DynType
	}
	return schema.NullType
}

func (c *checker) callOutput(s *workflow.Step) *schema.Type {
	contract := c.Contracts[s]
	if contract == nil {
		return schema.DynType
	}
	t := contract.Output.Type
	for name, prop := range t.Props {
		if prop.SameAs != "" {
			if given := c.valueOf(c.running(s), s.Input).Props[prop.SameAs]; given != nil {
				t = t.With(name, given)
			}
		}
	}
	if s.OutputSchema != nil {
		return schema.Overlay(t, s.OutputSchema.Type)
	}
	return t
}

func foreachOutput(s *workflow.Step, item *schema.Type) *schema.Type {
	if !s.KeepGoing {
		return schema.ListOf(item)
	}
	return schema.ListOf(schema.Join(
		schema.ObjectOf(map[string]*schema.Type{"ok": {Kind: schema.Bool, Enum: []any{true}}, "output": item}),
		schema.ObjectOf(map[string]*schema.Type{"ok": {Kind: schema.Bool, Enum: []any{false}}, "error": errorType}),
	))
}

func (c *checker) blockOutput(b *workflow.Block) *schema.Type {
	if b.Output != nil {
		return c.valueOf(c.endOf(b), b.Output)
	}
	if b.Unread {
		return schema.DynType
	}
	if len(b.Steps) == 0 {
		return schema.NullType
	}
	var types []*schema.Type
	for _, s := range c.flow.exits[b] {
		if s == nil {
			types = append(types, schema.NullType)
		} else if c.flow.steps[s.Order].done.known != nil {
			types = append(types, c.output(s))
		}
	}
	return schema.Join(types...)
}

func (c *checker) itemType(s *workflow.Step) *schema.Type {
	var items []*schema.Type
	for _, t := range c.valueOf(c.running(s), s.Template).NonNull().Variants() {
		if t.Kind != schema.List {
			return schema.DynType
		}
		items = append(items, t.Items)
	}
	return schema.Join(items...)
}
