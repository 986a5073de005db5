package wfcli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
)

// newApp builds the tree of commands. Help and exit statuses are ours, so the library's are turned off.
func newApp(operations []core.Operation) *cli.App {
	root := &cli.Command{HelpName: "wf"}
	mount(root, "init", initCommand())
	mount(root, "test", testCommand())
	for _, op := range operations {
		mount(root, op.Name, operationCommand(op))
	}
	mountBuiltinCommands(root)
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
	word, rest, isNested := strings.Cut(hyphenate(name), ".")
	if !isNested {
		addChild(parent, word, command)
		command.UsageText = strings.TrimSpace(command.HelpName+" "+command.ArgsUsage) + " [OPTIONS]"
		command.Flags = append(command.Flags, globalFlags(true)...)
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
			return usagef(command.HelpName, "%v", err)
		}
		return
	}
	group := parent.Command(word)
	if group == nil {
		group = &cli.Command{}
		addChild(parent, word, group)
	}
	mount(group, rest, command)
	group.Usage = strings.Join(commandNames(group), ", ")
	group.UsageText = group.HelpName + " COMMAND [ARGUMENTS] [OPTIONS]"
}

func addChild(parent *cli.Command, name string, child *cli.Command) {
	child.Name = name
	child.HelpName = parent.HelpName + " " + name
	child.HideHelp = true
	parent.Subcommands = append(parent.Subcommands, child)
}

// operationCommand makes arguments of an operation's positional parameters, and flags of the others.
func operationCommand(op core.Operation) *cli.Command {
	if op.Name == exportRunOperation {
		return exportRunCommand()
	}
	command := &cli.Command{
		Usage:  op.Description,
		Action: action(func(s *session) error { return s.operate(op) }),
	}
	var arguments, descriptions []string
	for _, p := range op.Params {
		p.Description = describeParam(op, p)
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
	if param := attachesTo[op.Name]; param != "" {
		command.Flags = append(command.Flags, attachFlag(param))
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

func hyphenate(name string) string { return strings.ReplaceAll(name, "_", "-") }
