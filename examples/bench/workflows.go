package main

import (
	"fmt"
	"strings"
)

const (
	// steps is the number of calls in the run that every side makes.
	steps = 10
	// commits is what such a run needs: one for its start, and one for each step's result.
	commits = steps + 1
)

// number is every step's input and output. A step adds one, so a run's output shows that each
// step was fed by the one before.
type number struct {
	N int `json:"n"`
}

const numberSchema = `{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`

func (v number) next() number { return number{N: v.N + 1} }

func (v number) verify(want int) error {
	if v.N != want {
		return fmt.Errorf("the output is %d, and should be %d", v.N, want)
	}
	return nil
}

// workflows has the "steps" and "output" of each workflow, by name.
var workflows = map[string]string{
	"ten":    chain("go.next"),
	"titled": `"title": "Order A-${input.n} for Ada", ` + chain("go.next"),
	"slow":   chain("go.slow"),
	"mcp":    chain("stdio.next"),
	"fails":  `"steps": [{"id": "a", "use": "go.next", "input": {"n": "${input.n}"}}, {"id": "b", "fail": "as planned"}]`,
	"asks":   `"steps": [{"id": "a", "interrupt": {"message": "Go on?"}}], "output": {"n": "${input.n}"}`,
	"waits":  `"steps": [{"id": "a", "sleep": "24h"}], "output": {"n": "${input.n}"}`,
	"naps":   `"steps": [{"id": "a", "sleep": "300ms"}], "output": {"n": "${input.n}"}`,
	"long": `"steps": [{"id": "each", "foreach": "${input.items}", "concurrency": 64,
		"steps": [{"id": "a", "use": "go.next", "input": {"n": "${item}"}}]}], "output": {"n": "${size(steps.each)}"}`,
	"questions": questionsWorkflow,
	"agent":     agentWorkflow,
	"posts":     postsWorkflow,
	"orders":    ordersWorkflow(),
}

// chain returns a workflow of ten calls to a capability, each fed by the one before.
func chain(capability string) string { return chainOf(fmt.Sprintf(`"use": %q`, capability)) }

// chainOf is chain for steps of any kind. Keys are those of each step, but for its id and input.
func chainOf(keys string) string {
	list := make([]string, steps)
	from := "input"
	for i := range list {
		list[i] = fmt.Sprintf(`{"id": "s%d", %s, "input": {"n": "${%s.n}"}}`, i, keys, from)
		from = fmt.Sprint("steps.s", i)
	}
	return fmt.Sprintf(`"steps": [%s], "output": {"n": "${%s.n}"}`, strings.Join(list, ", "), from)
}

// document returns the whole document of one of the workflows, ready to publish.
func document(name string) string {
	schema := numberSchema
	switch name {
	case "posts":
		schema = postsInputSchema
	case "long":
		schema = `{"type": "object", "required": ["items"],
			"properties": {"items": {"type": "array", "items": {"type": "integer"}}}}`
	}
	return fmt.Sprintf(`{"name": %q, "input_schema": %s, %s}`, name, schema, workflows[name])
}
