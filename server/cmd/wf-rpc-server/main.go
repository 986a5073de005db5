// Command wf-rpc-server hosts wf's operations over JSON-RPC and MCP. It is the
// same as wf serve.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/memlimit"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

const exitUsage = 2

func main() {
	memlimit.TellCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	app := &cli.App{
		Name:      "wf-rpc-server",
		Usage:     "host wf's operations over JSON-RPC and MCP",
		UsageText: "wf-rpc-server [--config FILE]",
		Version:   core.Version(),
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name:  "config",
				Usage: "the config `FILE` (default: $WF_CONFIG, else ./wf.config.json, else built in)",
			},
		},
		HideHelpCommand: true,
		OnUsageError:    func(_ *cli.Context, err error, _ bool) error { return usageError(err.Error()) },
		Action:          serve,
	}
	// RunContext itself exits on a usage error.
	if err := app.RunContext(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "wf-rpc-server:", err)
		os.Exit(1)
	}
}

func serve(c *cli.Context) error {
	if c.Args().Present() {
		return usageError(fmt.Sprintf("unexpected argument %q", c.Args().First()))
	}
	cfg, err := config.Load(c.String("config"))
	if err != nil {
		return err
	}
	return server.Run(c.Context, cfg, os.Stderr)
}

func usageError(cause string) error {
	return cli.Exit("wf-rpc-server: "+cause+"\nusage: wf-rpc-server [--config FILE]", exitUsage)
}
