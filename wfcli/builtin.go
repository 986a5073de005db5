package wfcli

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

// mountOwnCommands adds the commands that are no operation.
func mountOwnCommands(root *cli.Command) {
	mountAuthCommands(root)
	mountStoreCommands(root)
	for _, own := range []struct {
		name, usage string
		do          func(*session) error
	}{
		{"serve", "Run the server until Ctrl-C or SIGTERM.", (*session).serve},
		{"mcp", "Serve MCP on standard input and output, for a client that starts it.", (*session).serveMCP},
		{"config.validate", "Check the config and its sources. Needs no server.", (*session).validateConfig},
		{"config.migrate", "Print a legacy config in today's shape.", (*session).migrateConfig},
		{"version", "Print the version of this program.", (*session).version},
	} {
		mount(root, own.name, &cli.Command{Usage: own.usage, Action: action(func(s *session) error {
			if err := s.refuseArguments(s.cli.Args().Slice()); err != nil {
				return err
			}
			return own.do(s)
		})})
	}
	mount(root, "completion", completionCommand())
}

func (s *session) serve() error {
	cfg, err := s.configForStore()
	if err != nil {
		return err
	}
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	return server.Run(ctx, cfg, os.Stderr)
}

type configVerdict struct {
	Valid       bool              `json:"valid"`
	Config      string            `json:"config,omitempty"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
}

func (s *session) validateConfig() error {
	cfg, err := s.config()
	if err != nil {
		// The error's text has the lines, which only the loader knows.
		if !s.text {
			err = errors.Join(err, s.print(object.Encode(configVerdict{Diagnostics: diag.AsError(err).Diagnostics}), nil))
		}
		return err
	}
	found := append([]diag.Diagnostic{}, server.Validate(s.cli.Context, cfg)...)
	verdict := configVerdict{!diag.HasErrors(found), cfg.Path, found}
	if err := s.print(object.Encode(verdict), inConfig(cfg.Path)); err != nil || verdict.Valid {
		return err
	}
	return errReported
}

func inConfig(path string) locator {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return func(d diag.Diagnostic) view.Place { return file{path, data}.place(d.Path) }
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
