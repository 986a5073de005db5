package mcpfront_test

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/mcpfront"
)

func TestARetryNeverStartsASecondRun(t *testing.T) {
	f := connectReal(t, "2026-07-28")
	f.want("publish", `{"workflow": {"name": "ask", "steps": [{"id": "ask", "interrupt": {"message": "Go?"}}]}}`, `"valid":true`)
	client := mcp.NewClient(&mcp.Implementation{Name: "by hand"}, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: f.server.URL, HTTPClient: f.server.Client()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	start := func(state string, responses mcp.InputResponseMap) *mcp.CallToolResult {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "run_start", Arguments: map[string]any{"deployment": "ask.default"}, RequestState: state, InputResponses: responses,
		})
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	state := start("", nil).RequestState
	accepted := mcp.InputResponseMap{"answer": &mcp.ElicitResult{Action: "accept"}}
	for _, retry := range []struct {
		state     string
		responses mcp.InputResponseMap
		want      string
	}{
		{"", accepted, "lacks the requestState"},
		{"damaged", accepted, "lacks the requestState"},
		{state, nil, "still open"},
		{state, accepted, "The user answered ask"},
		{state, accepted, "the answer was not used"},
	} {
		if text := start(retry.state, retry.responses).Content[0].(*mcp.TextContent).Text; !strings.Contains(text, retry.want) {
			t.Errorf("no %q in %s", retry.want, text)
		}
	}
	if runs := f.want("run_list", `{}`, `"completed"`); strings.Count(runs, `"deployment"`) != 1 {
		t.Errorf("there is not one run: %s", runs)
	}
}

// askingAPI has one run, whose question has these further keys.
func askingAPI(keys string) invoker {
	return func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
		return []byte(`{"id":"run_1","status":"interrupted","interrupts":[{"id":"i1","kind":"interrupt","step":"ask","outcomes":["yes","no"]` + keys + `}]}`), nil
	}
}

// callOnStdio calls a tool as a client that can show forms. It returns the lines that follow, and the server's input.
func callOnStdio(t *testing.T, api invoker, tool, arguments string) (*bufio.Scanner, io.Closer) {
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	go func() {
		_ = mcpfront.New(api, mcpfront.Options{}).ServeStdio(context.Background(), in, out)
		out.Close()
	}()
	t.Cleanup(func() {
		toServer.Close()
		_, _ = io.Copy(io.Discard, fromServer)
	})
	lines := bufio.NewScanner(fromServer)
	_, _ = io.WriteString(toServer, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",`+
		`"capabilities":{"elicitation":{}},"clientInfo":{"name":"test","version":"1"}}}`+"\n")
	lines.Scan()
	_, _ = io.WriteString(toServer, `{"jsonrpc":"2.0","method":"notifications/initialized"}`+"\n"+
		`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+`}}`+"\n")
	return lines, toServer
}

func awaitLine(t *testing.T, lines *bufio.Scanner, part string) {
	t.Helper()
	for lines.Scan() {
		if strings.Contains(lines.Text(), part) {
			return
		}
	}
	t.Fatalf("no line has %s", part)
}

func TestACallWhoseFormIsLeftOpenStillNamesItsRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lines, _ := callOnStdio(t, askingAPI(""), "run_start", `{}`)
		awaitLine(t, lines, "elicitation/create")
		awaitLine(t, lines, "shows the form again")
	})
	synctest.Test(t, func(t *testing.T) {
		lines, input := callOnStdio(t, askingAPI(""), "run_inspect", `{"wait_seconds":1}`)
		awaitLine(t, lines, "elicitation/create")
		input.Close()
		awaitLine(t, lines, "the question is still open")
	})
}

func TestWhichQuestionsGetAForm(t *testing.T) {
	field := func(schema string) string { return `,"resume_schema":{"properties":{"a":` + schema + `}}` }
	for keys, want := range map[string]string{
		field(`{"type":"integer","multipleOf":2}`):                    `"a":{"title":"a","type":"integer"}`,
		`,"resume_schema":{"properties":{"outcome":{"enum":["x"]}}}`:  `"required":["_outcome"]`,
		field(`{"type":"string","format":"password"}`):                "",
		field(`{"type":"integer","default":9007199254740993}`):        "",
		field(`{"type":"array","items":{"type":"string"}}`):           "",
		field(`{"$ref":"wf:file"}`):                                   "",
		`,"resume_schema":{"type":"string"}`:                          "",
		`,"resume_schema":{"additionalProperties":{"type":"string"}}`: "",
		`,"kind":"in_doubt"`:                                          "",
		`}],"truncated":[{"path":"/interrupts/0/request"`:             "",
		`,"outcome_schemas":{"yes":{"properties":{"a":{"type":"string"}}},"no":{"properties":{"a":{"type":"number"}}}}`: "",
	} {
		lines, _ := callOnStdio(t, askingAPI(keys), "run_start", `{}`)
		lines.Scan()
		hasForm := strings.Contains(lines.Text(), "elicitation/create")
		if hasForm != (want != "") || !strings.Contains(lines.Text(), want) {
			t.Errorf("%s: got %s", keys, lines.Text())
		}
	}
}
