package wfcli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/wfcli/internal/view"
)

const (
	topFooter = "Start with 'wf init'. 'wf COMMAND --help' has a command's options.\n" +
		"Exit status: 0 done, 1 an error or a negative verdict, 2 wrong usage, 3 server not reached."
	commandFooter = "Also --config, --local, --url, --timeout and --format: see 'wf --help'."
)

// option is a flag as help, completion and the manual show it.
type option struct {
	// name starts with its hyphens.
	name  string
	usage string
	// value is what help calls the flag's value. It is "" for a switch.
	value string
	// global says that every command has the flag.
	global bool
}

func (o option) String() string { return strings.TrimSpace(o.name + " " + o.value) }

func optionsOf(flags []cli.Flag) []option {
	var options []option
	for _, flag := range flags {
		options = append(options, optionOf(flag))
	}
	return options
}

func optionOf(flag cli.Flag) option {
	name := flag.Names()[0]
	o := option{name: "--" + name}
	if visible, ok := flag.(cli.VisibleFlag); ok {
		o.global = !visible.IsVisible()
	}
	if described, ok := flag.(cli.DocGenerationFlag); ok {
		o.usage = described.GetUsage()
		if described.TakesValue() {
			o.value = strings.ToUpper(name)
		}
	}
	if named, ok := flag.(interface{ valueName() string }); ok {
		o.value = named.valueName()
	}
	return o
}

// ownOptions leaves out those that every command has.
func ownOptions(command *cli.Command) []option {
	return slices.DeleteFunc(optionsOf(command.Flags), func(o option) bool { return o.global })
}

// argumentsOf reads a command's Description, which has a line "NAME: meaning" for each.
func argumentsOf(command *cli.Command) []view.Term {
	var terms []view.Term
	for line := range strings.Lines(command.Description) {
		line = strings.TrimSpace(line)
		term := view.Term{Meaning: line}
		if name, meaning, ok := strings.Cut(line, ": "); ok {
			term = view.Term{Name: name, Meaning: meaning}
		}
		terms = append(terms, term)
	}
	return terms
}

// helpPage returns the help of the command or group at path. The library's own
// help neither fits a terminal's width nor names a flag's value.
func helpPage(app *cli.App, path []string) view.Help {
	command := topCommand(app)
	for _, word := range path {
		command = command.Command(word)
	}
	page := view.Help{Usage: command.UsageText, Footer: commandFooter, Arguments: argumentsOf(command)}
	isTop := len(path) == 0
	if isTop {
		page.Footer = topFooter
	}
	// A group's Usage only lists its commands, which follow anyway.
	if isTop || !isGroup(command) {
		page.Summary = command.Usage
	}
	for _, child := range command.Subcommands {
		page.Commands = append(page.Commands, view.Term{Name: child.Name, Meaning: child.Usage})
	}
	for _, o := range ownOptions(command) {
		page.Options = append(page.Options, view.Term{Name: o.String(), Meaning: o.usage})
	}
	return page
}

// topCommand returns the app as a group, so that it can be walked like any other.
func topCommand(app *cli.App) *cli.Command {
	return &cli.Command{
		HelpName:    app.HelpName,
		Usage:       app.Usage,
		UsageText:   app.UsageText,
		Subcommands: app.Commands,
		Flags:       globalFlags(false),
	}
}

// isGroup reports whether a command only holds others, as "wf run" does.
func isGroup(command *cli.Command) bool { return command.Action == nil }
