package wfcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

// session is one command being carried out. It is not for concurrent use.
type session struct {
	cli *cli.Context
	options
	// loadedConfig is nil until config has been called.
	loadedConfig *config.Config
	// files are those that were read, by the name of their parameter.
	files map[string]file
	// stdinUsed says that "-" has been read, which can be done only once.
	stdinUsed bool
}

// action gives a command's function a session with the global flags read.
func action(do func(*session) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		s := &session{cli: c, files: map[string]file{}}
		if err := s.readOptions(); err != nil {
			return err
		}
		return do(s)
	}
}

func (s *session) usagef(format string, args ...any) error {
	return usagef(s.cli.Command.HelpName, format, args...)
}

// config loads the file on first use, so that a command which needs none works beside a broken one.
func (s *session) config() (*config.Config, error) {
	if s.loadedConfig != nil {
		return s.loadedConfig, nil
	}
	cfg, err := config.Load(s.configPath)
	if err != nil {
		return nil, err
	}
	s.loadedConfig = cfg
	return cfg, nil
}

// shellCommand writes a call as a command that goes where this one went.
func (s *session) shellCommand(operation string, params object.Object) string {
	writer := commandWriter{operations: core.Operations(), target: s.targetFlags()}
	return writer.command(operation, params)
}

func (s *session) printer(f *os.File, locate locator) view.Printer {
	p := printerFor(f)
	p.Command = s.shellCommand
	p.Locate = locate
	return p
}

// print writes a reply to standard output. locate may be nil.
func (s *session) print(reply json.RawMessage, locate locator) error {
	var out string
	switch {
	case s.text:
		out = s.printer(os.Stdout, locate).Reply(reply)
	case isTerminal(os.Stdout):
		out = view.IndentedJSON(reply) + "\n"
	default:
		out = string(reply) + "\n"
	}
	_, err := os.Stdout.WriteString(out)
	return err
}

// printError explains an operation's error on standard error, and returns errReported.
// JSON output gets the error too, as "error", where a failed run has its own.
func (s *session) printError(e *diag.Error) error {
	fmt.Fprint(os.Stderr, s.printer(os.Stderr, s.locateInParams).Error(e))
	if s.text {
		return errReported
	}
	reply := object.Object{}.With("error", object.Encode(e))
	return errors.Join(errReported, s.print(reply.JSON(), nil))
}
