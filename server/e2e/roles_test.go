package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/harness"
)

// leastRoles is written out, so that whoever adds an operation or lowers its role has to say so here.
var leastRoles = map[core.Role]string{
	core.Viewer: `guide status source.list source.inspect source.resources source.prompts source.contracts cap.list cap.inspect
		draft.validate draft.check draft.inspect draft.list artifact.list artifact.inspect artifact.graph deploy.inspect deploy.list deploy.history deploy.stats
		draft.scope draft.rename_steps draft.revision draft.language draft.from_text draft.to_yaml trigger.next_times
		run.inspect run.list run.trace trigger.list trigger.inspect event.list`,
	core.Operator: `deploy.validate run.start run.resume run.cancel run.rerun run.rerun_many run.cancel_many
		trigger.pause trigger.resume trigger.replay event.send`,
	core.Author: `source.refresh source.read cap.call cap.result draft.create draft.patch draft.test draft.save draft.delete
		artifact.delete deploy.save deploy.rollback deploy.state deploy.delete publish run.export run.delete trigger.save trigger.delete
		project.apply project.export`,
	core.Admin: `config.reload source.add source.update source.enable source.disable source.delete store.backup auth.set auth.list auth.delete auth.login`,
}

// withAdminTools are the operations of lower roles that MCP offers only together with the admin tools.
var withAdminTools = strings.Fields(`run.rerun_many run.cancel_many deploy.history deploy.rollback deploy.stats
	draft.rename_steps draft.revision draft.language draft.from_text draft.to_yaml trigger.next_times
	draft.check source.contracts run.export project.apply project.export`)

func pinnedRoles(t *testing.T) map[string]core.Role {
	pinned := map[string]core.Role{}
	for role, names := range leastRoles {
		for name := range strings.FieldsSeq(names) {
			pinned[name] = role
		}
	}
	for _, op := range core.Operations() {
		if pinned[op.Name] == 0 {
			t.Fatalf("%s is not in leastRoles: decide who may call it", op.Name)
		}
	}
	if len(pinned) != len(core.Operations()) {
		t.Fatal("leastRoles has an operation that the table has not")
	}
	return pinned
}

func tokenOf(name string) string { return "the-token-of-" + name }

func serveATeam(t *testing.T) *harness.Project {
	var tokens, env []string
	for role := range leastRoles {
		tokens = append(tokens, fmt.Sprintf(`{"name": "%s-1", "role": "%[1]s", "token_env": "TOKEN_%[1]s"}`, role))
		env = append(env, fmt.Sprintf("TOKEN_%s=%s", role, tokenOf(role.String())))
	}
	p := harness.New(t, `{"client": {"target": {"url": "http://127.0.0.1:8765/rpc"}}, "server": {"transports": [
		{"kind": "rpc_http", "port": 8765}, {"kind": "mcp_http", "port": 8765, "admin": true}, {"kind": "ui_http", "port": 8765}, {"kind": "metrics_http", "port": 8765}],
		"access": {"tokens": [`+strings.Join(tokens, ",")+`]}}}`)
	p.Env = env
	server := p.Serve()
	p.Env, server.Token = nil, tokenOf("author")
	server.Call("publish", `{"tool": true, "workflow": {"name": "w", "steps": [{"id": "a", "value": 1}]}}`)
	return p
}

func TestEveryOperationNeedsItsRoleOnEveryFront(t *testing.T) {
	t.Parallel()
	pinned, p := pinnedRoles(t), serveATeam(t)
	callers := map[string]core.Role{"": 0, tokenOf("nobody"): 0}
	for role := range leastRoles {
		callers[tokenOf(role.String())] = role
	}
	for token, role := range callers {
		t.Run("token="+token, func(t *testing.T) {
			jar, _ := cookiejar.New(nil)
			m := member{t, p, token, role, pinned, &http.Client{Jar: jar}}
			m.walkRPC("/rpc", slices.Sorted(maps.Keys(pinned)), "Authorization: Bearer "+token)
			m.walkConsole()
			m.walkMCP()
			m.walkStdio()
			m.walkCLI()
			if status, _ := m.post("/metrics", "", "Authorization: Bearer "+token); status != m.wantStatus() {
				t.Errorf("/metrics: %d", status)
			}
		})
	}
}

// member calls a team's server with one token. Its role is 0 if the server doesn't know that.
type member struct {
	*testing.T
	project *harness.Project
	token   string
	role    core.Role
	pinned  map[string]core.Role
	client  *http.Client
}

// judge holds an answer to the role. One that is allowed may still be an error: the parameters name nothing.
func (m member) judge(front, operation string, least core.Role, answer string) {
	m.Helper()
	refused := strings.Contains(answer, fmt.Sprintf("%s needs the role %s, and the caller's is %s", operation, least, m.role))
	if refused != (m.role < least) || !refused && strings.Contains(answer, "needs the role") {
		m.Errorf("%s, %s: %.300s", front, operation, answer)
	}
}

func (m member) wantStatus() int {
	if m.role == 0 {
		return http.StatusUnauthorized
	}
	return http.StatusOK
}

func (m member) post(path, body string, headers ...string) (int, string) {
	m.Helper()
	request, _ := http.NewRequest(http.MethodPost, m.project.URL(path), strings.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"*/*"}}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := m.client.Do(request)
	if err != nil {
		m.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (m member) walkRPC(path string, operations []string, headers ...string) (answers []string) {
	for _, name := range operations {
		status, answer := m.post(path, fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q}`, name), headers...)
		if status != m.wantStatus() {
			m.Errorf("%s, %s: %d %s", path, name, status, answer)
		} else if m.role > 0 && (path == "/rpc" || !strings.Contains(answer, "the console doesn't serve")) {
			m.judge(path, name, m.pinned[name], answer)
			answers = append(answers, answer)
		}
	}
	return answers
}

func (m member) walkConsole() {
	if status, answer := m.post("/ui/session", fmt.Sprintf(`{"token": %q}`, m.token)); status != m.wantStatus() {
		m.Errorf("signing in: %d %s", status, answer)
	}
	if served := m.walkRPC("/ui/rpc", slices.Sorted(maps.Keys(m.pinned))); m.role > 0 && len(served) < 10 {
		m.Errorf("the console served only %q", served)
	}
	if status, _ := m.post("/rpc", `{"jsonrpc": "2.0", "id": 1, "method": "status"}`); status != http.StatusUnauthorized {
		m.Errorf("signing in to the console opened /rpc: %d", status)
	}
}

func (m member) RoundTrip(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+m.token)
	return http.DefaultTransport.RoundTrip(r)
}

func (m member) connect(transport mcp.Transport, version string) (*mcp.ClientSession, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(m.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err == nil {
		m.Cleanup(func() { session.Close() })
	}
	return session, err
}

func (m member) walkMCP() {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		session, err := m.connect(&mcp.StreamableClientTransport{Endpoint: m.project.URL("/mcp"), HTTPClient: &http.Client{Transport: m}}, version)
		if m.role > 0 && err == nil {
			m.walkTools("MCP "+version, session, core.Admin)
		} else if m.role > 0 || err == nil || !strings.Contains(err.Error(), "Unauthorized") {
			m.Errorf("connecting with %s: %v", version, err)
		}
	}
}

func (m member) walkStdio() {
	command := m.project.Command("wf", "mcp")
	command.Env = append(command.Env, "WF_TOKEN="+m.token)
	session, err := m.connect(&mcp.CommandTransport{Command: command}, "2025-11-25")
	if err != nil {
		m.Fatal(err)
	}
	m.walkTools("wf mcp", session, core.Author)
}

// walkTools calls every tool up to the role that the front offers, listed or not.
func (m member) walkTools(front string, session *mcp.ClientSession, offered core.Role) {
	listed := map[string]bool{}
	for tool, err := range session.Tools(m.Context(), nil) {
		if err != nil {
			m.Fatal(err)
		}
		listed[tool.Name] = true
	}
	operations := map[string]string{"flow_w_default": "run.start"}
	for name := range m.pinned {
		operations[strings.ReplaceAll(name, ".", "_")] = name
	}
	for tool, operation := range operations {
		least := m.pinned[operation]
		isOffered := offered == core.Admin || least <= offered && !slices.Contains(withAdminTools, operation)
		if m.role > 0 && listed[tool] != (isOffered && least <= m.role) {
			m.Errorf("%s lists %s: %v", front, tool, listed[tool])
		}
		result, err := session.CallTool(m.Context(), &mcp.CallToolParams{Name: tool})
		if unknown := !isOffered || m.role == 0 && tool == "flow_w_default"; unknown != (err != nil) {
			m.Errorf("%s, %s: %v, %v", front, tool, result, err)
		} else if !unknown {
			m.judgeThroughWF(front, operation, result.Content[0].(*mcp.TextContent).Text)
		}
	}
}

func (m member) judgeThroughWF(front, operation, answer string) {
	m.Helper()
	if explained := strings.Contains(answer, "(401)") && strings.Contains(answer, "$WF_TOKEN"); explained != (m.role == 0) {
		m.Errorf("%s, %s: %.300s", front, operation, answer)
	} else if !explained {
		m.judge(front, operation, m.pinned[operation], answer)
	}
}

func (m member) walkCLI() {
	for _, op := range core.Operations() {
		command := m.project.Command("wf", commandLineOf(op)...)
		var out bytes.Buffer
		command.Env, command.Stdin, command.Stdout, command.Stderr = append(command.Env, "WF_TOKEN="+m.token), strings.NewReader("{}"), &out, &out
		_ = command.Run() // The status is looked at below.
		if exit := command.ProcessState.ExitCode(); exit != 1 && (exit != 0 || m.role < m.pinned[op.Name]) {
			m.Errorf("%s exited with %d: %s", command, exit, &out)
		}
		m.judgeThroughWF("wf", op.Name, out.String())
	}
}

// commandLineOf gives what wf needs before it calls a server.
func commandLineOf(op core.Operation) []string {
	args := strings.Split(strings.ReplaceAll(op.Name, "_", "-"), ".")
	for _, param := range op.Params {
		flag := "--" + strings.ReplaceAll(param.Name, "_", "-")
		switch {
		case param.Positional && param.Type == "object":
			args = append(args, "-")
		case param.Positional && op.Name == "cap.inspect": // It needs this or --names.
			args = append(args, "none")
		case !param.Required:
		case param.Positional:
			args = append(args, "none")
		case param.Type == "object" || param.Type == "array":
			args = append(args, flag+"-file", "-")
		default:
			args = append(args, flag, "1")
		}
	}
	return args
}
