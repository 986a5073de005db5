package e2e_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

// mcpFront connects an MCP client. An error is returned as {"error": …}.
func mcpFront(t *testing.T, p *harness.Project, token string) func(operation string, params any) harness.Value {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{
		Endpoint:   p.URL("/mcp"),
		HTTPClient: &http.Client{Transport: bearer(token)},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return func(operation string, params any) harness.Value {
		t.Helper()
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: strings.ReplaceAll(operation, ".", "_"), Arguments: params})
		if err != nil {
			t.Fatalf("%s: %v", operation, err)
		}
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			text = `{"error": ` + text + `}`
		}
		return harness.Parse(t, text)
	}
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(r)
}

// frontStep is one call, as parameters and as a command line. RUN stands for the last run's id.
type frontStep struct {
	operation, params, command string
	exit                       int
	// want is a path in the reply, a space, and the value there.
	want string
}

const (
	exactInput = `{"value":9007199254740993}`
	shortNotes = `{"text":"Risks\n<b>&é"}`
	misspelt   = `[{"op":"replace","path":"/steps/0/use","value":"local.report.read_note"}]`
)

var frontSteps = []frontStep{
	{"cap.list", `{"source":"local.report","limit":2}`, "cap list --source local.report --limit 2", 0, "items/2 null"},
	{"cap.inspect", `{"name":"local.report.read_notes"}`, "cap inspect local.report.read_notes", 0, "idempotent true"},
	{"cap.inspect", `{"name":"local.report.read_note"}`, "cap inspect local.report.read_note", 1, "error/code not_found"},
	{"cap.call", `{"name":"wf.std.constant","input":` + exactInput + `}`, "cap call wf.std.constant --input " + exactInput, 0, "output " + exactInput},
	{"cap.call", `{"name":"local.report.read_notes","input":{"text":""}}`, `cap call local.report.read_notes --input {"text":""}`, 1, "outcome error"},
	{"source.list", `{}`, "source list", 0, "items/0/id local.report"},
	{"source.inspect", `{"id":"wf.std"}`, "source inspect wf.std", 0, "origin platform"},
	{"draft.create", `{"id":"d","workflow":WORKFLOW}`, "draft create d --workflow-file workflow.json", 0, "valid true"},
	{"draft.save", `{"id":"d"}`, "draft save d", 0, "version 1"},
	{"draft.patch", `{"id":"d","revision":1,"patch":` + misspelt + `}`, "draft patch d --revision 1 --patch " + misspelt, 1, "diagnostics/0/code unknown_capability"},
	{"draft.patch", `{"id":"d","revision":1,"patch":` + misspelt + `}`, "draft patch d --revision 1 --patch " + misspelt, 1, "error/code conflict"},
	{"draft.validate", `{"id":"d"}`, "draft validate d", 1, "valid false"},
	{"draft.list", `{}`, "draft list", 0, "items/0/revision 2"},
	{"artifact.inspect", `{"id":"report","version":1}`, "artifact inspect report --version 1", 0, `required_sources ["local.report"]`},
	{"deploy.save", `{"id":"r","artifact":"report"}`, "deploy save r --artifact report", 1, "status unrunnable"},
	{"run.start", `{"deployment":"r","input":` + shortNotes + `}`, "run start r --input " + shortNotes, 1, "status unrunnable"},
	{"deploy.save", `{"id":"r","artifact":"report","bindings":[{"logical_source":"local.report","concrete_source":"local.report"}]}`,
		"deploy save r --artifact report --binding local.report=local.report", 0, "status runnable"},
	{"run.start", `{"deployment":"r","input":{"text":1}}`, `run start r --input {"text":1}`, 1, "error/code invalid_params"},
	{"run.start", `{"deployment":"r","input":{"text":""}}`, `run start r --input {"text":""}`, 1, "error/step read"},
	{"run.inspect", `{"id":"RUN"}`, "run inspect RUN", 0, "status failed"},
	{"run.start", `{"deployment":"r","input":` + shortNotes + `}`, "run start r --input " + shortNotes, 0, "output/report/risks/0 <b>&é"},
	{"run.trace", `{"id":"RUN","from":1,"limit":1}`, "run trace RUN --from 1 --limit 1", 0, "items/0/step extract"},
	{"publish", `{"workflow":WORKFLOW,"input":` + shortNotes + `}`, "publish workflow.json --input " + shortNotes, 0, "run/status completed"},
	{"run.list", `{"status":"failed"}`, "run list --status failed", 0, "items/0/deployment r"},
	{"artifact.delete", `{"id":"report","confirm":true}`, "artifact delete report --yes", 1, "error/code in_use"},
	{"deploy.state", `{"id":"r"}`, "deploy state r", 0, "state {}"},
	{"deploy.state", `{"id":"r","set":{"n":1},"clear":["m"]}`, `deploy state r --set {"n":1} --clear m`, 1, "error/code invalid_params"},
	{"deploy.delete", `{"id":"r"}`, "deploy delete r", 1, "error/code confirmation_required"},
	{"deploy.delete", `{"id":"r","confirm":true}`, "deploy delete r --yes", 0, "error null"},
	{"deploy.list", `{}`, "deploy list", 0, "items/1 null"},
}

// Each front takes the same steps on a server of its own.
func TestFrontsGiveTheSameReplies(t *testing.T) {
	t.Parallel()
	overRPC := takeSteps(t, func(_ *harness.Project, server *harness.Server) func(frontStep) harness.Value {
		return func(step frontStep) harness.Value {
			reply, err := server.Try(step.operation, step.params)
			if err != nil {
				return harness.Parse(t, harness.Value{Data: harness.Params{"error": diag.AsError(err)}}.String())
			}
			return reply
		}
	})
	overMCP := takeSteps(t, func(p *harness.Project, server *harness.Server) func(frontStep) harness.Value {
		call := mcpFront(t, p, server.Token)
		return func(step frontStep) harness.Value { return call(step.operation, harness.Parse(t, step.params)) }
	})
	overCLI := takeSteps(t, func(p *harness.Project, _ *harness.Server) func(frontStep) harness.Value {
		return func(step frontStep) harness.Value {
			return p.WF(append(strings.Fields(step.command), "--url", p.URL("/rpc"))...).Reply(t, step.exit)
		}
	})
	dotted := regexp.MustCompile(`("operation":"\w+)\.`)
	for i, step := range frontSteps {
		if diff := cmp.Diff(overRPC[i], overCLI[i]); diff != "" {
			t.Errorf("%s (-rpc +wf):\n%s", step.command, diff)
		}
		if diff := cmp.Diff(dotted.ReplaceAllString(overRPC[i], "${1}_"), overMCP[i]); diff != "" {
			t.Errorf("%s (-rpc +mcp):\n%s", step.command, diff)
		}
	}
}

var varying = regexp.MustCompile(`"(\w+_at|duration_ms|call)":("[^"]*"|[\d.]+)`)

// takeSteps returns the replies, without their ids and times.
func takeSteps(t *testing.T, connect func(*harness.Project, *harness.Server) func(frontStep) harness.Value) []string {
	p := harness.Example(t, "report_workflow")
	server := p.Serve()
	server.Token = p.AdminToken() // As wf sends it, so that all fronts record the same caller.
	call := connect(p, server)
	var replies []string
	run, names := "", []string{p.Dir, "DIR"}
	for _, step := range frontSteps {
		fill := strings.NewReplacer("WORKFLOW", p.Read("workflow.json"), "RUN", run)
		step.params, step.command = fill.Replace(step.params), fill.Replace(step.command)
		reply := call(step).Want(t, strings.SplitN(step.want, " ", 2)...)
		for _, summary := range []harness.Value{reply, reply.At("run")} {
			if summary.At("trace_count").Data != nil && summary.At("id").Data != nil {
				run = summary.At("id").String()
				names = append(names, run, fmt.Sprint("RUN", len(names)))
			}
		}
		replies = append(replies, varying.ReplaceAllString(strings.NewReplacer(names...).Replace(reply.String()), `"$1":0`))
	}
	return replies
}
