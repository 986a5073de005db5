package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var mcpServer = spec{Kind: "mcp-server", Name: "mcp-server"}

func serveMCP(ctx context.Context) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "next"}, func(_ context.Context, _ *mcp.CallToolRequest, v number) (*mcp.CallToolResult, number, error) {
		return nil, v.next(), nil
	})
	return server.Run(ctx, &mcp.StdioTransport{})
}

// openDirect calls the MCP server on a bare session of the SDK, in the protocol version that wf uses.
func openDirect(ctx context.Context, _ spec) (*side, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childVariable+"="+mcpServer.environment())
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).
		Connect(ctx, &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context, n int) (err error) {
		value := number{n}
		for i := 0; i < steps && err == nil; i++ {
			value, err = callNext(ctx, session, value)
		}
		return errors.Join(err, value.is(n+steps))
	}
	return &side{operations: map[string]operation{"run": run}, close: session.Close}, nil
}

func callNext(ctx context.Context, session *mcp.ClientSession, value number) (number, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "next", Arguments: value})
	if err != nil {
		return value, err
	}
	if len(result.Content) == 1 && !result.IsError {
		if text, ok := result.Content[0].(*mcp.TextContent); ok {
			err = json.Unmarshal([]byte(text.Text), &value)
			return value, err
		}
	}
	return value, fmt.Errorf("the tool answered %+v", result)
}
