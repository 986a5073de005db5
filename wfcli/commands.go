package wfcli

import (
	"cmp"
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

// commonParams describe what the table leaves unsaid, to keep MCP's list of tools short.
var commonParams = map[string]string{
	"input":      "The input, as an object",
	"payload":    "The answer, in the shape of the interrupt's resume_schema, or of its outcome's schema. Default: the interrupt's defaults",
	"limit":      "How many to show",
	"cursor":     "Go on where the last page ended",
	"in":         "Search only the titles, by whole words",
	"until":      "Only runs that started before this time, or this long ago. A time without an offset is in UTC",
	"error_code": "Only runs that failed with this code",
	"confirm":    "Go ahead; without it, the command only says what it would do",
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

// describeParam returns a parameter's description in help.
func describeParam(op core.Operation, p core.Param) string {
	if p.Name == waitParam && waitsOnRun(op) {
		// The default differs from the operation's, since the command follows the run.
		return "Wait at most this long (default: until the run ends or is interrupted)"
	}
	return cmp.Or(p.Description, commonParams[p.Name])
}

func commandNames(group *cli.Command) []string {
	var names []string
	for _, command := range group.Subcommands {
		names = append(names, command.Name)
	}
	return names
}

func hyphenate(name string) string { return strings.ReplaceAll(name, "_", "-") }
