package wfcli

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/smallfile"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/object"
)

// mountBuiltinCommands adds the commands that don't come from the table of operations. Help lists them in this order.
func mountBuiltinCommands(root *cli.Command) {
	mountAuthCommands(root)
	mountFileCommands(root)
	mount(root, "check", checkCommand())
	mount(root, "lock", lockCommand())
	mount(root, "source.import", importCommand())
	mount(root, "store.copy", copyStoreCommand())
	mount(root, "apply", applyCommand())
	mount(root, "export", exportCommand())
	mount(root, "login", serverLoginCommand())
	mount(root, "logout", simpleCommand((*session).logoutOfServer, "Delete and revoke the tokens of wf login."))
	mount(root, "serve", serveCommand())
	mount(root, "mcp", mcpCommand())
	mount(root, "config.validate", simpleCommand((*session).validateConfig,
		"Check the config and its sources. Needs no server."))
	mount(root, "config.migrate", simpleCommand((*session).migrateConfig, "Print a legacy config in today's shape."))
	mount(root, "version", simpleCommand((*session).version, "Print the version of this program."))
	mount(root, "completion", completionCommand())
}

// simpleCommand is a command that takes no arguments, and no flags of its own.
func simpleCommand(do func(*session) error, usage string) *cli.Command {
	return &cli.Command{
		Usage: usage,
		Action: action(func(s *session) error {
			if err := s.refuseArguments(s.cli.Args().Slice()); err != nil {
				return err
			}
			return do(s)
		}),
	}
}

func serveCommand() *cli.Command {
	command := simpleCommand((*session).serve, "Run the server until Ctrl-C or SIGTERM. SIGHUP reloads its config.")
	command.Flags = []cli.Flag{
		&cli.IntFlag{Name: "port", Usage: "Serve every transport on this `PORT`; 0 takes a free one", DefaultText: "the config's"},
	}
	return command
}

func (s *session) serve() error {
	cfg, err := s.configForStore()
	if err != nil {
		return err
	}
	if s.cli.IsSet("port") {
		port := s.cli.Int("port")
		if port < 0 || port > math.MaxUint16 {
			return s.usagef("--port must be between 0 and 65535, not %d", port)
		}
		cfg, err = cfg.WithPort(port)
		if err != nil {
			return err
		}
	}
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	return server.Run(ctx, cfg, os.Stderr)
}

// configVerdict is the reply of "wf config validate".
type configVerdict struct {
	Valid       bool              `json:"valid"`
	Config      string            `json:"config,omitempty"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

func (s *session) validateConfig() error {
	cfg, err := s.config()
	if err != nil {
		// People get the error's text, which has the lines that only the loader knows.
		if s.text {
			return err
		}
		verdict := configVerdict{Diagnostics: diag.AsError(err).Diagnostics}
		return errors.Join(err, s.print(object.Encode(verdict), nil))
	}
	// Starting from an empty list gives [] in JSON, and not null.
	found := append([]diag.Diagnostic{}, server.Validate(s.cli.Context, cfg)...)
	verdict := configVerdict{Valid: !diag.HasErrors(found), Config: cfg.Path, Diagnostics: found}
	if err := s.print(object.Encode(verdict), configLocator(cfg.Path)); err != nil {
		return err
	}
	if !verdict.Valid {
		return errReported
	}
	return nil
}

// configLocator returns nil if there is no file to read, as for the built-in config.
func configLocator(path string) locator {
	data, err := smallfile.Read(path)
	if err != nil {
		return nil
	}
	return file{name: path, data: data}.locate
}

func (s *session) migrateConfig() error {
	migrated, err := config.Migrate(s.configPath)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s\n", bytes.TrimSpace(migrated))
	return err
}

func (s *session) version() error {
	return s.print(object.Object{}.With("version", object.Encode(core.Version())).JSON(), nil)
}
