package core_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// stepsShop offers stock and order, with each old text of their contracts replaced by the new one after it.
func stepsShop(source *goSource, edits ...string) {
	edit := strings.NewReplacer(edits...).Replace
	source.offer(tool{
		name: edit("stock"), description: edit("Count it."), outcomes: strings.Fields(edit("ok")), do: answer(`{"qty": 3, "unit": "kg", "bins": [{"row": 1}]}`),
		input: edit(`{"type": "object", "required": ["sku"], "properties": {"sku": {"type": "string"}}}`),
		output: edit(`{"type": "object", "required": ["qty", "bins"], "properties": {"qty": {"type": "integer"}, "unit": {"type": "string"},
			"bins": {"type": "array", "items": {"type": "object", "required": ["row"], "properties": {"row": {"type": "number"}}}}}}`),
	}, tool{name: "order", input: edit(`{"type": "object", "properties": {"n": {"type": "integer"}, "rows": {"type": "array"}}}`)})
}

const stepsRestock = `{"name": "restock", "steps": [
	{"id": "count", "use": "t.stock", "input": {"sku": "A1"}},
	{"id": "buy", "use": "t.order", "input": {"n": "${steps.count.qty}", "rows": "${steps.count.bins.map(b, b.row)}"}}]}`

func stepsSays(r reply, code, step, path string, texts ...string) {
	r.t.Helper()
	r.is("/diagnostics/0/code", `"`+code+`"`).is("/diagnostics/0/step", `"`+step+`"`).is("/diagnostics/0/path", `"`+path+`"`).is("/diagnostics/1", "null")
	for _, text := range texts {
		if message := r.text("/diagnostics/0/message"); strings.Count(message, text) != 1 {
			r.t.Errorf("the message %q should have %q once", message, text)
		}
	}
}

func TestAChangeThatTheWorkflowDoesNotTouchLeavesItRunnable(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, source *goSource) {
		stepsShop(source)
		start := object{"deployment": h.publish(stepsRestock)}
		for _, c := range [][3]string{
			{`"unit": {"type": "string"},`, ``, "output.unit of t.stock was string (optional) and is now absent"},
			{`"sku": {`, `"site": {"type": "string"}, "sku": {`, "input.site of t.stock was absent and is now string (optional)"},
			{"Count it.", "Count them.", "only descriptions"},
		} {
			stepsShop(source, c[0], c[1])
			stepsSays(h.do("run.start", start).is("/output", `{"n": 3, "rows": [1]}`), diag.SourceChanged, "count", "/steps/0/use", c[2])
		}
		stepsShop(source)
		h.do("run.start", start).is("/diagnostics", "[]")
	})
}

func TestAChangeThatBreaksTheWorkflowIsNamed(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		stepsShop(source)
		deployment := h.publish(stepsRestock)
		for _, c := range []struct{ old, new, code, step, path, says string }{
			{"qty", "quantity", diag.SourceDrift, "buy", "/steps/1/input/n", "output.qty of t.stock was integer (required) and is now absent"},
			{`"row"`, `"aisle"`, diag.SourceDrift, "buy", "/steps/1/input/rows", "output.bins[0].row of t.stock was number (required) and is now absent"},
			{`"qty": {"type": "integer"}`, `"qty": {"type": "string"}`, diag.SourceDrift, "buy", "/steps/1/input/n", "output.qty of t.stock was integer and is now string"},
			{`"n": {"type": "integer"}`, `"n": {"type": "string"}`, diag.SourceDrift, "buy", "/steps/1/input/n", "input.n of t.order was integer and is now string"},
			{`["sku"], "properties": {`, `["sku", "site"], "properties": {"site": {"type": "string"}, `, diag.SourceDrift, "count", "/steps/0/input",
				"input.site of t.stock was absent and is now string (required)"},
			{`"sku": {"type": "string"}`, `"sku": {"type": "string", "minLength": 5}`, diag.SourceDrift, "count", "/steps/0/input/sku", "is now string, minLength 5"},
			{"ok", "ok sold_out", diag.SourceDrift, "count", "/steps/0", "the outcomes of t.stock were [ok] and are now [ok sold_out]"},
			{"stock", "stocks", diag.CapabilityMissing, "count", "/steps/0/use", `"stocks"`},
		} {
			stepsShop(source, c.old, c.new)
			stepsSays(h.do("deploy.validate", object{"id": deployment}).is("/status", `"unrunnable"`), c.code, c.step, c.path, c.says)
			h.do("run.start", object{"deployment": deployment}).is("/status", `"unrunnable"`).is("/id", "null").is("/next_actions/0/operation", `"draft.create"`)
		}
		if calls := source.called(); len(calls) > 0 {
			t.Errorf("calls were made: %v", calls)
		}
	})
}

func TestDriftDoesNotAdviseReadingAFieldThatIsGone(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		stepsShop(source)
		deployment := h.publish(stepsRestock)
		stepsShop(source, "qty", "amount")
		message := h.do("deploy.validate", object{"id": deployment}).text("/diagnostics/0/message")
		if !strings.Contains(message, `has no field "qty"`) || strings.Contains(message, "dyn(") {
			t.Errorf("got %q", message)
		}
	})
}

func TestDriftIsBlamedOnlyOnWhatTheStepUses(t *testing.T) {
	stepsTest(t, core.Limits{}, func(t *testing.T, h *host, source *goSource) {
		stepsShop(source)
		deployment := h.publish(stepsRestock)
		stepsShop(source, "qty", "quantity", `"unit"`, `"count"`, `"sku": {`, `"s": {}, "sku": {`)
		message := h.do("deploy.validate", object{"id": deployment}).text("/diagnostics/0/message")
		if want := "output.qty of t.stock was integer (required) and is now absent. So: "; !strings.HasPrefix(message, want) {
			t.Errorf("got %q", message)
		}
	})
}

func TestDriftReachesThroughSubworkflows(t *testing.T) {
	const child = `{"name": "look", "steps": [{"id": "count", "use": "t.stock", "input": {"sku": "A1"}}]}`
	const parent = `{"name": "parent", "steps": [{"id": "own", "use": "t.stock", "input": {"sku": "${input.sku}"}}, {"id": "sub", "workflow": "look"}, {"id": "read", "value": "${steps.sub.qty}"}]}`
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, source *goSource) {
		stepsShop(source)
		h.publish(child)
		validate := object{"id": h.publish(parent)}
		stepsShop(source, "qty", "quantity")
		h.do("deploy.validate", `{"id": "look.default"}`).is("/status", `"runnable"`)
		stepsSays(h.do("deploy.validate", validate), diag.SourceDrift, "read", "/steps/2/value", "output.qty of t.stock was")

		stepsShop(source, `"sku": {"type": "string"}`, `"sku": {"type": "integer"}`)
		stepsSays(h.do("deploy.validate", validate), diag.SourceDrift, "sub", "/steps/1/workflow",
			"in the subworkflow look version 1, at the step count: input.sku of t.stock was string and is now integer")
	})
}

func TestDriftBlocksAResumeAndConsumesNothing(t *testing.T) {
	stepsTest(t, core.Limits{}, func(_ *testing.T, h *host, source *goSource) {
		stepsShop(source)
		run := object{"id": h.run(strings.Replace(stepsRestock, "[", `[{"id": "ask", "interrupt": {"message": "?"}},`, 1), `{}`).text("/id")}
		stepsShop(source, "qty", "quantity")
		h.restart()
		h.refused("run.resume", run, diag.ResumeBlocked, "output.qty")
		h.do("run.inspect", run).is("/interrupts/0/id", `"i1"`).is("/trace_count", "0")
		stepsShop(source)
		h.do("run.resume", run).is("/output", `{"n": 3, "rows": [1]}`)
	})
}

// stepsRecipeSource offers one capability that is a workflow.
type stepsRecipeSource struct{ listing *capability.Listing }

func (s *stepsRecipeSource) offer(workflow string) {
	s.listing = &capability.Listing{Capabilities: []capability.Capability{{Name: "restock", Workflow: json.RawMessage(workflow)}}}
}

func (s *stepsRecipeSource) List(context.Context) (*capability.Listing, error) { return s.listing, nil }

func (s *stepsRecipeSource) Call(context.Context, capability.Call) capability.Result {
	return capability.Failed(capability.Unsent, capability.CallFailed, "a recipe was called")
}

func TestARecipeRunsAsPinnedAndDriftsWithWhatItUses(t *testing.T) {
	shop, recipes := newSource(), &stepsRecipeSource{}
	stepsShop(shop)
	recipes.offer(stepsRestock)
	h := newHost(t, map[string]capability.Source{"t": shop, "r": recipes})
	start := object{"deployment": h.publish(`{"name": "w", "steps": [{"id": "a", "use": "r.restock"}]}`)}
	h.stop()
	recipes.offer(`{"name": "restock", "steps": [{"id": "v", "value": 0}]}`)
	h.start()
	h.do("run.start", start).is("/output", `{"n": 3, "rows": [1]}`)
	stepsShop(shop, "qty", "quantity")
	stepsSays(h.do("run.start", start).is("/status", `"unrunnable"`), diag.SourceDrift, "a", "/steps/0/use", "output.qty of t.stock was")
}
