package e2e_test

import (
	"testing"

	"github.com/wf/wf/internal/harness"
)

// Each command is a new process, so all but the first start from the cached listing.
func TestAToolThatNeedsTasksSaysSoBeforeItIsCalled(t *testing.T) {
	t.Parallel()
	const listing = `{"tools": [{"name": "research", "description": "Look into it.", "execution": {"taskSupport": "required"}}, ` +
		`{"name": "either", "execution": {"taskSupport": "optional"}}]}`
	p := harness.New(t, `{"version": 1, "server": {"sources": [{"kind": "mcp", "id": "s", "transport": {"kind": "stdio",
		"command": `+quoteJSON(harness.MCPFixture(t))+`, "env": {"FIXTURE_SCRIPT": `+quoteJSON(`{"tools/list": `+quoteJSON(listing)+`}`)+`}}}]}}`)
	const why = "it needs MCP tasks"
	wantText(t, p.WF("cap", "list", "--source", "s").Reply(t, 0).String(), why)
	wantText(t, p.WF("cap", "inspect", "s.research").Reply(t, 0).String(), why, "Look into it.")
	wantText(t, p.WF("cap", "call", "s.research", "--input={}").Reply(t, 1).String(), why)

	p.Write("w.json", `{"name": "w", "steps": [{"id": "a", "use": "s.research"}, {"id": "b", "use": "s.either"}]}`)
	published := p.WF("publish", "w.json", "--input={}").Reply(t, 1)
	published.Want(t, "diagnostics/0/code", "capability_unsupported", "diagnostics/0/step", "a", "diagnostics/1", "null")
	wantText(t, published.At("run/error/message").String(), why)
	wantText(t, p.WF("run", "start", "w.default").Reply(t, 1).At("error/message").String(), why)
}
