package wfcli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/duration"
	"github.com/wf/wf/mcpfront"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

func mcpCommand() *cli.Command {
	command := simpleCommand((*session).serveMCP, "Serve MCP on standard input and output, for a client that starts it.")
	command.Flags = []cli.Flag{
		newValueFlag("dir", "FOLDER", "Work as if started in this folder, which is made if it is missing"),
		newValueFlag("toolset", "NAME", "The tools to offer: default, or core for only what writing and running a workflow needs"),
	}
	return command
}

// enterFolder does nothing for an empty path.
func enterFolder(path string) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return os.Chdir(path)
}

// serveMCP serves MCP on standard input and output, with the engine in this process or at a server.
func (s *session) serveMCP() error {
	if err := enterFolder(s.cli.String("dir")); err != nil {
		return s.usagef("can't work in the folder of --dir: %v", err)
	}
	toolset := cmp.Or(s.cli.String("toolset"), "default")
	if toolset != "default" && toolset != "core" {
		return s.usagef("--toolset must be default or core, not %q", toolset)
	}
	coreTools := toolset == "core"
	cfg, err := s.config()
	if err != nil {
		return err
	}
	// Without a handler, a write to a client that has gone would end the process undrained.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stopped, release := untilSignal(s.cli.Context)
	defer release()
	address, timeout, isRemote := s.remote(cfg)
	if !isRemote {
		return serveLocalMCP(stopped, cfg, coreTools)
	}
	// Unlike other commands it never sends the store's admin token: its caller is a model.
	client := rpcfront.NewClient(address, clientOptions(address, tokenFromEnv(), timeout))
	front := stdioFront(client, client, cfg, coreTools)
	// Runs go on at the server, so nothing is waited for.
	unregister := context.AfterFunc(stopped, func() { _ = front.Close(stopped) })
	defer unregister()
	return front.ServeStdio(stopped, os.Stdin, os.Stdout)
}

// serveLocalMCP runs the engine with its background work, as a server does. When
// stopped or the input ends, calls in flight get the config's shutdown_grace to finish.
func serveLocalMCP(stopped context.Context, cfg *config.Config, coreTools bool) error {
	grace, endGrace := context.WithCancel(context.Background())
	defer endGrace()
	t, err := openLocal(grace, cfg, server.Options{Background: true})
	if err != nil {
		return err
	}
	shutdownGrace, _ := duration.Parse(cfg.Server.ShutdownGrace) // Loading the config has checked it.
	drain := func() error {
		timer := time.AfterFunc(shutdownGrace, endGrace)
		defer timer.Stop()
		return t.close()
	}
	// Draining answers the calls that wait for a run. The second drain returns its error.
	unregister := context.AfterFunc(stopped, func() { _ = drain() })
	defer unregister()
	err = stdioFront(t, t.files, cfg, coreTools).ServeStdio(stopped, os.Stdin, os.Stdout)
	return errors.Join(err, drain())
}

// stdioFront treats its client as an author, under the user's name.
func stdioFront(api core.Invoker, files fileStore, cfg *config.Config, coreTools bool) *mcpfront.Front {
	caller := core.Principal{Name: userName(), Role: core.Author}
	return mcpfront.New(api, mcpfront.Options{
		CoreTools:       coreTools,
		Caller:          func(http.Header) core.Principal { return caller },
		MaxRequestBytes: cfg.Server.Limits.MaxRequestBytes,
		OpenFile:        files.OpenFile,
		Logger:          slog.New(slog.NewTextHandler(os.Stderr, nil)),
	})
}
