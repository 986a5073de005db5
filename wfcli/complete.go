package wfcli

import (
	"embed"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// The scripts ask the program at each Tab, so a saved one never goes stale.
//
//go:embed shells
var shells embed.FS

const (
	// completeWord starts a script's question. The words typed so far follow, the last perhaps empty.
	completeWord = "__complete"
	// wantFiles is the answer that leaves the word to the shell's own completion of paths.
	wantFiles = ":files"
)

func completionCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Print the script that completes commands and options in a shell.",
		ArgsUsage: "bash|zsh|fish",
		Description: "bash, zsh: add to ~/.bashrc or ~/.zshrc: eval \"$(wf completion bash)\", or zsh\n" +
			"fish: add to config.fish: wf completion fish | source",
		Action: action((*session).printCompletionScript),
	}
}

func (s *session) printCompletionScript() error {
	script, err := shells.ReadFile("shells/wf." + s.cli.Args().First())
	if err != nil || s.cli.NArg() > 1 {
		return s.usagef("'wf completion' needs one of bash, zsh, fish")
	}
	_, err = os.Stdout.WriteString(unixLines(string(script)))
	return err
}

// complete returns a line "word<Tab>description" for each way to end the last word.
func complete(app *cli.App, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	last := words[len(words)-1]
	p := newLineParser(app, words[:len(words)-1])
	for len(p.rest) > 0 {
		o, isOption := p.findOption(p.rest[0])
		lastIsItsValue := isOption && o.value != "" && len(p.rest) == 1
		if lastIsItsValue {
			return completeValue(o.value, "", last)
		}
		if err := p.parseNext(); err != nil {
			return nil
		}
	}
	name, _, hasValue := strings.Cut(last, "=")
	o, isOption := p.findOption(name)
	switch {
	case isOption && hasValue:
		return completeValue(o.value, name+"=", last)
	case strings.HasPrefix(last, "-") && !p.flagsEnded:
		return completeOption(p.knownFlags, last)
	case isGroup(p.command):
		return completeCommand(p.command, last)
	}
	return completeArgument(p.command, len(p.arguments), last)
}

func completeOption(flags []cli.Flag, typed string) []string {
	var choices []string
	for _, o := range optionsOf(flags) {
		choices = append(choices, o.name+"\t"+o.usage)
	}
	choices = append(choices, "--help\tShow help")
	return startingWith(typed, choices)
}

func completeCommand(group *cli.Command, typed string) []string {
	var choices []string
	for _, child := range group.Subcommands {
		choices = append(choices, child.Name+"\t"+child.Usage)
	}
	return startingWith(typed, choices)
}

func completeArgument(command *cli.Command, index int, typed string) []string {
	names := strings.Fields(command.ArgsUsage)
	if index >= len(names) {
		return nil
	}
	return completeValue(strings.Trim(names[index], "[]"), "", typed)
}

// completeValue goes by what help calls the value: FILE, say, or json|text.
// prefix is what stands before the value in the same word, such as "--format=".
func completeValue(value, prefix, typed string) []string {
	for _, suffix := range []string{"FILE", "DIR", "PATH"} {
		if strings.HasSuffix(value, suffix) {
			return []string{wantFiles}
		}
	}
	if !strings.Contains(value, "|") {
		return nil
	}
	var choices []string
	for choice := range strings.SplitSeq(value, "|") {
		choices = append(choices, prefix+choice)
	}
	return startingWith(typed, choices)
}

func startingWith(prefix string, lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.HasPrefix(line, prefix) })
}
