package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// attempt is the folder of one attempt at a task.
type attempt string

// exchange is one line of calls.jsonl.
type exchange struct {
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	Result    string `json:"result"`
	IsError   bool   `json:"is_error"`
}

func (a attempt) file(name string) string { return filepath.Join(string(a), name) }

// connect starts wf mcp, as a desktop client does.
func (a attempt) connect(ctx context.Context) (*mcp.ClientSession, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "evaluation", Version: "1"}, nil)
	return client.Connect(ctx, &mcp.CommandTransport{Command: exec.Command("wf", "mcp", "--config", a.file("wf.config.json"))}, nil)
}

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

// call returns the text of a tool's result, which is all that some clients show a model.
func call(ctx context.Context, session *mcp.ClientSession, tool string, arguments any) (text string, isError bool, err error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return "", true, err
	}
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text += block.Text
		}
	}
	return text, result.IsError, nil
}

// relay makes the agent's call and logs it. One that the protocol refuses counts too.
func (a attempt) relay(ctx context.Context, tool string, in io.Reader, out io.Writer) error {
	arguments, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	session, err := a.connect(ctx)
	if err != nil {
		return err
	}
	defer session.Close()
	e := exchange{Tool: tool, Arguments: string(arguments)}
	if e.Result, e.IsError, err = call(ctx, session, tool, json.RawMessage(arguments)); err != nil {
		e.Result = err.Error()
	}
	fmt.Fprintln(out, e.Result)
	log, err := os.OpenFile(a.file("calls.jsonl"), os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(log).Encode(e), log.Close())
}
