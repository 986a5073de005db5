// Package wfcli is the wf command. Its commands and flags are derived from
// core's table of operations.
package wfcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/rpcfront"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 3
)

// errReported fails a command that has already printed why.
var errReported = errors.New("already reported")

// usageError is a mistake on the command line.
type usageError struct{ command, message string }

func (e *usageError) Error() string { return e.message }

func usagef(command, format string, args ...any) error {
	return &usageError{command, fmt.Sprintf(format, args...)}
}

// Main runs wf on the process's standard streams, with the arguments that
// follow the program's name, and returns the exit status.
func Main(args []string) int { return run(newApp(core.Operations()), args) }

func run(app *cli.App, args []string) int {
	if len(args) > 0 && args[0] == completeWord {
		for _, line := range complete(app, args[1:]) {
			fmt.Println(line)
		}
		return exitDone
	}
	args, err := reorder(app, args)
	switch {
	case err != nil:
	case !slices.Contains(args, "--"): // It is COMMAND... --help.
		_, err = os.Stdout.WriteString(printerFor(os.Stdout).Help(helpPage(app, args[:len(args)-1])))
	default:
		err = app.Run(append([]string{app.Name}, args...))
	}
	return exitStatus(err)
}

// exitStatus prints what is left to say about err.
func exitStatus(err error) int {
	if err == nil {
		return exitDone
	}
	if !errors.Is(err, errReported) {
		fmt.Fprint(os.Stderr, printerFor(os.Stderr).Error(err))
	}
	if usage, ok := errors.AsType[*usageError](err); ok {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", usage.command)
		return exitUsage
	}
	if errors.Is(err, rpcfront.ErrUnreachable) {
		return exitUnreachable
	}
	return exitFailed
}

// untilSignal returns a context that the first Ctrl-C or SIGTERM ends. By
// then the handler is gone, so a second one ends the process at once.
func untilSignal(parent context.Context) (context.Context, context.CancelFunc) {
	signalled, release := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(parent)
	context.AfterFunc(signalled, func() {
		release()
		cancel()
	})
	return ctx, release
}
