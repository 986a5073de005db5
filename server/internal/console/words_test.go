package console_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const shopSpec = `{"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"},
	"components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}, "security": [{"key": []}],
	"paths": {"/orders/{sku}": {"post": {"operationId": "order",
		"parameters": [{"name": "sku", "in": "path", "required": true, "schema": {"type": "string"}}],
		"responses": {"201": {"description": "The order", "content": {"application/json": {"schema": {"type": "object", "required": ["status"],
			"properties": {"status": {"type": "string"}, "total": {"type": "number"}}}}}}}}}}}`

// serveShop starts a site with an HTTP API, whose answer to an order depends on the product.
func serveShop(t *testing.T) *site {
	t.Helper()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/orders/lost":
			panic(http.ErrAbortHandler)
		case "/orders/slow":
			select {
			case <-r.Context().Done():
			case <-t.Context().Done():
			}
		case "/orders/locked":
			w.WriteHeader(http.StatusUnauthorized)
		case "/orders/gone":
			w.WriteHeader(http.StatusConflict)
			_, _ = io.WriteString(w, `{"message": "out of stock", "warehouse": "north"}`)
		default:
			w.WriteHeader(http.StatusCreated)
			_, _ = io.WriteString(w, `{"status": "placed", "total": 12.299999999999999}`)
		}
	}))
	t.Cleanup(api.Close)
	spec := filepath.Join(t.TempDir(), "shop.json")
	if err := os.WriteFile(spec, []byte(shopSpec), 0o600); err != nil {
		t.Fatal(err)
	}
	_ = os.Setenv("WF_TEST_SHOP", "a-key-for-these-tests") // Always the same, so tests that run side by side share it.
	s := serve(t, fmt.Sprintf(`"sources": [{"kind": "openapi", "id": "shop", "spec_path": %s, "base_url": %q, "auth": {"kind": "env", "name": "WF_TEST_SHOP"}}],`, quote(spec), api.URL))
	s.publish(ordering("restock", 1, ""))
	return s
}

func ordering(name string, concurrency int, before string) string {
	return fmt.Sprintf(`{"name": %q, "input_schema": {"required": ["skus"], "properties": {"skus": {"type": "array", "items": {"type": "string"}}}},
		"steps": [{"id": "orders", "foreach": "${input.skus}", "concurrency": %d,
			"steps": [%s {"id": "order", "use": "shop.order", "timeout": "1h", "input": {"path": {"sku": "${item}"}}}]}], "output": "${steps.orders}"}`, name, concurrency, before)
}

func (p *tab) wantLabels(selector string, want ...string) {
	p.t.Helper()
	p.see(selector + " label")
	got := eval[[]string](p, `[...document.querySelectorAll(%s)].map((e) => e.textContent.replace(/ optional$/, ""))`, quote(selector+" .field label"))
	if !slices.Equal(got, want) {
		p.t.Errorf("the fields are %q, want %q", got, want)
	}
}

func TestAnHTTPCallInDoubtNeedsOnlyItsBody(t *testing.T) {
	t.Parallel()
	s := serveShop(t)
	id := s.run("restock", `{"skus": ["lost"]}`)
	p := s.browse()
	p.open("/runs/"+id, ".approval span|Step order, in item 1 of orders")
	p.click("label|It went through")
	p.wantLabels(".approval", "HTTP status", "HTTP headers", "Reply › Status", "Reply › Total")
	p.enter("label|Reply › Status", "placed")
	p.inspect("doubt-http")
	p.click("button|Continue")
	p.see(".heading .badge|Completed")
	s.wantOutput(id, `[{"body":{"status":"placed"},"headers":{},"status":200}]`)
}

func TestItemsAreNamedInWords(t *testing.T) {
	t.Parallel()
	s := serveShop(t)
	const before = `{"id": "note", "value": 1},`
	s.publish(ordering("later", 1, before))
	s.publish(ordering("together", 2, ""))
	s.publish(ordering("both", 2, before))
	p := s.browse()
	for name, want := range map[string][2]string{
		"restock": {"item 1", "item 2"}, "later": {"item 1", "item 2"}, "together": {"item 3", "items 2 and 4"}, "both": {"item 3", "items 2 and 4"},
	} {
		id := s.do("run.start", `{"deployment": "%s.default", "input": {"skus": ["mug", "slow", "cup", "slow", "jug"]}, "wait_seconds": 0}`, name).ID
		p.open("/runs/"+id+"?step=orders.order", ".panel .badge|Running", ".panel h3|from "+want[0]+" of orders", ".panel p|Under way: "+want[1]+" of orders")
		if name == "restock" {
			p.inspect("run-under-way")
		}
	}

	p.open("/runs/"+s.run("restock", `{"skus": ["mug", "gone"]}`), ".news .notice|It failed at order, in item 2 of orders", ".news .notice|409 Conflict: out of stock", ".panel .notice")
	p.lacks(`main|{"`, "main|north", "main|orders[1]")
	p.inspect("run-failed-item")
	p.click(".news summary|More about the error")
	p.see(".news dd|north")
	p.click("nav a|Overview")
	p.see(".attention a|Step order, in item 2 of orders")
	p.lacks(`main|{"`)
}

func TestFractionsLoseTheirNoiseButInJSON(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "sums", "steps": [{"id": "rows", "value": [{"n": "${4.1 * 3.0}"}, {"n": 9007199254740991}, {"n": 9007199254740993}, {"n": 1234567890123456.5}, {"n": 1.5e-9}]}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("sums", `{}`), ".news td")
	if got, want := eval[[]string](p, `all(".news td").map((e) => e.innerText)`), []string{"12.3", "9007199254740991", "9007199254740993", "1234567890123456.5", "1.5e-9"}; !slices.Equal(got, want) {
		t.Errorf("the table has %q, want %q", got, want)
	}
	p.click(".news button|JSON")
	p.see("pre|12.299999999999999")
}

func TestFormsKeepTheirOrderAndAnswersAreTold(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	const schema = `{"type": "object", "required": ["tags"], "properties": {"cost_centre": {"type": "string"}, "comment": {"type": "string"}, "tags": {"type": "object"}}}`
	s.publish(`{"name": "spend", "input_schema": ` + schema + `, "steps": [
		{"id": "ask", "interrupt": {"message": "Buy six mugs?", "outcomes": ["approved", "rejected"], "resume_schema": ` + schema + `}, "next": {"rejected": "$end"}}]}`)
	s.publish(`{"name": "outer", "steps": [{"id": "inner", "workflow": "spend", "input": {"tags": {}}}]}`)
	s.publish(`{"name": "many", "steps": [{"id": "each", "foreach": [1, 2], "steps": [{"id": "sure", "use": "wf.recipes.approve", "input": {"message": "Buy ${item}?"}}]}]}`)
	p := s.browse()
	p.open("/deployments/spend.default")
	p.wantLabels("main", "Cost centre", "Comment", "Tags")
	p.click("button|Start run")
	p.wantLabels(".approval", "Cost centre", "Comment", "Tags")
	p.click("nav a|Approvals")
	p.see("h1|Approvals")
	p.wantLabels(".approval", "Cost centre", "Comment", "Tags")
	p.enter("label|Comment", "We have enough.")
	p.click("button|Reject")
	p.see(".verdict|Rejected by you")
	p.click(`.approval a[href*="/runs/"]`)
	p.see(".heading .badge|Completed", ".heading .badge|Rejected", ".answers strong|Rejected by someone who wasn't signed in", ".answers p|Buy six mugs?", ".answers dd|We have enough.",
		step("ask", "rejected"), ".panel .badge|Rejected")
	p.lacks(".heading .badge.good")
	p.inspect("run-rejected")

	p.open("/runs/" + s.run("outer", `{}`))
	p.wantLabels(".approval", "Tags", "Comment", "Cost centre")

	id := s.run("many", `{}`)
	s.do("run.resume", `{"id": %q, "outcome": "rejected", "wait_seconds": 300}`, id)
	s.do("run.resume", `{"id": %q, "outcome": "approved", "wait_seconds": 300}`, id)
	p.open("/runs/"+id, ".heading .badge|1 of 2 rejected", ".answers .warn|Rejected by agent", ".answers .warn|item 1 of each", ".answers .good|Approved by agent")
}

func TestARefusedCredentialAndASilentServer(t *testing.T) {
	t.Parallel()
	s := serveShop(t)
	s.run("restock", `{"skus": ["locked"]}`)
	p := s.browse()
	p.open("/", ".attention a|The source shop isn't working")
	p.lacks(".attention|unavailable")
	// Only servers that share PostgreSQL go silent, so this one is added to the reply.
	const node = `{"kind": "node", "id": "n1", "at": "2020-01-01T00:00:00Z", "message": "the server on web-2 (process 41) has gone silent; its runs go to the others"}`
	eval[bool](p, `((online) => (window.fetch = async (...request) =>
		new Response((await (await online(...request)).text()).replace('"attention":[', '"attention":[' + %s + ","),
			{headers: {"Content-Type": "application/json"}}), true))(fetch)`, quote(node))
	p.see(".attention li|A server has gone silent", ".attention li|web-2")
	p.lacks(".attention a|silent")
	p.inspect("home-silent")
}
