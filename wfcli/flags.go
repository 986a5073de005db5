package wfcli

import (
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
)

const fileSuffix = "-file"

func formOf(p core.Param) form {
	switch {
	case p.Name == "bindings":
		return asBindings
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
func listsIDs(p core.Param) bool { return p.Name == "from_calls" }

func flagName(p core.Param) string {
	switch p.Name {
	case "confirm":
		return "yes"
	case "bindings":
		return "binding"
	}
	return hyphens(p.Name)
}

func argumentName(p core.Param) string {
	if formOf(p) == asJSON {
		return strings.ToUpper(p.Name) + "_FILE"
	}
	return strings.ToUpper(p.Name)
}

func paramFlags(p core.Param) []cli.Flag {
	name, usage := flagName(p), p.Description
	if p.Required {
		usage = strings.TrimSpace(usage + " (required)")
	}
	switch formOf(p) {
	case asBindings:
		usage = "Use the source CONCRETE where the workflow names LOGICAL; repeat for each"
		return []cli.Flag{listFlag{&cli.StringSliceFlag{Name: name, Usage: usage}, "LOGICAL=CONCRETE"}}
	case asSwitch:
		return []cli.Flag{&cli.BoolFlag{Name: name, Usage: usage}}
	case asNumber:
		// cli.IntFlag would read 010 as eight.
		return []cli.Flag{newValueFlag(name, "N", usage, false)}
	case asJSON:
		inline := newValueFlag(name, "JSON", usage, false)
		if listsIDs(p) {
			inline = listFlag{&cli.StringSliceFlag{Name: name, Usage: usage}, "ID,ID…"}
		}
		return []cli.Flag{inline, newValueFlag(name+fileSuffix, "FILE", "--"+name+" from a JSON or YAML file; - is standard input", false)}
	default:
		// The last word says enough: --idempotency-key KEY. A path is a JSON Pointer, and names no file.
		value := strings.ToUpper(p.Name[strings.LastIndexByte(p.Name, '_')+1:])
		return []cli.Flag{newValueFlag(name, strings.Replace(value, "PATH", "POINTER", 1), usage, false)}
	}
}

// globalFlags belong to every command, though only the top page of help lists them.
func globalFlags(hidden bool) []cli.Flag {
	return []cli.Flag{
		newValueFlag("config", "FILE", "The config (default: $WF_CONFIG, else ./wf.config.json, else built in)", hidden),
		&cli.BoolFlag{Name: "local", Usage: "Work in this process, whatever the config's target", Hidden: hidden},
		newValueFlag("url", "URL", "Call this server, whatever the config's target", hidden),
		newValueFlag("timeout", "SECONDS", "How long a server may take to answer, beyond waiting for a run", hidden),
		newValueFlag("format", "json|text", "The output (default: text on a terminal, else json)", hidden),
	}
}

// valueFlag and listFlag name their value in help.
type valueFlag struct {
	*cli.StringFlag
	value string
}

type listFlag struct {
	*cli.StringSliceFlag
	value string
}

func newValueFlag(name, value, usage string, hidden bool) cli.Flag {
	return valueFlag{&cli.StringFlag{Name: name, Usage: usage, Hidden: hidden}, value}
}

func (f valueFlag) valueName() string { return f.value }
func (f listFlag) valueName() string  { return f.value }
