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

// session is one command being carried out.
type session struct {
	cli *cli.Context
	options
	loaded *config.Config
	// files are those that were read, by parameter.
	files     map[string]file
	stdinUsed bool
}

func action(do func(*session) error) cli.ActionFunc {
	return func(c *cli.Context) (err error) {
		s := &session{cli: c, files: map[string]file{}}
		if s.options, err = s.readOptions(); err != nil {
			return err
		}
		return do(s)
	}
}

func (s *session) usagef(format string, args ...any) error {
	return usagef(s.cli.Command.HelpName, format, args...)
}

// config loads the file on first use.
func (s *session) config() (cfg *config.Config, err error) {
	if s.loaded == nil {
		s.loaded, err = config.Load(s.configPath)
	}
	return s.loaded, err
}

func (s *session) spell(operation string, params object.Object) string {
	return speller{core.Operations(), s.targetFlags()}.command(operation, params)
}

func (s *session) printer(f *os.File, locate locator) view.Printer {
	p := printerFor(f)
	p.Command, p.Locate = s.spell, locate
	return p
}

// print writes a reply to standard output.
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

// refused explains an operation's error on standard error. JSON output gets
// it too, under the name that a failed run's has.
func (s *session) refused(e *diag.Error) error {
	fmt.Fprint(os.Stderr, s.printer(os.Stderr, s.inParams).Error(e))
	if s.text {
		return errReported
	}
	return errors.Join(errReported, s.print(object.Object{}.With("error", object.Encode(e)).JSON(), nil))
}
