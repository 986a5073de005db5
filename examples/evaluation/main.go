// Command evaluation sets a task for an agent, gives it wf's MCP tools on the
// command line, counts what it reads, and judges its work. See docs/evaluation.md.
//
// Each command is a process of its own. What lasts between them is the attempt's folder, and the
// host, which setup starts in the background. A task is a folder in tasks, with its text and the
// document of its API, and a file task_*.go, with that API's behaviour and the check.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

const usage = `usage, with wf on the PATH:
  evaluation DIR setup TASK   make the folder of an attempt, start its servers, and print its task
  evaluation DIR tools        print the server's instructions and its tools
  evaluation DIR call TOOL    call a tool, with the JSON arguments on standard input
  evaluation DIR judge        judge the attempt, print its figures, and stop its servers
  evaluation DIR stop         stop its servers without judging`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdin, os.Stdout)
	stop()
	if err != nil {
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
	case command == "setup" && len(operands) == 1:
		return a.setUp(operands[0], out)
	case command == "host" && len(operands) == 1: // Only setup runs this.
		return a.host(ctx, operands[0], out)
	case command == "tools" && len(operands) == 0:
		return a.printTools(ctx, out)
	case command == "call" && len(operands) == 1:
		return a.relayCall(ctx, operands[0], in, out)
	case (command == "judge" || command == "stop") && len(operands) == 0:
		return a.tellHost(command, out)
	}
	return errors.New(usage)
}
