package wfcli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wf/wf/wfcli/internal/object"
)

// mountAuthCommands replaces the commands that the table gives two operations:
// theirs would take secrets on the command line.
func mountAuthCommands(root *cli.Command) {
	if group := root.Command("auth"); group != nil {
		takesSecrets := func(c *cli.Command) bool { return c.Name == "set" || c.Name == "login" }
		group.Subcommands = slices.DeleteFunc(group.Subcommands, takesSecrets)
	}
	mount(root, "auth.set", setAuthCommand())
	mount(root, "auth.login", loginCommand())
}

func setAuthCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Store a credential, encrypted, and try the sources that use it.",
		ArgsUsage: "ID",
		Action:    action((*session).setAuth),
		Flags: []cli.Flag{
			newValueFlag("record-file", "FILE",
				"the record as JSON or YAML, or a bearer token alone (default: standard input)"),
		},
	}
}

func (s *session) setAuth() error {
	if s.cli.NArg() != 1 {
		const format = "'%s' takes one ID, and the secret from --record-file or standard input"
		return s.usagef(format, s.cli.Command.HelpName)
	}
	record, err := s.readRecord(s.cli.String("record-file"))
	if err != nil {
		return err
	}
	return s.withTarget(nil, func(_ context.Context, t *target) (json.RawMessage, error) {
		return t.call("auth.set", fields{"id": s.cli.Args().First(), "record": record})
	})
}

// readRecord reads an auth record, or a bearer token alone. Without a path it
// reads standard input, or asks if that is a terminal.
func (s *session) readRecord(path string) (json.RawMessage, error) {
	if path == "" && isTerminal(os.Stdin) {
		token, err := askHidden("Bearer token")
		return bearerRecord(token), err
	}
	f, err := s.readFile(cmp.Or(path, "-"))
	if err != nil {
		return nil, err
	}
	if token := f.onlyWord(); token != "" {
		return bearerRecord(token), nil
	}
	return f.parseSecrets()
}

// askHidden asks at the terminal, and doesn't show what is typed.
func askHidden(what string) (string, error) {
	fmt.Fprint(os.Stderr, what+" (not shown): ")
	typed, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(os.Stderr)
	return string(typed), err
}

// readSecret returns the value of a flag that is given as "-". On the command line, other users could see it.
func (s *session) readSecret(flag string) (json.RawMessage, error) {
	if s.cli.String(flag) != "-" {
		return nil, s.usagef("write --%s - and give the secret on standard input, where other users can't see it", flag)
	}
	secret, err := s.readHidden("Secret")
	if err != nil {
		return nil, err
	}
	secret = strings.TrimSpace(secret)
	if secret == "" {
		return nil, s.usagef("--%s: standard input is empty", flag)
	}
	return object.Encode(secret), nil
}

func (s *session) readHidden(what string) (string, error) {
	if isTerminal(os.Stdin) {
		return askHidden(what)
	}
	f, err := s.readFile("-")
	return f.unmarkedText(), err
}

func bearerRecord(token string) json.RawMessage {
	return object.Encode(fields{"kind": "bearer", "token": token})
}

// unmarkedText returns the file's text as UTF-8, without a byte-order mark.
func (f file) unmarkedText() string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), f.data) // These decoders never fail.
	return string(text)
}

// onlyWord returns the file's text if that is a single word, and doesn't start as JSON does. Otherwise it returns "".
func (f file) onlyWord() string {
	words := strings.Fields(f.unmarkedText())
	if len(words) != 1 || strings.ContainsAny(words[0][:1], `{["`) {
		return ""
	}
	return words[0]
}
