package driver_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes workflows whose output and state don't depend on timing. Each step
// appends what it saw to the state, which is the output, and each call's input depends
// on that state: so a result that is lost, repeated or out of order shows.
type generator struct {
	*rand.Rand
	ids int
	// sizes has about how many steps each workflow so far runs. The next may use them as subworkflows.
	sizes []int
	size  int
	// racy says that concurrent work fails, so that timing decides which siblings start.
	racy bool
	// handled counts the blocks around the step that would handle its failure. A subworkflow may be in one.
	handled int
}

func (g *generator) workflow(name string, depth int) string {
	g.size, g.handled = 0, 2-depth
	defer func() { g.sizes = append(g.sizes, g.size) }()
	return fmt.Sprintf(`{"name": %q, "input_schema": {"type": "object", "additionalProperties": true},
		"state_schema": {"type": "object", "properties": {
			"log": {"type": "array", "default": [], "reducer": "append"},
			"kept": {"type": "array", "default": [], "reducer": "append", "persist": true},
			"steps": {"type": "integer", "default": 0, "reducer": "add", "persist": "step"},
			"seen": {"type": "array", "default": [], "reducer": "union"},
			"sums": {"type": "object", "default": {}, "reducer": "merge"},
			"sum": {"type": "integer", "default": 0, "reducer": "add"}}},
		"steps": [%s, %s], "output": {"log": "${state.log}", "seen": "${state.seen}", "sums": "${state.sums}", "sum": "${state.sum}"}}`,
		name, g.steps(depth), g.steps(depth))
}

func (g *generator) steps(depth int) string {
	list := make([]string, 1+g.IntN(2))
	for i := range list {
		list[i] = g.step(depth)
	}
	return strings.Join(list, ", ")
}

// The templates of steps: @ is an id of the step's own, and each BLOCK is more steps.
const (
	simInput = `"input": {"n": "${state.sum + size(state.log)}"}`
	simKeep  = `"set": {"log": ["${steps.@}"], "kept": ["@"], "steps": 1, "seen": ["@"], "sums": {"@": "${state.sum}"}, "sum": 1}`
	// simPages fetches three pages, whose inputs depend on the pages before.
	simPages = `"pages": {"items": ["${page}"], "while": "${page_index < 2}", "next": {"n": "${page['in'].n + 1}", "after": "${page.at}"}}`
	// simAgent has the tools that simReply asks for. Its prompt depends on the state, and its answer on all of the conversation.
	simAgent = `"agent": {"model": "s", "prompt": "${string(state.sum)}", "schema": {"type": "object"}, "tools": [
		{"name": "first", "use": "s.effect", "input": {"n": "${size(state.log)}"}}, {"name": "look", "use": "s.read"},
		{"name": "second", "use": "s.lost", "approve": true}, {"name": "third", "use": "s.busy"}]}`
	simNotify = `"notify": {"steps": [{"id": "@t", "use": "s.read", "input": "${interrupt}"}, {"id": "@n", "sleep": "300ms"}, {"id": "@f", "fail": "no"}]}`
	// simUndo has an effect whose input depends on its step's output, and on the state as it was then.
	simUndo = `"undo": {"use": "s.effect", "input": {"of": "${steps.@}", "n": "${state.sum}"}}`
	// simCatch follows a step that routes a failure to @x.
	simCatch = `{"id": "@ok", "set": {"log": ["@ passed"]}, "next": "@z"}, {"id": "@x", "set": {"log": ["${errors.@.code}"]}}, {"id": "@z", "set": {"sum": 1}}`
)

var simLeaves = []string{
	`{"id": "@", "use": "s.effect", ` + simInput + `, ` + simKeep + `, ` + simUndo + `}`,
	`{"id": "@", "use": "s.effect", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.read", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.local", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.flaky", "retry": {"attempts": 3, "backoff": "20ms"}, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.down", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.busy", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.lost", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.hang", "timeout": "300ms", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.broken", "retry": {"attempts": 2, "backoff": "400ms"}, "next": {"error": "@x"}}, ` + simCatch,
	`{"id": "@", "use": "s.effect", ` + simPages + `, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.read", ` + simPages + `, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.local", ` + simPages + `, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.lost", ` + simPages + `, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.flaky", "retry": {"backoff": "20ms", "if": "${error.message == 'not now'}"}, ` + simPages + `, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.busy", "retry": {"if": "${error.code == 'timeout'}"}, ` + simPages + `, ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "use": "s.effect", "pages": {"items": [], "while": true, "next": {"n": "${page_index}"}, "max": 2}, "next": {"error": "@x"}}, ` + simCatch,
	`{"id": "@", ` + simAgent + `, ` + simKeep + `}`,
	`{"id": "@", ` + simAgent + `, "timeout": "10m", ` + simKeep + `}`,
	`{"id": "@", "value": {"n": "${state.sum * 1.5}"}, ` + simKeep + `}`,
	`{"id": "@", "if": "${state.sum % 2 == 0}", "use": "s.effect", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "start": "other", ` + simInput + `, ` + simKeep + `}`,
	`{"id": "@", "sleep": "10ms"}`,
	`{"id": "@", "sleep": "600ms"}`,
	`{"id": "@o", "use": "s.order"}, {"id": "@", "wait": {"event": "e", "key": "${steps.@o.key}", "schema": {"type": "object"}}, ` + simKeep + `}`,
	`{"id": "@", "interrupt": {"message": "answer", "request": {"n": "${state.sum}"}}, ` + simKeep + `}`,
	// How far a notify gets depends on timing, so its calls have no effect.
	`{"id": "@", "interrupt": {"message": "answer", "request": {"n": "${state.sum}"}, ` + simNotify + `}, ` + simKeep + `}`,
	`{"id": "@", "interrupt": {"message": "ignore", "timeout": "1s", ` + simNotify + `}, "next": {"timeout": "@x"}}, ` + simCatch,
	`{"id": "@", "interrupt": {"message": "ignore", "timeout": "1s"}, "next": {"timeout": "@x"}}, ` + simCatch,
	`{"id": "@", "timeout": "5s", "next": {"timeout": "@x"}, "steps": [{"id": "@c", "use": "s.effect", ` + simInput + `}, {"id": "@n", "sleep": "1h"}]}, ` + simCatch,
	`{"id": "@", "timeout": "1s", "next": {"timeout": "@x"}, "steps": [{"id": "@c", "use": "s.stall"}]}, ` + simCatch,
}

var simBlocks = []string{
	`{"id": "@", "steps": [BLOCK], "output": "${state.sum}", ` + simKeep + `}`,
	`{"id": "@", "steps": [BLOCK, {"id": "@f", "fail": "no"}], "next": {"error": "@x"}}, ` + simCatch,
	`{"id": "@g", "next": {"error": "@gx"}, "steps": [{"id": "@", "use": "s.effect", ` + simInput + `, ` + simUndo + `}, BLOCK, {"id": "@f", "fail": "no"}]}, ` +
		strings.ReplaceAll(simCatch, "@", "@g"),
	`{"id": "@", "switch": [{"when": "${state.sum % 2 == 0}", "steps": [BLOCK]}, {"steps": [BLOCK]}]}`,
	`{"id": "@", "foreach": [1, 2], "as": "@i", "steps": [BLOCK], "output": "${@i}", ` + simKeep + `}`,
	`{"id": "@", "foreach": [1, 2, 3], "as": "@i", "concurrency": 2, "steps": [BLOCK], "output": "${state.sum}", ` + simKeep + `}`,
	`{"id": "@", "foreach": [1, 2], "as": "@i", "concurrency": 2, "on_error": "continue", "output": 1, ` + simKeep + `,
		"steps": [BLOCK, {"id": "@f", "if": "${@i == 1}", "fail": "no"}]}`,
	`{"id": "@", "parallel": {"a": {"steps": [BLOCK], "output": "${state.sum}"}, "b": {"steps": [BLOCK], "output": 2}}, ` + simKeep + `}`,
	// A loop of two passes, which the source counts.
	`{"id": "@", "steps": [BLOCK]}, {"id": "@p", "use": "s.pass"}, {"id": "@s", "switch": [{"when": "${steps.@p.first}", "next": "@"}]}`,
	simRace,
}

const simRace = `{"id": "@", "next": {"error": "@x"}, "parallel": {"a": {"steps": [BLOCK]}, "b": {"steps": [BLOCK, {"id": "@f", "fail": "no"}]}}}, ` + simCatch

func (g *generator) step(depth int) string {
	text := simLeaves[g.IntN(len(simLeaves))]
	switch n := g.IntN(10); {
	case n == 0 && len(g.sizes) > 0:
		child := g.IntN(len(g.sizes))
		g.size += g.sizes[child]
		text = fmt.Sprintf(`{"id": "@", "workflow": "child%d", %s, %s}`, child, simInput, simKeep)
	case n < 6 && depth > 0:
		text = simBlocks[g.IntN(len(simBlocks))]
	}
	if g.handled > 0 { // Only a call whose failure would fail the run waits for its source.
		text = strings.NewReplacer("s.down", "s.effect", "s.busy", "s.effect").Replace(text)
		// A step's write is stored also if its block fails, and timing decides which steps that block has begun.
		text = strings.ReplaceAll(text, `"steps": 1, `, "")
	}
	if strings.Contains(text, `"error"`) || strings.Contains(text, "on_error") {
		g.handled++
		defer func() { g.handled-- }()
	}
	g.ids, g.racy = g.ids+1, g.racy || text == simRace
	text = strings.ReplaceAll(text, "@", fmt.Sprint("s", g.ids))
	if strings.Contains(text, `"agent"`) {
		g.size += 6 // These are its turns and its tool calls.
	}
	before, repeats := g.size, strings.Contains(text, "foreach") || strings.Contains(text, "s.pass")
	for strings.Contains(text, "BLOCK") {
		text = strings.Replace(text, "BLOCK", g.steps(depth-1), 1)
	}
	if g.size++; repeats {
		g.size += 2 * (g.size - before)
	}
	return text
}
