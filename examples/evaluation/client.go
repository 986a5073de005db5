package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// loggedCall is one call that the agent made, and what it got to read.
type loggedCall struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Result    string `json:"result"`
	IsError   bool   `json:"is_error"`
}

// connect opens a session with the attempt's wf server.
func (a attempt) connect(ctx context.Context) (*mcp.ClientSession, error) {
	at, err := a.addresses()
	if err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "evaluation", Version: "1"}, nil)
	return client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: at.WF + "/mcp"}, nil)
}

// printTools prints what a client shows a model before its first call.
func (a attempt) printTools(ctx context.Context, out io.Writer) error {
	session, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	fmt.Fprintln(out, session.InitializeResult().Instructions)
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s: %s %s\n", tool.Name, tool.Description, schema)
	}
	return nil
}

// callTool returns the text of a tool's result, which is all that some clients show a model.
// isError is the tool's own failure, and err one of the protocol.
func callTool(
	ctx context.Context, session *mcp.ClientSession, tool string, arguments any,
) (text string, isError bool, err error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", false, err
	}
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	return text, result.IsError, nil
}

// relayCall makes the agent's call, prints its result and logs it. A call that the protocol
// refuses counts too.
func (a attempt) relayCall(ctx context.Context, tool string, in io.Reader, out io.Writer) error {
	arguments, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	session, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	text, isError, err := callTool(ctx, session, tool, json.RawMessage(arguments))
	if err != nil {
		text = err.Error()
		isError = true
	}
	fmt.Fprintln(out, text)
	return a.logCall(loggedCall{Tool: tool, Arguments: string(arguments), Result: text, IsError: isError})
}

func (a attempt) logCall(call loggedCall) error {
	log, err := os.OpenFile(a.file(callsFile), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	err = json.NewEncoder(log).Encode(call)
	return errors.Join(err, log.Close())
}

// loggedCalls returns the agent's calls, in order.
func (a attempt) loggedCalls() ([]loggedCall, error) {
	log, err := os.ReadFile(a.file(callsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var calls []loggedCall
	for line := range strings.Lines(string(log)) {
		var call loggedCall
		if err := json.Unmarshal([]byte(line), &call); err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, nil
}
