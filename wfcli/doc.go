// Package wfcli is the wf command. Its commands and flags are derived from
// core's table of operations, so a new operation needs no code here: run.start
// becomes "wf run start", and its parameters become arguments and flags.
//
// A command line takes this path, starting at [Main]:
//
//  1. commands.go and flags.go build the tree of commands.
//  2. reorder.go sorts the words, so that options may stand anywhere.
//  3. params.go turns them into the operation's parameters, as JSON.
//  4. target.go opens where the call goes: this process, or a server.
//  5. attach.go uploads each --file, operate.go makes the call, and follow.go waits for a run that it started.
//  6. session.go prints the reply, as JSON or through internal/view as text.
//
// builtin.go adds the commands that are not a single operation, such as serve,
// mcp and auth login.
//
// These rules hold:
//
//   - A parameter that was not given is not sent, so every default is core's.
//   - JSON output is the reply as /rpc gives it. Errors and progress go to standard error.
//   - Ctrl-C stops the command, and never cancels a run.
//   - The store's admin token is sent to a loopback address only.
//   - No secret is an argument, and no error quotes a file that holds secrets.
//
// docs/cli.md is the manual. The scripts in testdata show whole sessions.
package wfcli
