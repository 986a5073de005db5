package wfcli

import "github.com/urfave/cli/v2"

func mountAuthCommands(*cli.Command) {}
