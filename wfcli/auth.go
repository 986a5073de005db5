package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
)

// mountAuthCommands replaces the commands that the table gives two operations:
// theirs would take secrets on the command line.
func mountAuthCommands(root *cli.Command) {
	if group := root.Command("auth"); group != nil {
		group.Subcommands = slices.DeleteFunc(group.Subcommands, func(c *cli.Command) bool { return c.Name == "set" || c.Name == "login" })
	}
	mount(root, "auth.set", &cli.Command{
		Usage: "Store a credential, encrypted, and try the sources that use it.", ArgsUsage: "ID", Action: action((*session).setAuth),
		Flags: []cli.Flag{newValueFlag("record-file", "FILE", "the record as JSON or YAML, or a bearer token alone (default: standard input)", false)},
	})
	mount(root, "auth.login", loginCommand())
	mount(root, "source.import", importCommand())
}

func (s *session) setAuth() error {
	if s.cli.NArg() != 1 {
		return s.usagef("'%s' takes one ID, and the secret from --record-file or standard input", s.cli.Command.HelpName)
	}
	record, err := s.readRecord(s.cli.String("record-file"))
	if err != nil {
		return err
	}
	return s.converse(nil, func(_ context.Context, t *target) (json.RawMessage, error) {
		return t.call("auth.set", fields{"id": s.cli.Args().First(), "record": record})
	})
}

func (s *session) readRecord(path string) (json.RawMessage, error) {
	if path == "" && isTerminal(os.Stdin) {
		fmt.Fprint(os.Stderr, "Bearer token (not shown): ")
		typed, err := term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(os.Stderr)
		return object.Encode(fields{"kind": "bearer", "token": string(typed)}), err
	}
	if path == "" {
		path = "-"
	}
	record, read, err := s.readSecretFile(path)
	if token := oneWord(read.data); token != "" {
		return object.Encode(fields{"kind": "bearer", "token": token}), nil
	}
	return record, err
}

// oneWord returns a file's text if that is a single word, and no JSON object or string.
func oneWord(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // These decoders never fail.
	if words := strings.Fields(string(text)); len(words) == 1 && !strings.ContainsAny(words[0][:1], `{["`) {
		return words[0]
	}
	return ""
}

// readSecretFile is fromFile, but its error doesn't quote the file, as a parser's may.
func (s *session) readSecretFile(path string) (json.RawMessage, file, error) {
	const key = "secrets"
	value, err := s.fromFile(core.Param{Name: key}, path)
	read, parsed := s.files[key]
	if err != nil && parsed {
		place := regexp.MustCompile(`^\d+(: column \d+)?`).FindString(strings.TrimPrefix(err.Error(), read.name+":"))
		switch cause := strings.TrimPrefix(err.Error(), read.name+":"+place+": "); {
		case strings.HasPrefix(cause, "the file "), strings.HasPrefix(cause, "duplicate key"):
		default:
			err = fmt.Errorf(`%s:%s: a syntax error, not quoted here as it may hold a secret; check the quotes and commas, and write \ as \\`, read.name, place)
		}
	}
	return value, read, err
}

// fields is the parameters of an operation.
type fields = map[string]any

func (t *target) call(operation string, params fields) (json.RawMessage, error) {
	return t.Invoke(t.ctx, operation, object.Encode(params))
}

// converse opens the target for a command of several operations, and prints its
// reply. The context ends with Ctrl-C.
func (s *session) converse(locate locator, do func(context.Context, *target) (json.RawMessage, error)) error {
	t, err := s.open(server.Options{})
	if err != nil {
		return err
	}
	stopped, finish := t.closeOnSignal()
	reply, err := do(stopped, t)
	signalled := stopped.Err() != nil
	closeErr := finish()
	if _, refused := errors.AsType[*diag.Error](err); refused || signalled && err != nil {
		return s.failed(err, signalled)
	} else if err != nil {
		return err
	}
	return errors.Join(s.print(reply, locate), closeErr)
}
