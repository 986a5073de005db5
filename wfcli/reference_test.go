package wfcli

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core"
)

var updateReference = flag.Bool("update", false, "write the reference in docs/cli.md")

var markdownText = strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`, "$", `\$`)

func reference(commands []*cli.Command, prefix string) string {
	var b strings.Builder
	for _, command := range commands {
		name := prefix + " " + command.Name
		if command.Action == nil {
			b.WriteString(reference(command.Subcommands, name))
			continue
		}
		b.WriteString("\n### " + name + "\n\n")
		if command.ArgsUsage != "" {
			b.WriteString("`" + name + " " + command.ArgsUsage + "`: ")
		}
		b.WriteString(markdownText.Replace(command.Usage) + "\n")
		var list string
		item := func(name, meaning string) {
			if name != "" {
				name = "`" + name + "`"
			}
			list += "- " + strings.Trim(name+": "+markdownText.Replace(meaning), ": ") + "\n"
		}
		for _, argument := range argumentsOf(command) {
			item(argument.Name, argument.Meaning)
		}
		for _, o := range ownOptions(command) {
			item(o.String(), o.usage)
		}
		if list != "" {
			b.WriteString("\n" + list)
		}
	}
	return b.String()
}

func TestReferenceListsEveryCommand(t *testing.T) {
	const path = "../docs/cli.md"
	data, err := os.ReadFile(path)
	must(t, err)
	page := unixLines(string(data))
	written, _, found := strings.Cut(page, "-update -->\n")
	want := written + "-update -->\n" + reference(newApp(core.Operations()).Commands, "wf")
	if *updateReference && found {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	} else if page != want {
		t.Error("docs/cli.md is out of date: go test ./wfcli -run Reference -update")
	}
	for _, o := range optionsOf(globalFlags(false)) {
		if !strings.Contains(written, "| `"+strings.ReplaceAll(o.String(), "|", `\|`)+"` |") {
			t.Errorf("docs/cli.md has no row for %s", o)
		}
	}
}

func TestTheManualsCommandsExist(t *testing.T) {
	app := newApp(core.Operations())
	paths := []string{"starter/nodes.py", "starter/wf.config.json"}
	for _, pattern := range []string{"../*.md", "../docs/*.md", "../examples/*.md", "../examples/*/README.md"} {
		pages, err := filepath.Glob(pattern)
		must(t, err)
		paths = append(paths, pages...)
	}
	// In a shell block, a command starts a line or follows |, && or $(. Elsewhere it stands in backquotes.
	block, inBlock, inline := regexp.MustCompile("(?s)```sh\r?\n.*?```"), regexp.MustCompile(`(?m)(?:^ *|\| |&& |\$\()wf ([^\n#|<>&]+)`), regexp.MustCompile("`wf ([a-z-][^`]*)`")
	quoted := regexp.MustCompile(`'[^']*'|"[^"]*"`)
	checked := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		commands := inline.FindAllSubmatch(text, -1)
		for _, lines := range block.FindAll(text, -1) {
			commands = append(commands, inBlock.FindAllSubmatch(lines, -1)...)
		}
		for _, command := range commands {
			checked++
			// Prose may name a group, or an option without its value.
			_, err := reorder(app, strings.Fields(quoted.ReplaceAllString(string(command[1]), "x")))
			if err != nil && !strings.Contains(err.Error(), " needs a ") {
				t.Errorf("%s: wf %s: %v", path, command[1], err)
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d commands were found", checked)
	}
}
