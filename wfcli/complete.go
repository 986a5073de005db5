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
		Usage:       "Print the script that completes commands and options in a shell.",
		ArgsUsage:   "bash|zsh|fish",
		Description: "bash, zsh: add to ~/.bashrc or ~/.zshrc: eval \"$(wf completion bash)\", or zsh\nfish: add to config.fish: wf completion fish | source",
		Action: action(func(s *session) error {
			script, err := shells.ReadFile("shells/wf." + s.cli.Args().First())
			if err != nil || s.cli.NArg() > 1 {
				return s.usagef("'wf completion' needs one of bash, zsh, fish")
			}
			_, err = os.Stdout.WriteString(unixLines(string(script)))
			return err
		}),
	}
}

// complete returns a line "word<Tab>description" for each way to end the last word.
func complete(app *cli.App, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	before, last := words[:len(words)-1], words[len(words)-1]
	l := newLine(app, before)
	for len(l.rest) > 0 {
		if o, ok := l.option(l.rest[0]); ok && len(l.rest) == 1 && o.value != "" {
			return completeValue(o.value, "", last)
		}
		if l.take() != nil {
			return nil
		}
	}
	name, _, hasValue := strings.Cut(last, "=")
	var found []string
	switch o, known := l.option(name); {
	case known && hasValue:
		return completeValue(o.value, name+"=", last)
	case strings.HasPrefix(last, "-") && !l.flagsEnded:
		for _, o := range append(optionsOf(l.known), option{name: "--help", usage: "Show help"}) {
			found = append(found, o.name+"\t"+o.usage)
		}
	case l.command.Action == nil:
		for _, child := range l.command.Subcommands {
			found = append(found, child.Name+"\t"+child.Usage)
		}
	default:
		if arguments := strings.Fields(l.command.ArgsUsage); len(l.arguments) < len(arguments) {
			return completeValue(strings.Trim(arguments[len(l.arguments)], "[]"), "", last)
		}
	}
	return startingWith(last, found)
}

// completeValue goes by what help calls the value: FILE, say, or json|text.
func completeValue(value, prefix, typed string) []string {
	if slices.ContainsFunc([]string{"FILE", "DIR", "PATH"}, func(end string) bool { return strings.HasSuffix(value, end) }) {
		return []string{wantFiles}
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
