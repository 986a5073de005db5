package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mcpServerSpec is the child that each side starts, and calls over stdio.
var mcpServerSpec = spec{Kind: kindMCPServer, Name: kindMCPServer}

// serveMCP serves the tool "next" until standard input ends.
func serveMCP(ctx context.Context) error {
	next := func(_ context.Context, _ *mcp.CallToolRequest, value number) (*mcp.CallToolResult, number, error) {
		return nil, value.next(), nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "next"}, next)
	return server.Run(ctx, &mcp.StdioTransport{})
}

// connectMCP starts the MCP server, and returns a bare session of the SDK, in the protocol version that wf uses.
func connectMCP(ctx context.Context) (*mcp.ClientSession, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), childVariable+"="+mcpServerSpec.encode())
	client := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil)
	options := &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}
	return client.Connect(ctx, &mcp.CommandTransport{Command: cmd}, options)
}

func callNext(ctx context.Context, session *mcp.ClientSession, value number) (number, error) {
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "next", Arguments: value})
	if err != nil {
		return number{}, err
	}
	if result.IsError || len(result.Content) != 1 {
		return number{}, fmt.Errorf("the tool answered %+v", result)
	}
	text, ok := result.Content[0].(*mcp.TextContent)
	if !ok {
		return number{}, fmt.Errorf("the tool answered with a %T", result.Content[0])
	}
	var next number
	if err := json.Unmarshal([]byte(text.Text), &next); err != nil {
		return number{}, err
	}
	return next, nil
}
