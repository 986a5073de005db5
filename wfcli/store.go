package wfcli

import "github.com/urfave/cli/v2"

func mountStoreCommands(*cli.Command) {}
