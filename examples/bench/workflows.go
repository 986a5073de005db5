package main

import (
	"fmt"
	"strings"
)

// workflows has the "steps" and "output" of each workflow, by name.
var workflows = map[string]string{
	"ten":   chain("go.next"),
	"slow":  chain("go.slow"),
	"mcp":   chain("stdio.next"),
	"fails": `"steps": [{"id": "a", "use": "go.next", "input": {"n": "${input.n}"}}, {"id": "b", "fail": "as planned"}]`,
	"asks":  `"steps": [{"id": "a", "interrupt": {"message": "Go on?"}}], "output": {"n": "${input.n}"}`,
	"waits": `"steps": [{"id": "a", "sleep": "24h"}], "output": {"n": "${input.n}"}`,
	"naps":  `"steps": [{"id": "a", "sleep": "300ms"}], "output": {"n": "${input.n}"}`,
	"long": `"steps": [{"id": "each", "foreach": "${input.items}", "concurrency": 64,
		"steps": [{"id": "a", "use": "go.next", "input": {"n": "${item}"}}]}], "output": {"n": "${size(steps.each)}"}`,
}

// chain is ten calls, each fed by the one before.
func chain(use string) string {
	list, from := make([]string, steps), "input"
	for i := range list {
		list[i] = fmt.Sprintf(`{"id": "s%d", "use": %q, "input": {"n": "${%s.n}"}}`, i, use, from)
		from = fmt.Sprint("steps.s", i)
	}
	return fmt.Sprintf(`"steps": [%s], "output": {"n": "${%s.n}"}`, strings.Join(list, ", "), from)
}

func document(name string) string {
	schema := numberSchema
	if name == "long" {
		schema = `{"type": "object", "required": ["items"], "properties": {"items": {"type": "array", "items": {"type": "integer"}}}}`
	}
	return fmt.Sprintf(`{"name": %q, "input_schema": %s, %s}`, name, schema, workflows[name])
}
