package core_test

import (
	"fmt"
	"testing"
)

func TestMaxItemsDropsTheOldest(t *testing.T) {
	var cases []stepsCase
	for _, c := range []struct{ name, property, writes, output string }{
		{"append", `"reducer": "append", "max_items": 3`, `[1, [2, 3], 3, 4]`, `[3, 3, 4]`},
		{"one long write", `"reducer": "append", "max_items": 2, "maxItems": 2, "minItems": 1`, `[[1, 2, 3, 4]]`, `[3, 4]`},
		{"a union forgets what it drops", `"reducer": "union", "max_items": 2`, `["a", "b", "a", "c", "b", "a"]`, `["c", "a"]`},
		{"a union drops one of two equal items", `"reducer": "union", "max_items": 3, "default": [1, 2, 1]`, `[3, 1]`, `[2, 1, 3]`},
		{"a string is not its JSON", `"reducer": "union", "max_items": 9`, `[1, "1", "\"1\""]`, `[1, "1", "\"1\""]`},
	} {
		for _, concurrency := range []int{1, 3} {
			cases = append(cases, stepsCase{
				name: fmt.Sprint(c.name, " ", concurrency), input: `{"writes": ` + c.writes + `}`, output: c.output,
				flow: fmt.Sprintf(`"state_schema": {"properties": {"v": {%s}}}, "output": "${state.v}", "steps": [
					{"id": "e", "foreach": "${input.writes}", "concurrency": %d, "steps": [{"id": "a", "set": {"v": "${item}"}}]}]`,
					c.property, concurrency),
			})
		}
	}
	stepsCases(t, cases)
}

// The forks of a value with 100 entries share one copy of it. None may see another's writes.
func TestForksOfALargeValueSeeOnlyTheirOwnWrites(t *testing.T) {
	const head = `"state_schema": {"properties": {"list": {"reducer": "append"}, "set": {"reducer": "union", "max_items": 100},
		"map": {"reducer": "merge"}, "z": {"reducer": "min", "default": 1}}}, "steps": [
		{"id": "fill", "set": {"list": "${lists.range(100)}", "set": "${lists.range(100)}",
			"map": "${lists.range(100).transformMapEntry(i, v, {string(v): v})}"}},`
	each := func(steps, output, last string) string {
		return head + `{"id": "e", "foreach": ["a", "b", "c"], "as": "x", "concurrency": 3, "steps": [` + steps +
			`], "output": "${` + output + `}"}], "output": "${` + last + `}"`
	}
	const tail = `state.list.slice(100, size(state.list))`
	stepsCases(t, []stepsCase{
		{name: "append, read, and again", output: `[[[101, ["a", "a"]], [101, ["b", "b"]], [101, ["c", "c"]]], ["a", "a", "b", "b", "c", "c"]]`,
			flow: each(`{"id": "w", "set": {"list": "${x}"}}, {"id": "r", "value": "${size(state.list)}", "set": {"list": "${x}"}}`,
				`[steps.r, `+tail+`]`, `[steps.e, `+tail+`]`)},
		{name: "results keep the list and the object", output: `[["a", "a", 101], ["b", "b", 101], ["c", "c", 101]]`,
			flow: each(`{"id": "w", "set": {"list": "${x}", "map": "${{x: 1, '0': x}}"}}`,
				`[state.list, state.map]`, `steps.e.map(r, [r[0][100], r[1]['0'], size(r[1])])`)},
		{name: "a merge is taken back", output: `[["a", 1, 101], [0, "b", 101], [0, "c", 101]]`,
			flow: each(`{"id": "w", "set": {"map": "${{x: 1, (x == 'a' ? '0' : '1'): x}}"}}`,
				`[state.map['0'], state.map['1'], size(state.map)]`, `steps.e`)},
		{name: "a union's members are taken back", output: `[[1, 99, "new"], [1, 99, "new"], [1, 99, "new"]]`,
			flow: each(`{"id": "w", "set": {"set": [0, "new"]}}`, `[state.set[0], state.set[98], state.set[99]]`, `steps.e`)},
		{name: "forks nest", output: `[[["a", "a0"], ["a", "a1"]], [["b", "b0"], ["b", "b1"]], [["c", "c0"], ["c", "c1"]]]`,
			flow: each(`{"id": "w", "set": {"list": "${x}"}}, {"id": "f", "foreach": [0, 1], "concurrency": 2,
				"steps": [{"id": "v", "set": {"list": "${x}${item}"}}], "output": "${`+tail+`}"}`, `steps.f`, `steps.e`)},
		{name: "a failed set writes nothing", output: `[["a"], ["b"], ["c"]]`,
			flow: each(`{"id": "w", "set": {"list": "${x}", "z": 0}}, {"id": "r", "value": "${size(state.list) + state.z}"},
				{"id": "bad", "set": {"list": "lost", "z": "${dyn(x)}"}, "next": {"error": "$end"}}`, tail, `steps.e`)},
	})
}
