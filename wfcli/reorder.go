package wfcli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
)

// reorder rewrites a command line as COMMAND... --flag=value... -- ARGUMENT...,
// since the library takes a flag that follows an argument for another argument.
// It refuses unknown commands and flags.
func reorder(app *cli.App, args []string) ([]string, error) {
	l := newLine(app, args)
	for len(l.rest) > 0 {
		if err := l.take(); err != nil {
			return nil, err
		}
	}
	switch {
	case l.help, len(l.path) == 0:
		return append(l.path, "--help"), nil
	case l.command.Action == nil:
		return nil, usagef(l.command.HelpName, "'%s' needs a command: %s", l.command.HelpName, l.command.Usage)
	}
	return slices.Concat(l.path, l.flags, []string{"--"}, l.arguments), nil
}

// line is a command line, part sorted and part still to read.
type line struct {
	command                *cli.Command
	known                  []cli.Flag
	path, flags, arguments []string
	help, flagsEnded       bool
	rest                   []string
}

func newLine(app *cli.App, args []string) *line {
	top := topCommand(app)
	return &line{command: top, known: top.Flags, rest: args}
}

// option finds a flag, written with its hyphens, that may stand at this point.
func (l *line) option(name string) (option, bool) {
	options := optionsOf(l.known)
	if i := slices.IndexFunc(options, func(o option) bool { return o.name == name }); i >= 0 && !l.flagsEnded {
		return options[i], true
	}
	return option{}, false
}

func (l *line) next() string {
	arg := l.rest[0]
	l.rest = l.rest[1:]
	return arg
}

func (l *line) take() error {
	switch arg := l.next(); {
	case l.flagsEnded, arg == "-":
		return l.word(arg)
	case arg == "--":
		l.flagsEnded = true
	case arg == "--help", arg == "-h", arg == "help" && l.command.Action == nil:
		l.help = true
	case arg == "--version" && len(l.path) == 0:
		return l.word("version")
	case strings.HasPrefix(arg, "-"):
		return l.flag(arg)
	default:
		return l.word(arg)
	}
	return nil
}

func (l *line) word(word string) error {
	if l.command.Action != nil {
		l.arguments = append(l.arguments, word)
		return nil
	}
	child := l.command.Command(word)
	if child == nil {
		return usagef(l.command.HelpName, "'%s' has no command %q%s", l.command.HelpName, word, commandHint(l.command, word))
	}
	l.command, l.path = child, append(l.path, word)
	if child.Action != nil {
		l.known = child.Flags
	}
	return nil
}

func (l *line) flag(arg string) error {
	name, value, hasValue := strings.Cut(arg, "=")
	o, ok := l.option(name)
	if !ok {
		var names []string
		for _, o := range optionsOf(l.known) {
			names = append(names, o.name)
		}
		return usagef(l.command.HelpName, "'%s' has no option %q%s", l.command.HelpName, name, diag.Hint(name, names))
	}
	if o.value != "" && !hasValue {
		if len(l.rest) == 0 {
			return usagef(l.command.HelpName, "%s needs a value", name)
		}
		value, hasValue = l.next(), true
	}
	if hasValue {
		name += "=" + value
	}
	l.flags = append(l.flags, name)
	return nil
}

// commandHint looks one level down too, for "start" or "run.start".
func commandHint(group *cli.Command, word string) string {
	names := commandNames(group)
	deeper := slices.Clone(names)
	for _, child := range group.Subcommands {
		for _, name := range commandNames(child) {
			deeper = append(deeper, child.Name+" "+name)
		}
	}
	if len(diag.Nearest(word, deeper)) > 0 {
		return diag.Hint(word, deeper)
	}
	return diag.Hint(word, names)
}
