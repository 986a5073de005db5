package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/internal/smallfile"
)

var (
	// openCodeReference matches {env:NAME} and {file:PATH}.
	openCodeReference = lazy.Regexp(`\{(?:env|file):[^}]+\}`)
	// dollarReference matches the ${…} of the other clients. It may hold another, as in ${DIR:-${HOME}/data}.
	dollarReference = lazy.Regexp(`\$\{(?:\$\{[^{}]*\}|[^{}])+\}`)
	// bareReference matches a value that ends in $NAME, which some clients expand and others don't.
	bareReference = lazy.Regexp(`(^|[\s=])\$[A-Z_][A-Z0-9_]+$`)

	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
	notInName    = lazy.Regexp(`\W+`)
)

// translate rewrites a client's text as a source's setting.
func (e *entry) translate(text string) (string, error) {
	reference := dollarReference()
	resolve := e.resolveDollar
	if e.openCode {
		reference = openCodeReference()
		resolve = e.resolveOpenCode
	} else if bareReference().MatchString(text) {
		e.note("a $NAME without braces is passed on as it is; if it is a variable, write ${NAME}")
	}
	var setting strings.Builder
	end := 0
	for _, at := range reference.FindAllStringIndex(text, -1) {
		resolved, err := resolve(text[at[0]:at[1]])
		if err != nil {
			return "", err
		}
		setting.WriteString(escapeVariables(text[end:at[0]]))
		setting.WriteString(resolved)
		end = at[1]
	}
	setting.WriteString(escapeVariables(text[end:]))
	return setting.String(), nil
}

// resolveOpenCode returns the setting for {env:NAME}, or the content for {file:PATH}.
func (e *entry) resolveOpenCode(reference string) (string, error) {
	kind, name, _ := strings.Cut(reference[len("{"):len(reference)-len("}")], ":")
	if kind == "env" {
		return variable(name)
	}
	content, err := smallfile.Read(absolute(name, e.dir))
	if err != nil {
		return "", err
	}
	return escapeVariables(strings.TrimSpace(string(content))), nil
}

// resolveDollar returns the setting for one ${…}.
func (e *entry) resolveDollar(reference string) (string, error) {
	inner := reference[len("${") : len(reference)-len("}")]
	if text, ok := e.editorVariable(inner); ok {
		return escapeVariables(text), nil
	}
	if id, ok := strings.CutPrefix(inner, "input:"); ok {
		name := "INPUT_" + strings.ToUpper(notInName().ReplaceAllString(id, "_"))
		e.note("wf can't ask for the input %.80q, and reads the variable %s instead: set it for the server", id, name)
		return variable(name)
	}
	inner, isMarked := strings.CutPrefix(inner, "env:")
	name, fallback, hasFallback := strings.Cut(inner, ":-")
	switch {
	case !isMarked && !variableName().MatchString(name):
		// Only its first word is shown, since the rest may be a secret.
		e.note("wf doesn't know the reference ${%s…}, which is passed on as it is", notInName().Split(name, 2)[0])
		return escapeVariables(reference), nil
	case !isMarked && e.definesVariable(name):
		return escapeVariables(reference), nil
	case !hasFallback:
		return variable(name)
	case os.Getenv(name) != "":
		e.note("%s is set here, so its default is dropped: set it for the server too", name)
		return variable(name)
	}
	e.note("%s is not set here, so its default is stored in its place", name)
	return e.translate(fallback)
}

// editorVariable returns the value of a variable that VS Code and Cursor define themselves.
func (e *entry) editorVariable(name string) (string, bool) {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return e.workspace(), true
	case "workspaceFolderBasename":
		return filepath.Base(e.workspace()), true
	case "userHome":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	}
	return "", false
}

// workspace is the project that the config belongs to. Editors keep theirs in a folder of its top.
func (e *entry) workspace() string {
	if name := filepath.Base(e.dir); name == ".vscode" || name == ".cursor" {
		return filepath.Dir(e.dir)
	}
	return e.dir
}

// variable returns the setting that reads a variable from the server's environment.
func variable(name string) (string, error) {
	if !variableName().MatchString(name) {
		return "", fmt.Errorf("%q can't be the name of a variable in wf", name)
	}
	return "${" + name + "}", nil
}

// definesVariable reports whether the entry's own "env" defines a variable, other than by referring to it.
// Claude Desktop expands none, and programs such as mcp-remote do so from their own environment.
func (e *entry) definesVariable(name string) bool {
	env := e.given.Object("env")
	text := env.Text(name)
	refersToItself := strings.Contains(text, "${"+name+"}") || strings.Contains(text, "${"+name+":-")
	return env.Get(name) != nil && !refersToItself
}

// escapeVariables returns a setting that wf expands to exactly this text.
func escapeVariables(text string) string { return strings.ReplaceAll(text, "${", "$${") }

func unescapeVariables(setting string) string { return strings.ReplaceAll(setting, "$${", "${") }

// hasVariable reports whether a setting reads the server's environment.
func hasVariable(setting string) bool {
	return strings.Contains(strings.ReplaceAll(setting, "$${", ""), "${")
}

// absolute takes a path from the home directory if it starts with ~/, and from dir if it is relative.
func absolute(name, dir string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
