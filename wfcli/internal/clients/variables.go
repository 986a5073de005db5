package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Both kinds of reference have the name as their second group.
var (
	// openCodeReference matches {env:NAME} and {file:PATH}.
	openCodeReference = lazyRegexp(`\{(env|file):([^}]+)\}`)
	// dollarReference matches the ${NAME} and ${env:NAME} of the other clients.
	dollarReference = lazyRegexp(`\$\{(env:)?([A-Za-z_]\w*)\}`)

	variableName = lazyRegexp(`^[A-Za-z_]\w*$`)
)

// translate rewrites a client's text as a source's setting, and reports whether that has a variable.
// A reference to a file is replaced by the file's content.
func (e *entry) translate(text string) (setting string, hasVariable bool, err error) {
	reference := dollarReference()
	if e.openCode {
		reference = openCodeReference()
	}
	end := 0
	for _, at := range reference.FindAllStringSubmatchIndex(text, -1) {
		whole := text[at[0]:at[1]]
		name := text[at[4]:at[5]]
		setting += escapeVariables(text[end:at[0]])
		end = at[1]
		switch {
		case strings.HasPrefix(whole, "{file:"):
			content, err := e.readFile(name)
			if err != nil {
				return "", false, err
			}
			setting += escapeVariables(content)
		case !variableName().MatchString(name):
			return "", false, fmt.Errorf("%q can't be the name of a variable in wf", name)
		case whole == "${"+name+"}" && e.definesVariable(name, text):
			setting += escapeVariables(whole)
		default:
			setting += "${" + name + "}"
			hasVariable = true
		}
	}
	return setting + escapeVariables(text[end:]), hasVariable, nil
}

// definesVariable reports whether the entry's own "env" defines a variable, other than by this very text.
// Claude Desktop expands none, and programs such as mcp-remote do so from their own environment.
func (e *entry) definesVariable(name, text string) bool {
	env := e.given.Object("env")
	return env.Get(name) != nil && env.Text(name) != text
}

// escapeVariables returns a setting that wf expands to exactly this text.
func escapeVariables(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func unescapeVariables(setting string) string { return strings.ReplaceAll(setting, "$${", "${") }

// readFile reads a file as OpenCode does for {file:PATH}.
func (e *entry) readFile(name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir()
		name = filepath.Join(home, rest)
	} else if !filepath.IsAbs(name) {
		name = filepath.Join(e.dir, name)
	}
	content, err := os.ReadFile(name)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(string(content)), nil
}
