package console_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func encode(v any) string { return string(must(json.Marshal(v))) }

// generator makes workflows, and edits of them, from a seed.
type generator struct {
	*rand.Rand
	steps int
	// blocks and switches have the objects that hold a list "steps" or "switch", and leaves the steps that hold neither.
	blocks, switches, leaves []object
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 24))} }

func pick[T any](g *generator, items []T) T { return items[g.IntN(len(items))] }

// workflow has at least one step of each sort.
func (g *generator) workflow() object {
	root := g.block(2)
	root["steps"] = append(root["steps"].([]any), g.leaf(), g.switchStep(1))
	return root
}

func (g *generator) id() string {
	g.steps++
	return fmt.Sprint("s", g.steps)
}

func (g *generator) block(depth int) object {
	steps := []any{}
	for range g.IntN(4) {
		steps = append(steps, g.step(depth))
	}
	block := object{"steps": steps}
	g.blocks = append(g.blocks, block)
	return block
}

func (g *generator) step(depth int) object {
	if depth == 0 {
		return g.leaf()
	}
	switch g.IntN(5) {
	case 0:
		return g.switchStep(depth)
	case 1:
		return object{"id": g.id(), "parallel": object{"a": g.block(depth - 1), "b/c": g.block(depth - 1)}}
	case 2:
		loop := g.block(depth - 1)
		loop["id"] = g.id()
		loop["foreach"] = []any{1, 2}
		return loop
	}
	return g.leaf()
}

// leaf has a list with repeated items, and data that looks like steps.
func (g *generator) leaf() object {
	items := []any{}
	for range 2 + g.IntN(6) {
		items = append(items, pick(g, []any{0, 1, "1", nil, object{"k": 1}, []any{1}}))
	}
	leaf := object{"id": g.id(), "value": object{"n": 5, "items": items, "steps": []any{object{"id": "s1"}}}}
	g.leaves = append(g.leaves, leaf)
	return leaf
}

func (g *generator) switchCase(depth int) object {
	block := g.block(depth - 1)
	block["when"] = "${input." + g.id() + "}"
	return block
}

func (g *generator) switchStep(depth int) object {
	step := object{"id": g.id(), "switch": []any{g.switchCase(depth), g.switchCase(depth)}}
	g.switches = append(g.switches, step)
	return step
}

func (g *generator) insert(holder object, key string, item any) {
	list := holder[key].([]any)
	holder[key] = slices.Insert(list, g.IntN(len(list)+1), item)
}

// take removes an item for which matches holds, and returns it, or nil.
func (g *generator) take(holder object, key string, matches func(any) bool) any {
	list := holder[key].([]any)
	for _, i := range g.Perm(len(list)) {
		if item := list[i]; matches(item) {
			holder[key] = slices.Delete(list, i, i+1)
			return item
		}
	}
	return nil
}

// edit makes one edit, and returns the change that it should give, as compared lists them.
// A move may happen to change nothing, and a swap of two steps counts for either, so a move names no step.
func (g *generator) edit() string {
	anyItem := func(item any) bool { return item != nil }
	leaf, choice, block := pick(g, g.leaves), pick(g, g.switches), pick(g, g.blocks)
	value := leaf["value"].(object)
	switch g.IntN(7) {
	case 0:
		value["n"] = "5"
	case 1:
		g.insert(value, "items", pick(g, []any{0, 7, object{"k": 1}}))
	case 2:
		if item := g.take(value, "items", anyItem); item != nil {
			g.insert(value, "items", item)
		}
	case 3:
		g.insert(choice, "switch", g.switchCase(1))
		return fmt.Sprint("changed ", choice["id"], " 1")
	case 4:
		g.insert(choice, "switch", g.take(choice, "switch", anyItem))
		return fmt.Sprint("changed ", choice["id"], " 1")
	case 5:
		step := g.step(1)
		g.insert(block, "steps", step)
		return fmt.Sprint("added ", step["id"], " 1")
	default:
		for _, from := range g.blocks {
			if g.take(from, "steps", func(step any) bool { return step.(object)["id"] == leaf["id"] }) != nil {
				g.insert(block, "steps", leaf)
				break
			}
		}
		return "moved"
	}
	return fmt.Sprint("changed ", leaf["id"], " 1")
}

// damage returns a copy of a value in which about one part in so many is left out or is nonsense.
func (g *generator) damage(value any, oneIn int) any {
	if g.IntN(oneIn) == 0 {
		return pick(g, []any{nil, "", 0, true, "${", "s1", "$end", "constructor", []any{}, object{}, []any{nil}, []any{object{}}})
	}
	switch value := value.(type) {
	case []any:
		items := []any{}
		for _, item := range value {
			items = append(items, g.damage(item, oneIn))
		}
		return items
	case object:
		members := object{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if g.IntN(oneIn) > 0 {
				members[key] = g.damage(value[key], oneIn)
			}
		}
		return members
	}
	return value
}

// compared returns the changes between each two documents: their status, step and number of differences.
func (p *tab) compared(pairs [][2]string) [][]string {
	p.t.Helper()
	return eval[[][]string](p, `import("/ui/static/compare/workflows.js").then(({compareWorkflows}) => %s.map((pair) =>
		compareWorkflows(...pair.map((text) => JSON.parse(text))).map(({status, step, differences}) =>
			status == "moved" ? status : [status, step, differences.length].join(" "))))`, encode(pairs))
}

func TestOneEditIsOneChange(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	p := s.browse()
	p.open("/drafts")

	var edited, damaged [][2]string
	var wanted []string
	for seed := range uint64(300) {
		g := newGenerator(seed)
		workflow := g.workflow()
		damaged = append(damaged, [2]string{encode(g.damage(workflow, 100)), encode(g.damage(workflow, 100))})
		before := encode(workflow)
		want := g.edit()
		after := encode(workflow)
		if after == before {
			want = ""
		}
		edited = append(edited, [2]string{before, after}, [2]string{after, before})
		wanted = append(wanted, want, strings.Replace(want, "added", "removed", 1))
	}
	for i, got := range p.compared(edited) {
		if strings.Join(got, "; ") != wanted[i] {
			t.Fatalf("seed %d: got %q, want %q\n%s\n%s", i/2, got, wanted[i], edited[i][0], edited[i][1])
		}
	}
	for seed, got := range p.compared(damaged) {
		if pair := damaged[seed]; (len(got) == 0) != (pair[0] == pair[1]) {
			t.Fatalf("seed %d: got %q\n%s\n%s", seed, got, pair[0], pair[1])
		}
	}

	const flow = `{"name": "pay", "steps": [%s {"id": "limit", "value": {"most": %s, "to": [%s "ann", "bob"], "note": "Pay within %s days."}},
		{"id": "route", "switch": [%s {"when": "${input.big}", "steps": [{"id": "large", "value": 1}]}, {"steps": [{"id": "small", "value": 2}]}]} %s]}`
	const log = `{"id": "log", "value": 0}`
	s.publish(fmt.Sprintf(flow, log+",", `5`, ``, "30", ``, ``))
	s.publish(fmt.Sprintf(flow, ``, `"5"`, `"zoe",`, "14", `{"when": "${input.vip}", "steps": [{"id": "fast", "value": 3}]},`, ","+log))
	p.open("/deployments/pay.default/changes", "h2|3 changes", `ins|"5"`, `ins|"zoe"`, "dt|value › to › item 1", "ins mark|14",
		"dt|switch › item 1", "ins|after route", step("log", "moved"), step("route.fast", "added"))
	p.lacks(`del|"5"`, "dd|bob", "dd|large", `.step[data-step="route.large"][data-status]`)
	p.inspect("changes-of-lists")
}
