// Package mcpfront serves wf's operations as MCP tools, over Streamable HTTP and
// stdio. It is built on the official Go SDK, and needs only a core.Invoker, which
// may be the API in this process or a client of a remote server.
//
// # What a client sees
//
//   - A tool for each operation that its role may call: run.start is run_start (tools.go).
//     Which operations are offered at all depends on the toolset (toolset.go).
//   - A flow_ tool for each deployment that is marked as a tool (flows.go). Its schema
//     is the workflow's input schema, rewritten into what clients accept (tool_input.go, inline.go).
//   - The guide as resources, one prompt, and the server's instructions (guide.go).
//   - Progress notifications while a call waits for a run (progress.go).
//   - A form for its user, if it can show one, when that run asks a question (elicit.go, question.go).
//   - An MCP App that shows a run, and the two tools that it calls (app.go).
//
// # The way of a request
//
// Start reading at front.go. Front.ServeHTTP limits the body, checks whose session
// it is (sessions.go), and hands the request to the SDK. On stdio, stdio.go does that.
// The SDK passes it through the middleware of server.go, which names the caller, and
// then to a tool's handler. Every handler ends in Front.call, in tools.go.
//
// # What holds
//
//   - Arguments and replies are never decoded into Go values. They are edited as JSON
//     text (edit.go), so that large integers and the order of keys stay as they are.
//   - The caller is named anew for each request, also within a session. Hiding a tool
//     is a convenience; the operation itself checks the role.
//   - An operation's error is a tool result with isError, whose text is the whole
//     *diag.Error, whatever its code. It always has a next action.
//   - The tool list and the instructions enter a model's context, so a test bounds their size.
package mcpfront
