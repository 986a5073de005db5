// Command evaluation sets a task for an agent, gives it wf's MCP tools on the
// command line, counts what it reads, and judges its run. See docs/evaluation.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

const usage = `usage, with wf on the PATH:
  evaluation DIR setup TASK OPS.PY   make the folder of an attempt, and print its task
  evaluation DIR tools               print the server's instructions and its tools
  evaluation DIR call TOOL           call a tool, with the JSON arguments on standard input
  evaluation DIR judge               judge the attempt, and print its figures`

func main() {
	if err := run(context.Background(), os.Args[1:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, in io.Reader, out io.Writer) error {
	if len(args) < 2 {
		return errors.New(usage)
	}
	a := attempt{dir: args[0]}
	command := args[1]
	operands := args[2:]
	switch {
	case command == "setup" && len(operands) == 2:
		return a.setUp(operands[0], operands[1], out)
	case command == "tools" && len(operands) == 0:
		return a.printTools(ctx, out)
	case command == "call" && len(operands) == 1:
		return a.relayCall(ctx, operands[0], in, out)
	case command == "judge" && len(operands) == 0:
		return a.printVerdict(ctx, out)
	}
	return errors.New(usage)
}
