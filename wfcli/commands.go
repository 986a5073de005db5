package wfcli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
)

func newApp(operations []core.Operation) *cli.App {
	root := &cli.Command{HelpName: "wf"}
	mount(root, "init", initCommand())
	for _, op := range operations {
		mount(root, op.Name, operationCommand(op))
	}
	mountOwnCommands(root)
	for _, command := range root.Subcommands {
		command.HelpName = command.Name // Setup puts the app's name before it.
	}
	app := &cli.App{
		Name:                      "wf",
		HelpName:                  "wf",
		Usage:                     "Write, deploy and run workflows.",
		UsageText:                 "wf COMMAND [ARGUMENTS] [OPTIONS]",
		Commands:                  root.Subcommands,
		Flags:                     globalFlags(false),
		DisableSliceFlagSeparator: true,
		HideHelp:                  true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	app.Setup()
	return app
}

// mount puts a command at a dotted name, making the groups above it.
func mount(parent *cli.Command, name string, command *cli.Command) {
	word, rest, nested := strings.Cut(hyphens(name), ".")
	child := command
	if nested {
		if child = parent.Command(word); child == nil {
			child = &cli.Command{}
		}
	}
	if !slices.Contains(parent.Subcommands, child) {
		child.Name, child.HelpName, child.HideHelp = word, parent.HelpName+" "+word, true
		parent.Subcommands = append(parent.Subcommands, child)
	}
	if nested {
		mount(child, rest, command)
		child.Usage = strings.Join(commandNames(child), ", ")
		child.UsageText = child.HelpName + " COMMAND [ARGUMENTS] [OPTIONS]"
		return
	}
	child.UsageText = strings.Join(strings.Fields(child.HelpName+" "+child.ArgsUsage+" [OPTIONS]"), " ")
	child.Flags = append(child.Flags, globalFlags(true)...)
	child.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usagef(child.HelpName, "%v", err) }
}

// commonParams describe what the table leaves unsaid, to keep MCP's list of tools short.
var commonParams = map[string]string{
	"input":   "The input, as an object",
	"payload": "The answer, in the shape of the interrupt's resume_schema",
	"limit":   "How many to show",
	"cursor":  "Go on where the last page ended",
	"confirm": "Go ahead; without it, the command only says what it would do",
}

func operationCommand(op core.Operation) *cli.Command {
	command := &cli.Command{
		Usage:  op.Description,
		Action: action(func(s *session) error { return s.operate(op) }),
	}
	var arguments, descriptions []string
	for _, p := range op.Params {
		if p.Name == waitParam && waitsOnRun(op) {
			p.Description = "Wait at most this long (default: until the run ends or is interrupted)"
		}
		p.Description = cmp.Or(p.Description, commonParams[p.Name])
		if !p.Positional {
			command.Flags = append(command.Flags, paramFlags(p)...)
			continue
		}
		name := argumentName(p)
		if p.Description != "" {
			descriptions = append(descriptions, name+": "+p.Description)
		}
		if !p.Required {
			name = "[" + name + "]"
		}
		arguments = append(arguments, name)
	}
	if op.Name == graphOperation {
		command.Usage += " Prints Mermaid, unless --format json is given."
	}
	command.ArgsUsage = strings.Join(arguments, " ")
	command.Description = strings.Join(descriptions, "\n")
	return command
}

func commandNames(group *cli.Command) []string {
	var names []string
	for _, command := range group.Subcommands {
		names = append(names, command.Name)
	}
	return names
}

func hyphens(name string) string { return strings.ReplaceAll(name, "_", "-") }
