package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func wantStatuses(t *testing.T, reply harness.Value, want string) {
	t.Helper()
	var got []string
	for _, item := range reply.At("items").List() {
		got = append(got, item.At("id").String()+":"+item.At("status").String())
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s, in %s", got, want, reply)
	}
}

func TestImportClaudeDesktop(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t, "token-s3cret")
	p := discreet{projectWithSources(t), t}
	p.Write("claude_desktop_config.json", "\uFEFF"+strings.ReplaceAll(fmt.Sprintf(`{
	  "globalShortcut": "",
	  "mcpServers": {
	    "no address": {"type": "http", "url": "tracker", "headers": {"X-Key": "lost-s3cret"}},
	    "Issue Tracker": {
	      "type": "streamableHttp",
	      "url": "%s/mcp", // note
	      "headers": {"Authorization": "Bearer token-s3cret", "X-Team": "blue-team"},
	    },
	    "local": {"command": %q, "env": {"API_KEY": "key-s3cret", "REGION": "eu-west-1", "PORT": 8080}},
	    "off": {"command": "absent", "disabled": true},
	    "wf": {"command": "/opt/bin/wf", "args": ["mcp"]},
	    /* "old": {"command": "old"} */
	  }
	}`, upstream.URL, harness.MCPFixture(t)), "\n", "\r\n"))
	first := p.reply(1, "source", "import", "claude_desktop_config.json")
	wantStatuses(t, first, "no-address:failed Issue-Tracker:added local:added off:added wf:skipped")
	wantText(t, first.At("diagnostics/0/message").String(), "no address", "http://")
	p.reply(0, "auth", "list").Want(t, "items/0/id", "Issue-Tracker.imported", "items/1/names", `["API_KEY","PORT","REGION"]`, "items/2", "null")
	p.reply(0, "source", "inspect", "off").Want(t, "status", "disabled")
	wantText(t, p.reply(0, "cap", "call", "local.about", "--input={}").String(), "API_KEY=[secret]", "REGION=eu-west-1", "PORT=8080")

	p.Write("claude_desktop_config.json", strings.ReplaceAll(p.Read("claude_desktop_config.json"), "token-s3cret", "other"))
	wantStatuses(t, p.reply(1, "source", "import", "claude_desktop_config.json"), "no-address:failed Issue-Tracker:skipped local:skipped off:skipped wf:skipped")
	p.reply(0, "cap", "call", "Issue-Tracker.show", "--input={}").Want(t, "output/text", "got [secret] blue-team")
	p.cleanFiles(".wf_store")

	p.Write("broken.json", "{\"mcpServers\": {\n\"a\": {\"env\": {\"KEY\": a-s3cret}}}}")
	wantText(t, p.wf("", "source", "import", "broken.json").Stderr, "broken.json:2: column")
	wantText(t, p.wf("{}", "source", "import", "-").Stderr, "no MCP servers")
}

func TestImportOpenCodeIntoAServer(t *testing.T) {
	t.Parallel()
	upstream := newProvider(t, "file-s3cret")
	p := discreet{harness.New(t, `{"version": 1}`), t}
	p.Write("client/key.txt", "file-s3cret\n")
	p.Write("client/opencode.jsonc", fmt.Sprintf(`{"mcp": {
	  "remote": {"type": "remote", "url": "%s/mcp", "headers": {"X-Key": "{file:./key.txt}", "X-Team": "{env:TEAM}"}},
	  "local": {"type": "local", "command": [%q, "./data", "${AS_IS}"], "environment": {"WHO": "team {env:TEAM}"}, "enabled": true},
	  "flows": {"type": "remote", "url": "http://localhost:%d/mcp"}}}`, upstream.URL, harness.MCPFixture(t), p.Port))
	p.Env = []string{"TEAM=red"}
	s := p.Serve()
	wantStatuses(t, p.reply(0, "--url", p.URL("/rpc"), "source", "import", "client/opencode.jsonc"), "remote:added local:added flows:skipped")
	s.Call("cap.call", `{"name": "remote.show", "input": {}}`).Want(t, "output/text", "got [secret] red")
	about := s.Call("cap.call", `{"name": "local.about", "input": {}}`).Want(t, "output/args", `["./data","${AS_IS}"]`)
	wantText(t, about.String(), "WHO=team red", `client"`)
	p.cleanFiles(".wf_store")
}

func TestAnImportHonoursOrNamesWhatAConfigSays(t *testing.T) {
	t.Parallel()
	p := discreet{projectWithSources(t), t}
	p.Write(".mcp.json", fmt.Sprintf(`{"$schema": "x", "permissions": {"deny": ["mcp__local"]}, "mcpServers": {
	  "local": {"command": %q, "args": ["${DIR:-data}", "${TEAM:-none}"], "excludeTools": ["about"]}}}`, harness.MCPFixture(t)))
	p.Env = []string{"TEAM=red", "DIR="}
	reply := p.reply(0, "source", "import", ".mcp.json")
	wantStatuses(t, reply, "local:added")
	wantText(t, reply.At("diagnostics").String(), "DIR is not set here", "TEAM is set here", "excludeTools", "permissions")
	p.reply(0, "cap", "call", "local.about", "--input={}").Want(t, "output/args/0", "data", "output/args/1", "red")
}
