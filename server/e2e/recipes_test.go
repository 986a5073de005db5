package e2e_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/docs"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

// maxRecipeBytes lets an agent read the guide, three recipes, a search and a run in 15 kB.
const maxRecipeBytes = 2000

// recipeTrial is an agent that has read one recipe, and has a shop of its own.
type recipeTrial struct {
	*testing.T
	agent   *stdioAgent
	shop    *recipeShop
	project *harness.Project
	topic   string
	text    string
}

var recipeTrials = map[string]func(*recipeTrial){
	"paging": tryPaging, "polling": tryPolling, "errors": tryErrors, "undo": tryUndo, "dates_and_money": tryDatesAndMoney, "approval": tryApproval,
	"files": tryFiles, "memory": tryMemory, "webhook": tryWebhook, "model": tryModel, "agents": tryAgents, "repair": tryRepair,
}

func TestEveryRecipeRuns(t *testing.T) {
	t.Parallel()
	shops := map[string]*recipeShop{}
	sources := []string{modeltest.Start(t, recipeModel).Source("ai", modeltest.OpenAI), `{"kind": "openapi", "id": "crm", "spec_path": "crm.json"}`}
	for topic := range recipeTrials {
		shops[topic] = startRecipeShop(t)
		sources = append(sources, fmt.Sprintf(`{"kind": "http", "id": "shop_%s", "base_url": %q}`, topic, shops[topic].URL))
	}
	p := harness.New(t, `{"version": 1, "server": {"sources": [`+strings.Join(sources, ",")+`],
		"transports": [{"kind": "mcp_http", "port": 8765}, {"kind": "webhook_http", "port": 8765}]}}`)
	p.Write("crm.json", crmDocument(shops["repair"].URL, "item"))
	p.Serve()

	pages, _ := fs.Glob(docs.Pages(), "recipes/*.md")
	if len(pages) != len(recipeTrials) {
		t.Errorf("there are %d trials for the recipes %v", len(recipeTrials), pages)
	}
	for topic, try := range recipeTrials {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			r := &recipeTrial{T: t, agent: connectAgent(t, p.URL("/mcp")), shop: shops[topic], project: p, topic: topic}
			r.text = r.call("guide", harness.Params{"topic": topic}).At("text").String()
			if !strings.HasPrefix(r.text, "# ") || len(r.text) > maxRecipeBytes {
				t.Fatalf("these %d bytes are no short recipe:\n%s", len(r.text), r.text)
			}
			try(r)
		})
	}
}

func connectAgent(t *testing.T, url string) *stdioAgent {
	t.Helper()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return &stdioAgent{ClientSession: session, t: t}
}

func (r *recipeTrial) call(tool string, arguments any) harness.Value {
	r.Helper()
	text, err := json.Marshal(arguments)
	if err != nil {
		r.Fatal(err)
	}
	return r.agent.call(tool, string(text))
}

// block returns one of the recipe's JSON blocks, with the trial's own shop in it, and with pairs of texts replaced.
func (r *recipeTrial) block(index int, replacements ...string) json.RawMessage {
	text := regexp.MustCompile("(?s)```json\n(.*?)```").FindAllStringSubmatch(r.text, -1)[index][1]
	text = strings.NewReplacer(replacements...).Replace(text)
	return json.RawMessage(strings.ReplaceAll(text, `"shop.`, `"shop_`+r.topic+"."))
}

// publish requires a workflow without warnings. Given an input, it returns the run.
func (r *recipeTrial) publish(workflow json.RawMessage, input string) harness.Value {
	r.Helper()
	params := harness.Params{"workflow": workflow}
	if input != "" {
		params["input"] = json.RawMessage(input)
	}
	return r.call("publish", params).Want(r, "valid", "true", "diagnostics", "[]").At("run")
}

func tryPaging(r *recipeTrial) {
	const want = `{"count":125,"total":12.5}`
	r.publish(r.block(0), `{}`).Want(r, "output", want)
	cursorPaging := regexp.MustCompile(`"while": .*\}\}\}`).FindString(r.text)
	otherWays := regexp.MustCompile("(?m)^\\| [^|]+ \\| `(\\$.+)` \\| `(.+)` \\|$").FindAllStringSubmatch(r.text, -1)
	if len(otherWays) != 3 {
		r.Fatalf("the table has %q", otherWays)
	}
	for i, way := range otherWays {
		paging := fmt.Sprintf(`"while": %q, "next": %s}}`, way[1], way[2])
		r.call("publish", harness.Params{"workflow": r.block(0, cursorPaging, paging), "input": harness.Params{}}).
			Want(r, "version", fmt.Sprint(i+2), "run/output", want)
	}
}

func tryPolling(r *recipeTrial) {
	r.publish(r.block(0), `{}`).Want(r, "output/rows", "12")
	r.shop.wantWrites(r.T, "POST /exports")
}

func tryErrors(r *recipeTrial) {
	r.call("draft_test", harness.Params{"workflow": r.block(0), "input": `{"item": "mug"}`, "mocks": `{"ship": {"error": "down"}}`}).Want(r, "status", "failed")
	refused := r.publish(r.block(0), `{"item": "piano"}`).Want(r, "output/shipped", "false")
	wantText(r.T, refused.At("output/refusal").String(), "no courier")
	r.publish(r.block(0), `{"item": "mug"}`).Want(r, "output", `{"shipped":true}`)
}

func tryUndo(r *recipeTrial) {
	const created = `{"output": {"status": 200, "body": {"id": "x"}}}`
	mocks := `{"hold": ` + created + `, "charge": ` + created + `, "hold.undo": ` + created + `, "charge.undo": ` + created + `}`
	const cases = `[{"mocks": {"ship": {"error": {"message": "no courier", "data": {"status": 422}}}}}, {"mocks": {"ship": {"error": "down"}}}]`
	r.call("draft_test", harness.Params{"workflow": r.block(0), "input": `{"item": "piano"}`, "mocks": mocks, "cases": cases}).
		Want(r, "cases/0/output/problem", "no courier", "cases/0/calls/4/step", "buy.hold.undo", "cases/1/status", "failed", "next_actions/0/operation", "publish")
	r.shop.wantWrites(r.T)

	failed := r.publish(r.block(0), `{"item": "piano"}`).Want(r, "output/shipped", "false")
	wantText(r.T, failed.At("output/problem").String(), "no courier")
	r.shop.wantWrites(r.T, `POST /holds {"item":"piano"}`, `POST /charges {"item":"piano"}`, `POST /refunds {"charge":"c1"}`, "DELETE /holds/h1")
	r.publish(r.block(0), `{"item": "mug"}`).Want(r, "output", `{"shipped":true}`)

	// The trace has HTTP replies in calls, in an error and in a block's output.
	for full, wantsHeaders := range map[bool]bool{false: false, true: true} {
		trace := r.call("run_trace", harness.Params{"id": failed.At("id"), "full": full}).Want(r, "items/0/output/body/id", "h1", "items/2/error/data/status", "422")
		if strings.Contains(trace.String(), "content-type") != wantsHeaders {
			r.Errorf("with full %v: %s", full, trace)
		}
	}
}

func tryDatesAndMoney(r *recipeTrial) {
	run := r.publish(r.block(0), `{}`).Want(r, "output/total", "19.53 EUR", "output/late/0/fee", "1.01", "output/late/1/id", "a", "output/late/2", "null")
	// Berlin's date may be ahead of the shop's.
	if days := run.At("output/late/0/days").String(); !regexp.MustCompile(`^(39|40|41)$`).MatchString(days) {
		r.Errorf("the oldest is %s days late", days)
	}
}

func tryApproval(r *recipeTrial) {
	r.publish(r.block(0), `{"charge": "c", "amount": 30}`).Want(r, "output/refunded", "true")
	for _, answer := range []harness.Params{{"outcome": "rejected"}, {"outcome": "approved"}, {"outcome": "approved", "payload": `{"amount": 120}`}} {
		answer["id"] = r.publish(r.block(0), `{"charge": "c", "amount": 150}`).Want(r, "status", "interrupted").At("id")
		r.call("run_resume", answer).Want(r, "output/refunded", fmt.Sprint(answer["outcome"] == "approved"))
	}
	r.shop.wantWrites(r.T, `POST /refunds {"amount":30,"charge":"c"}`, `POST /refunds {"amount":150,"charge":"c"}`, `POST /refunds {"amount":120,"charge":"c"}`)
}

func tryFiles(r *recipeTrial) {
	r.publish(r.block(0), `{}`).Want(r, "output/report/name", "totals.csv")
	r.shop.wantWrites(r.T, "POST /reports region,total\neast,5\nwest,0.3")
}

func tryMemory(r *recipeTrial) {
	r.call("publish", harness.Params{"workflow": r.block(0), "input": `{}`}).Want(r, "run/output/announced", "[1,2]", "state/seen", "[1,2]")
	r.publish(r.block(0), `{}`).Want(r, "output/announced", "[3]")
	r.agent.call("deploy_state", `{"id": "new_tickets.default", "clear": ["seen"]}`)
	r.publish(r.block(0), `{}`).Want(r, "output/announced", "[3,4]")
}

func tryWebhook(r *recipeTrial) {
	r.publish(r.block(0), "")
	hook := r.call("trigger_save", r.block(1))
	for _, delivery := range []string{`{"id": 1, "type": "ping"}`, `{"id": 2, "type": "order.paid", "data": {"item": "mug"}}`, `{"id": 2, "type": "order.paid", "data": {"item": "mug"}}`} {
		request, _ := http.NewRequestWithContext(r.Context(), http.MethodPost, hook.At("url").String(), strings.NewReader(delivery))
		request.Header.Set("Authorization", "Bearer "+hook.At("secret").String())
		response, err := http.DefaultClient.Do(request)
		if err != nil || response.StatusCode > http.StatusAccepted {
			r.Fatalf("%s: %v, %v", delivery, response, err)
		}
		response.Body.Close()
	}
	run := r.agent.call("run_list", `{"deployment": "ship_paid.default"}`).Want(r, "items/1", "null").At("items/0/id")
	r.call("run_inspect", harness.Params{"id": run, "wait_seconds": 45}).Want(r, "output/shipment", "s1")
	r.shop.wantWrites(r.T, `POST /shipments {"item":"mug"}`)
}

// recipeModel plays the model of the recipes model and agents.
func recipeModel(r *modeltest.Request) modeltest.Reply {
	switch system := r.Messages()[0].Content; {
	case strings.HasPrefix(system, "Classify"):
		return modeltest.Reply{Text: fmt.Sprintf(`{"team": "billing", "urgent": %v}`, strings.Contains(r.Last().Content, "!"))}
	case strings.HasPrefix(system, "Sum"):
		return modeltest.Reply{Text: "Charged twice."}
	case r.Turn() == 0:
		return modeltest.Calling("list_charges", `{}`)
	case r.Turn() == 1:
		charge := regexp.MustCompile(`charge of \w+`).FindString(r.Last().Content)
		return modeltest.Calling("refund", fmt.Sprintf(`{"body": {"charge": %q}}`, charge))
	}
	return modeltest.Reply{Text: `{"answer": "It is refunded."}`}
}

func tryModel(r *recipeTrial) {
	r.publish(r.block(0), `{"mail": "You charged me twice!"}`).Want(r, "output", `{"alert":"Charged twice.","team":"billing"}`)
	r.publish(r.block(0), `{"mail": "Where is my invoice?"}`).Want(r, "output", `{"team":"billing"}`)
}

func tryAgents(r *recipeTrial) {
	run := r.publish(r.block(0), `{"customer": "ada", "question": "Can I have my money back?"}`).Want(r, "status", "interrupted")
	r.shop.wantWrites(r.T)
	r.call("run_resume", harness.Params{"id": run.At("id"), "outcome": "approved"}).Want(r, "output/answer", "It is refunded.")
	r.shop.wantWrites(r.T, `POST /refunds {"charge":"charge of ada"}`)
}

func tryRepair(r *recipeTrial) {
	broken := r.block(0, `/shipments", "body": {"item"`, `/shipments", "body": {"product"`)
	advice := r.call("publish", harness.Params{"workflow": broken, "input": `{"item": "mug"}`}).Want(r, "run/status", "failed").At("next_actions/0")
	r.call(advice.At("operation").String(), advice.At("params")).Want(r, "items/0/step", "ship", "items/1", "null")
	failed := r.agent.call("run_list", `{"status": "failed"}`).Want(r, "items/0/artifact", "sell").At("items/0/id")
	r.call("run_trace", harness.Params{"id": failed, "failed": true}).Want(r, "items/0/input/body/product", "mug")
	r.agent.call("artifact_inspect", `{"id": "sell"}`).Want(r, "workflow/steps/1/id", "ship")
	r.call("draft_test", harness.Params{"workflow": broken, "replay": failed}).Want(r, "status", "failed", "diagnostics", "[]")
	r.call("draft_test", harness.Params{"workflow": r.block(0), "replay": failed}).Want(r, "diagnostics/0/code", "replay_outdated")
	tested := r.call("draft_test", harness.Params{"workflow": r.block(0), "replay": failed, "mocks": `{"ship": {"output": {"status": 200}}}`})
	r.call("publish", tested.At("next_actions/0/params")).Want(r, "version", "2")
	const onePost = `{"shop_repair.post":1}`
	r.call("run_rerun", harness.Params{"id": failed, "latest": true}).Want(r, "output/charge", "c1", "reused_calls", onePost, "new_calls", onePost)
	r.shop.wantWrites(r.T, `POST /charges {"item":"mug"}`, `POST /shipments {"item":"mug"}`)

	const note = `{"name": "note", "steps": [{"id": "add", "use": "crm.addNote", "input": {"body": {%q: "mug"}}}]}`
	r.publish(fmt.Appendf(nil, note, "item"), "")
	r.project.Write("crm.json", crmDocument(r.shop.URL, "article"))
	r.agent.call("source_refresh", `{"id": "crm"}`)
	verdict := r.agent.call("deploy_validate", `{"id": "note.default"}`).Want(r, "status", "unrunnable")
	wantText(r.T, verdict.At("diagnostics").String(), "source_drift", "article")
	r.publish(fmt.Appendf(nil, note, "article"), "")
	r.agent.call("run_start", `{"deployment": "note.default"}`).Want(r, "status", "completed")
}

// crmDocument describes an API whose one operation requires a field.
func crmDocument(url, field string) string {
	return fmt.Sprintf(`{"openapi": "3.1.0", "info": {"title": "CRM", "version": "1"}, "servers": [{"url": %q}],
		"paths": {"/notes": {"post": {"operationId": "addNote", "responses": {"200": {"description": "Added"}},
			"requestBody": {"required": true, "content": {"application/json": {"schema":
				{"type": "object", "required": [%q], "properties": {%[2]q: {"type": "string"}}}}}}}}}}`, url, field)
}
