package wfcli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
)

const helpFooter = `
Every command takes --config, --local, --url, --timeout and --format: see 'wf --help'.
`

func newApp(operations []core.Operation) *cli.App {
	root := &cli.Command{HelpName: "wf"}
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
		Usage:                     "write, deploy and run workflows",
		UsageText:                 "wf COMMAND [ARGUMENTS] [OPTIONS]",
		Description:               "Exit status: 0 done, 1 an error or a negative verdict, 2 wrong usage, 3 server not reached.",
		Commands:                  root.Subcommands,
		Flags:                     globalFlags(false),
		DisableSliceFlagSeparator: true,
		HideHelpCommand:           true,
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
		child.Name, child.HelpName, child.HideHelpCommand = word, parent.HelpName+" "+word, true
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
	child.CustomHelpTemplate = cli.CommandHelpTemplate + helpFooter
	child.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return usagef(child.HelpName, "%v", err) }
}

func operationCommand(op core.Operation) *cli.Command {
	command := &cli.Command{
		Usage:  op.Description,
		Action: action(func(s *session) error { return s.operate(op) }),
	}
	var arguments, descriptions []string
	for _, p := range op.Params {
		if p.Name == waitParam && waitsOnRun(op) {
			p.Description = "wait at most this long (default: until the run ends or is interrupted)"
		}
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
