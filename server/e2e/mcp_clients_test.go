package e2e_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/internal/harness"
)

// treeFlow's input has what clients stumble on: a union at the top, recursion, true, and a list of types.
const treeFlow = `{"name": "tree", "description": "Echo a tree.", "steps": [{"id": "echo", "value": "${input}"}],
	"input_schema": {"$defs": {"node": {"type": "object", "properties": {
			"label": {"type": ["string", "null"]}, "extra": true, "children": {"type": "array", "items": {"$ref": "#/$defs/node"}}}}},
		"oneOf": [{"type": "object", "required": ["root"], "properties": {"root": {"$ref": "#/$defs/node"}}},
			{"type": "object", "required": ["empty"], "properties": {"empty": {"type": "boolean"}}}]}}`

// npmProgram returns the path of a program that .ci/npm installs.
func npmProgram(t *testing.T, name string) string {
	t.Helper()
	return harness.NPMFile(t, ".bin/"+name)
}

func skipOutsideCI(t *testing.T, reason string, cause any) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s: %s", reason, cause)
	}
	t.Skipf("%s: %s", reason, cause)
}

func clientSnippet(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(harness.Root(t), "configs", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// treeProject has the tool flow_tree_default.
func treeProject(t *testing.T) *harness.Project {
	p := harness.New(t, `{"version": 1}`)
	p.Write("tree.json", treeFlow)
	p.WF("publish", "tree.json", "--tool").Reply(t, 0)
	return p
}

// runNode runs a program of .ci/npm on the Node that is installed beside it, with an empty home.
func runNode(t *testing.T, p *harness.Project, name string, args ...string) harness.Result {
	t.Helper()
	cmd := p.Command(npmProgram(t, "node"), append([]string{npmProgram(t, name)}, args...)...)
	cmd.Env = append(cmd.Env, "HOME="+t.TempDir())
	return harness.Start(t, cmd).Wait()
}

func TestInspector(t *testing.T) {
	npmProgram(t, "mcp-inspector")
	p := treeProject(t)
	p.Serve()
	p.Write("inspector.json", strings.ReplaceAll(clientSnippet(t, "inspector.json"), "http://127.0.0.1:8765/mcp", p.URL("/mcp")))
	for _, server := range []string{"http", "stdio"} {
		for _, era := range []string{"legacy", "modern"} {
			t.Run(server+"/"+era, func(t *testing.T) {
				t.Parallel()
				inspect := func(args ...string) harness.Value {
					common := []string{"--cli", "--config", "inspector.json", "--server", server, "--protocol-era", era, "--connect-timeout", "0", "--method"}
					return runNode(t, p, "mcp-inspector", append(common, args...)...).Reply(t, 0)
				}
				wantText(t, inspect("tools/list", "--strict").String(), `"name":"publish"`, `"name":"flow_tree_default"`)
				inspect("tools/call", "--tool-name", "flow_tree_default", "--tool-arg", `root={"children":[{"label":"leaf"}]}`).
					Want(t, "structuredContent/status", "completed", "structuredContent/output/root/children/0/label", "leaf")
			})
		}
	}
}

// The suite's other scenarios need fixture tools of its own.
func TestConformance(t *testing.T) {
	npmProgram(t, "conformance")
	p := treeProject(t)
	p.Serve()
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "tools-list", "resources-list", "prompts-list",
		"server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			result := runNode(t, p, "conformance", "server", "--url", p.URL("/mcp"), "--scenario", scenario)
			if result.Exit != 0 || !strings.Contains(result.Stdout, " 0 failed") || strings.Contains(result.Stdout, "Passed: 0/") {
				t.Errorf("exit status %d:\n%s", result.Exit, result.Stdout)
			}
		})
	}
}

// stdioAgent is the SDK's client, most often on a wf mcp process. read counts the bytes of result text.
type stdioAgent struct {
	*mcp.ClientSession
	t    *testing.T
	read int
}

func startStdioAgent(t *testing.T, cmd *exec.Cmd) *stdioAgent {
	t.Helper()
	cmd.Stderr = t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return &stdioAgent{ClientSession: session, t: t}
}

func (a *stdioAgent) call(tool, arguments string) harness.Value {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	text := result.Content[0].(*mcp.TextContent).Text
	a.read += len(text)
	return harness.Parse(a.t, text)
}

// Claude Desktop starts its servers in no particular directory.
func TestClaudeDesktopSnippetReachesAFinishedRunInTwelveThousandBytes(t *testing.T) {
	p := harness.New(t, `{"version": 1, "server": {"sources": [{"kind": "mcp", "id": "files", "connect_timeout": "2m", "transport":
		{"kind": "stdio", "command": `+quoteJSON(npmProgram(t, "node"))+`, "args": [`+quoteJSON(npmProgram(t, "mcp-server-filesystem"))+`, "notes"]}}]}}`)
	p.Write("notes/todo.md", "milk\nTODO bread\n")
	entry := harness.Parse(t, strings.NewReplacer(
		`"/path/to/wf"`, quoteJSON(harness.Binary(t, "wf")), `"/path/to/wf.config.json"`, quoteJSON(filepath.Join(p.Dir, harness.ConfigName)),
	).Replace(clientSnippet(t, "claude_desktop_config.json"))).At("mcpServers/wf")
	cmd := p.Command(entry.At("command").String())
	for _, arg := range entry.At("args").List() {
		cmd.Args = append(cmd.Args, arg.String())
	}
	cmd.Dir = t.TempDir()
	agent := startStdioAgent(t, cmd)

	wantText(t, agent.call("guide", `{}`).At("text").String(), "publish")
	listed := agent.call("cap_list", `{"source": "files"}`)
	if wantText(t, listed.String(), "files.read_text_file"); len(listed.At("items").List()) < 12 {
		t.Fatalf("fewer than a dozen tools: %s", listed)
	}
	agent.call("publish", `{"input": {"path": "todo.md"}, "workflow": {"name": "todos",
		"input_schema": {"type": "object", "required": ["path"], "properties": {"path": {"type": "string"}}},
		"steps": [{"id": "read", "use": "files.read_text_file", "input": {"path": "${input.path}"}}],
		"output": "${steps.read.content.split('\\n').filter(l, l.startsWith('TODO'))}"}}`).
		Want(t, "run/status", "completed", "run/output", `["TODO bread"]`)
	if t.Logf("read %d bytes", agent.read); agent.read > 12_000 {
		t.Error("that exceeds the budget of 12,000")
	}
}

func quoteJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func TestAgentsPageShowsTheSnippetsAsTheyAre(t *testing.T) {
	page := clientSnippet(t, "../docs/agents.md")
	for _, name := range []string{"claude_desktop_config.json", "opencode.json", "inspector.json"} {
		wantText(t, page, clientSnippet(t, name))
	}
}
