package check

import (
	"slices"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// BrokenReads returns how the output of a step's call breaks the contract in the places that the
// workflow reads. The step's own output_schema corrects the contract. It is safe for concurrent use.
func (p *Program) BrokenReads(s *workflow.Step, contract *Contract, output any) []schema.Issue {
	expected := contract.Output.Type
	// Any of the contract's bodies can be passed on whole, but only the one asked for has the parts.
	if p.AsksForOneBody(s) && expected.Props["body"] != nil && slices.ContainsFunc(p.reads()[s], readsIntoBody) {
		expected = expected.With("body", p.acceptedBodies[s])
	}
	if s.OutputSchema != nil {
		expected = schema.Overlay(expected, s.OutputSchema.Type)
	}
	return expected.CheckPaths(output, p.reads()[s])
}

// reader follows each read of a variable back to the calls whose outputs the value may come from.
type reader struct {
	c      *checker
	finder expr.ReadFinder
	// queue holds the reads that are yet to be followed. A loop makes ever longer paths until
	// the finder's limit stops it, and taking them in turn lets the short ones come first.
	queue []templateRead
	// ofCalls holds the result, by the step that makes the calls.
	ofCalls map[*workflow.Step][]schema.Path
}

// templateRead is a path that is read in a template's value.
type templateRead struct {
	template *expr.Template
	path     schema.Path
}

// findReads starts from every template that the check has typed.
func (c *checker) findReads() map[*workflow.Step][]schema.Path {
	r := &reader{c: c, ofCalls: map[*workflow.Step][]schema.Path{}}
	for _, t := range c.templates {
		r.readTemplate(t, nil)
	}
	for len(r.queue) > 0 {
		read := r.queue[0]
		r.queue = r.queue[1:]
		r.finder.Follow(read.template, read.path, readPlace{place: c.types[read.template].place, reader: r})
	}
	return r.ofCalls
}

// readTemplate notes that a path in a template's value is read.
func (r *reader) readTemplate(t *expr.Template, path schema.Path) {
	if _, isTyped := r.c.types[t]; isTyped {
		r.queue = append(r.queue, templateRead{template: t, path: path})
	}
}

// readOutput notes that a path in a step's output is read.
func (r *reader) readOutput(s *workflow.Step, path schema.Path) {
	if read := rulesOf(s).readOutput; read != nil && !s.Broken && len(path) > 0 {
		read(r, s, path)
	}
}

// readCall notes that a path is read in the output of each call that a step makes.
func (r *reader) readCall(s *workflow.Step, path schema.Path) {
	r.ofCalls[s] = append(r.ofCalls[s], path)
}

// readBlock notes that a path in a block's output is read.
func (r *reader) readBlock(b *workflow.Block, path schema.Path) {
	if b.Output != nil {
		r.readTemplate(b.Output, path)
		return
	}
	for _, s := range r.c.flow.exits[b] {
		if s != nil {
			r.readOutput(s, path)
		}
	}
}

// readState notes that a path in the state is read, and so in all that a step writes there.
func (r *reader) readState(path schema.Path) {
	v := r.c.State.Vars[path[0].Key]
	if v == nil {
		return
	}
	inVariable := expr.PathUnderAny(path)
	for _, s := range r.c.Steps {
		if s.Set == nil {
			continue
		}
		written := s.Set.Fields[v.Name]
		if written == nil {
			continue
		}
		if v.Reducer != workflow.Append && v.Reducer != workflow.Union {
			r.readTemplate(written, inVariable)
			continue
		}
		// A list takes one item, or a list of them.
		r.readTemplate(written, expr.PathUnderAny(inVariable))
		r.readTemplate(written, expr.PathInAnyOrder(inVariable))
	}
}

// readPlace is an expr.ReadEnv.
type readPlace struct {
	place
	reader *reader
}

// Read follows a path in a variable to where the variable's value comes from.
func (p readPlace) Read(name string, path schema.Path) {
	v, owner := p.stepVariable(name)
	switch {
	case v != nil && v.read != nil:
		v.read(p.reader, owner, path)
	case name == "state" && len(path) > 0:
		p.reader.readState(path)
	case name == "steps" && len(path) > 0 && p.c.ByID[path[0].Key] != nil:
		p.reader.readOutput(p.c.ByID[path[0].Key], expr.PathUnderAny(path))
	}
}
