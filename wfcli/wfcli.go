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
	"github.com/wf/wf/internal/memlimit"
	"github.com/wf/wf/rpcfront"
)

// The exit statuses, as docs/cli.md promises them. An operation's error is
// exitFailed whatever its code; a script finds the code in the JSON output.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitUnreachable = 3
)

// errReported fails a command that has already printed why.
var errReported = errors.New("already reported")

// usageError is a mistake on the command line.
type usageError struct {
	// command is the one whose help to point at, such as "wf run start".
	command string
	message string
}

func (e *usageError) Error() string { return e.message }

func usagef(command, format string, args ...any) error {
	return &usageError{command: command, message: fmt.Sprintf(format, args...)}
}

// Main runs wf on the process's standard streams, with the arguments that
// follow the program's name, and returns the exit status.
func Main(args []string) int {
	memlimit.TellCollector()
	return run(newApp(core.Operations()), args)
}

func run(app *cli.App, args []string) int {
	if len(args) > 0 && args[0] == completeWord {
		for _, line := range complete(app, args[1:]) {
			fmt.Println(line)
		}
		return exitDone
	}
	return exitStatus(dispatch(app, args))
}

// dispatch runs the command that the arguments name, or prints its help.
func dispatch(app *cli.App, args []string) error {
	args, err := reorder(app, args)
	if err != nil {
		return err
	}
	// reorder gives either "COMMAND... --help" or a line that has "--".
	wantsHelp := !slices.Contains(args, "--")
	if wantsHelp {
		page := helpPage(app, args[:len(args)-1])
		_, err := os.Stdout.WriteString(printerFor(os.Stdout).Help(page))
		return err
	}
	return app.Run(append([]string{app.Name}, args...))
}

// exitStatus prints what is left to say about err, and returns the status that goes with it.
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
