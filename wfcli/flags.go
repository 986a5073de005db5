package wfcli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
)

// form is how a parameter is written on the command line.
type form int

const (
	asText     form = iota // --x TEXT
	asNumber               // --x N
	asSwitch               // --x
	asJSON                 // --x JSON or --x-file FILE; as an argument, a file
	asBindings             // --binding LOGICAL=CONCRETE, repeated
	asSecret               // --x -, and the text on standard input
)

const fileSuffix = "-file"

func formOf(p core.Param) form {
	switch {
	case p.Name == "bindings":
		return asBindings
	case p.Name == "secret":
		return asSecret
	case p.Type == "string":
		return asText
	case p.Type == "integer", p.Type == "number":
		return asNumber
	case p.Type == "boolean":
		return asSwitch
	}
	return asJSON
}

// listsIDs reports whether a list may be written as bare ids too, repeated or with commas.
func listsIDs(p core.Param) bool {
	return slices.Contains([]string{"from_calls", "clear", "methods", "ids", "names"}, p.Name)
}

// flagName returns the name of a parameter's flag, without the hyphens before it.
func flagName(p core.Param) string {
	switch p.Name {
	case "confirm":
		return "yes"
	case "bindings":
		return "binding"
	}
	return hyphenate(p.Name)
}

// argumentName returns what help calls a positional parameter, such as ID or WORKFLOW_FILE.
func argumentName(p core.Param) string {
	if formOf(p) == asJSON {
		return strings.ToUpper(p.Name) + "_FILE"
	}
	return strings.ToUpper(p.Name)
}

// paramFlags returns a parameter's flag. A JSON parameter has a second one, for a file.
func paramFlags(p core.Param) []cli.Flag {
	name := flagName(p)
	usage := p.Description
	if p.Required {
		usage = strings.TrimSpace(usage + " (required)")
	}
	switch formOf(p) {
	case asBindings:
		usage = "Use the source CONCRETE where the workflow names LOGICAL; repeat for each"
		return []cli.Flag{newListFlag(name, "LOGICAL=CONCRETE", usage)}
	case asSecret:
		return []cli.Flag{newValueFlag(name, "-", "Read the secret that the sender issued from standard input")}
	case asSwitch:
		return []cli.Flag{&cli.BoolFlag{Name: name, Usage: usage}}
	case asNumber:
		// cli.IntFlag would read 010 as eight.
		return []cli.Flag{newValueFlag(name, "N", usage)}
	case asJSON:
		fromFile := newValueFlag(name+fileSuffix, "FILE", "--"+name+" from a JSON or YAML file; - is standard input")
		if listsIDs(p) {
			return []cli.Flag{newListFlag(name, listValueName(p), usage), fromFile}
		}
		return []cli.Flag{newValueFlag(name, "JSON", usage), fromFile}
	default:
		return []cli.Flag{newValueFlag(name, textValueName(p), usage)}
	}
}

func listValueName(p core.Param) string {
	if p.Name == "methods" {
		return "GET,POST…"
	}
	return "ID,ID…"
}

// textValueName returns the last word of the parameter's name, which says enough: --idempotency-key KEY.
func textValueName(p core.Param) string {
	lastWord := p.Name[strings.LastIndexByte(p.Name, '_')+1:]
	// Such a path is a JSON Pointer. Completion would offer files for a PATH.
	return strings.Replace(strings.ToUpper(lastWord), "PATH", "POINTER", 1)
}

// globalFlags belong to every command, though only the top page of help lists them.
func globalFlags(hidden bool) []cli.Flag {
	global := func(name, value, usage string) cli.Flag {
		flag := newValueFlag(name, value, usage)
		flag.Hidden = hidden
		return flag
	}
	return []cli.Flag{
		global("config", "FILE", "The config (default: $WF_CONFIG, else ./wf.config.json, else built in)"),
		&cli.BoolFlag{Name: "local", Usage: "Work in this process, whatever the config's target", Hidden: hidden},
		global("url", "URL", "Call this server, whatever the config's target"),
		global("timeout", "SECONDS", "How long a server may take to answer, beyond waiting for a run"),
		global("format", "json|text", "The output (default: text on a terminal, else json)"),
	}
}

// valueFlag is a flag that names its value in help, as in --config FILE.
type valueFlag struct {
	*cli.StringFlag
	value string
}

// listFlag is a valueFlag that may be repeated.
type listFlag struct {
	*cli.StringSliceFlag
	value string
}

func newValueFlag(name, value, usage string) valueFlag {
	return valueFlag{StringFlag: &cli.StringFlag{Name: name, Usage: usage}, value: value}
}

func newListFlag(name, value, usage string) listFlag {
	return listFlag{StringSliceFlag: &cli.StringSliceFlag{Name: name, Usage: usage}, value: value}
}

func (f valueFlag) valueName() string { return f.value }
func (f listFlag) valueName() string  { return f.value }
