package wfcli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
)

// reorder rewrites a command line as COMMAND... --flag=value... -- ARGUMENT...,
// since the library takes a flag that follows an argument for another argument.
// A line that asks for help becomes COMMAND... --help. It refuses unknown commands and flags.
func reorder(app *cli.App, args []string) ([]string, error) {
	p := newLineParser(app, args)
	for len(p.rest) > 0 {
		if err := p.parseNext(); err != nil {
			return nil, err
		}
	}
	if p.wantsHelp || len(p.path) == 0 {
		return append(p.path, "--help"), nil
	}
	if isGroup(p.command) {
		return nil, p.usagef("'%s' needs a command: %s", p.command.HelpName, p.command.Usage)
	}
	return slices.Concat(p.path, p.flags, []string{"--"}, p.arguments), nil
}

// lineParser sorts the words of a command line into commands, flags and arguments. Completion uses it too.
type lineParser struct {
	// rest are the words that are still to be read.
	rest []string

	// command is the command or group that path leads to.
	command *cli.Command
	// knownFlags are those that may stand here: the global ones, and a command's own once it is named.
	knownFlags []cli.Flag

	path, flags, arguments []string
	wantsHelp              bool
	// flagsEnded says that "--" has been read.
	flagsEnded bool
}

func newLineParser(app *cli.App, args []string) *lineParser {
	top := topCommand(app)
	return &lineParser{rest: args, command: top, knownFlags: top.Flags}
}

func (p *lineParser) usagef(format string, args ...any) error {
	return usagef(p.command.HelpName, format, args...)
}

// findOption finds a flag, written with its hyphens, that may stand at this point.
func (p *lineParser) findOption(name string) (option, bool) {
	if p.flagsEnded {
		return option{}, false
	}
	for _, o := range optionsOf(p.knownFlags) {
		if o.name == name {
			return o, true
		}
	}
	return option{}, false
}

// shift removes the next word from rest, and returns it.
func (p *lineParser) shift() string {
	word := p.rest[0]
	p.rest = p.rest[1:]
	return word
}

// parseNext reads one word, or a flag and its value.
func (p *lineParser) parseNext() error {
	word := p.shift()
	switch {
	case p.flagsEnded:
		return p.addWord(word)
	case word == "--":
		p.flagsEnded = true
	case p.asksForHelp(word):
		p.wantsHelp = true
	case word == "--version" && len(p.path) == 0:
		return p.addWord("version")
	case looksLikeFlag(word):
		return p.addFlag(word)
	default:
		return p.addWord(word)
	}
	return nil
}

// asksForHelp takes "help" as a request only where a command's name would stand. Later it is an argument.
func (p *lineParser) asksForHelp(word string) bool {
	if word == "help" {
		return isGroup(p.command)
	}
	return word == "--help" || word == "-h"
}

// addWord takes the name of a command while in a group, and an argument after that.
func (p *lineParser) addWord(word string) error {
	if !isGroup(p.command) {
		p.arguments = append(p.arguments, word)
		return nil
	}
	child := p.command.Command(word)
	if child == nil {
		return p.usagef("'%s' has no command %q%s", p.command.HelpName, word, commandHint(p.command, word))
	}
	p.command = child
	p.path = append(p.path, word)
	if !isGroup(child) {
		p.knownFlags = child.Flags
	}
	return nil
}

// addFlag joins a flag and its value with "=", so that the value may look like a flag.
func (p *lineParser) addFlag(word string) error {
	name, _, hasValue := strings.Cut(word, "=")
	o, ok := p.findOption(name)
	if !ok {
		return p.unknownOption(name)
	}
	if o.value != "" && !hasValue {
		if len(p.rest) == 0 {
			return p.usagef("%s needs a value", name)
		}
		word += "=" + p.shift()
	}
	p.flags = append(p.flags, word)
	return nil
}

func (p *lineParser) unknownOption(name string) error {
	var names []string
	for _, o := range optionsOf(p.knownFlags) {
		names = append(names, o.name)
	}
	return p.usagef("'%s' has no option %q%s", p.command.HelpName, name, diag.Hint(name, names))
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
