// Command wf writes, deploys and runs workflows. See docs/cli.md.
package main

import (
	"os"

	"github.com/wf/wf/wfcli"
)

func main() { os.Exit(wfcli.Main(os.Args[1:])) }
