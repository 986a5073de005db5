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
	name, usage string
	// value is "" for a switch.
	value  string
	global bool
}

func (o option) String() string { return strings.TrimSpace(o.name + " " + o.value) }

func optionsOf(flags []cli.Flag) []option {
	var options []option
	for _, flag := range flags {
		o := option{name: "--" + flag.Names()[0]}
		if visible, ok := flag.(cli.VisibleFlag); ok {
			o.global = !visible.IsVisible()
		}
		if described, ok := flag.(cli.DocGenerationFlag); ok {
			if o.usage = described.GetUsage(); described.TakesValue() {
				o.value = strings.ToUpper(flag.Names()[0])
			}
		}
		if named, ok := flag.(interface{ valueName() string }); ok {
			o.value = named.valueName()
		}
		options = append(options, o)
	}
	return options
}

// ownOptions leaves out those that every command has.
func ownOptions(command *cli.Command) []option {
	return slices.DeleteFunc(optionsOf(command.Flags), func(o option) bool { return o.global })
}

// argumentsOf reads a command's Description, which has a line "NAME: meaning" for each.
func argumentsOf(command *cli.Command) (terms []view.Term) {
	for line := range strings.Lines(command.Description) {
		name, meaning, ok := strings.Cut(strings.TrimSpace(line), ": ")
		if !ok {
			name, meaning = "", name
		}
		terms = append(terms, view.Term{Name: name, Meaning: meaning})
	}
	return terms
}

// helpPage is not the library's, which neither fits a terminal's width nor names a flag's value.
func helpPage(app *cli.App, path []string) view.Help {
	command, footer := topCommand(app), topFooter
	for _, word := range path {
		command, footer = command.Command(word), commandFooter
	}
	page := view.Help{Usage: command.UsageText, Footer: footer, Arguments: argumentsOf(command)}
	if command.Action != nil || len(path) == 0 {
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

func topCommand(app *cli.App) *cli.Command {
	return &cli.Command{HelpName: app.HelpName, Usage: app.Usage, UsageText: app.UsageText, Subcommands: app.Commands, Flags: globalFlags(false)}
}
