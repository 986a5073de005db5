package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/internal/smallfile"
)

// FileNames are the names that a project file may have.
var FileNames = []string{"wf.project.json", "wf.project.yaml", "wf.project.yml"}

// ErrNotFound is the error of Find for a folder that is in no project.
var ErrNotFound = errors.New("there is no wf.project.json or wf.project.yaml in this folder or above it")

// Project is a project file with one environment merged into it, and its workflows.
type Project struct {
	// Text is the project file.
	Text
	// Dir is the project's folder.
	Dir  string
	Name string
	Entries
	// URL is that of the environment's server, or "".
	URL string
	// Environments has the names of all environments, sorted.
	Environments []string
	// Workflows has each file once. A workflow comes after its subworkflows, and after those that
	// its start steps name, unless they start each other. Older versions come before the current one.
	Workflows []*Workflow

	// origins maps a pointer to a merged entry, or to one of its keys, to the place where that is written.
	origins  map[string]string
	mistakes Mistakes
}

// Find returns the path of the project file in a folder, or in the nearest folder above it that has one.
func Find(dir string) (string, error) {
	for {
		var found []string
		for _, name := range FileNames {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil {
				found = append(found, path)
			}
		}
		if len(found) > 1 {
			return "", fmt.Errorf("a project has one file, and there are %s; delete one", strings.Join(found, " and "))
		}
		if len(found) == 1 {
			return found[0], nil
		}
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return "", err
		}
		if filepath.Dir(absolute) == absolute {
			return "", ErrNotFound
		}
		dir = filepath.Join(dir, "..")
	}
}

// Load reads a project file, merges the environment of that name ("" for none), and reads the workflows.
// The error for a project file that is wrong is of the type [Mistakes]. A workflow file
// that can't be parsed is no error of Load: see Workflow.Unreadable.
func Load(path, environment string) (*Project, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	document, mistake := text.Parse()
	if mistake != nil {
		return nil, Mistakes{*mistake}
	}
	p := &Project{Text: text, Dir: filepath.Dir(path), origins: map[string]string{}}
	var file File
	for _, problem := range jsonfile.Decode(document, &file) {
		p.report(problem.Path, "%s", explainSecret(problem.Path, problem.Message))
	}
	if len(p.mistakes) > 0 {
		return nil, p.mistakes
	}
	p.Name = file.Name
	if p.Name == "" {
		p.report("", `a project needs a "name"`)
	}
	p.mergeEnvironment(document, environment)
	p.setURL(environment, file.Environments[environment].URL)
	if len(p.mistakes) > 0 {
		return nil, p.mistakes
	}
	p.checkEntries()
	p.readWorkflows(file)
	if len(p.mistakes) > 0 {
		return nil, p.mistakes
	}
	return p, nil
}

// explainSecret replaces the message for a trigger's "secret", which is a parameter of trigger.save but no key here.
func explainSecret(pointer, message string) string {
	if strings.Contains(pointer, "/triggers/") && strings.HasSuffix(pointer, "/secret") {
		return `a project file holds no secret; name a variable of the server in "secret_env"`
	}
	return message
}

// checkEntries reports the keys that an entry still lacks once the environment is merged.
func (p *Project) checkEntries() {
	for i, d := range p.Deployments {
		at := fmt.Sprintf("/deployments/%d", i)
		if d.Workflow == "" {
			p.report(p.Origin(at), `the deployment %s needs "workflow", the path of a file`, d.ID)
		}
		if d.Vars != nil && d.Vars[0] != '{' {
			p.report(p.Origin(at+"/vars"), `"vars" must be an object`)
		}
	}
	for i, t := range p.Triggers {
		if t.Deployment == "" {
			p.report(p.Origin(fmt.Sprintf("/triggers/%d", i)), `the trigger %s needs "deployment"`, t.ID)
		}
	}
}

func (p *Project) report(pointer, format string, args ...any) {
	p.mistakes = append(p.mistakes, p.At(pointer, fmt.Sprintf(format, args...)))
}

// ReadText reads a file of a project. It refuses one that is too large.
func ReadText(path string) (Text, error) {
	data, err := smallfile.Read(path)
	if err != nil {
		return Text{}, err
	}
	return Text{Path: path, Bytes: data}, nil
}

// Parse returns the file as plain JSON.
func (t Text) Parse() (json.RawMessage, *Mistake) {
	document, err := jsonfile.ToJSON(t.Path, t.Bytes)
	if wrong, ok := errors.AsType[*jsonfile.Error](err); ok {
		return nil, &Mistake{File: t.Path, Line: wrong.Line, Column: t.columnOf(wrong), Message: wrong.Cause}
	}
	return document, nil
}

// columnOf counts in characters what a parser's error counts in bytes.
func (t Text) columnOf(wrong *jsonfile.Error) int {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), t.Bytes) // These decoders never fail.
	lines := bytes.Split(text, []byte("\n"))
	if wrong.Column < 1 || wrong.Line < 1 || wrong.Line > len(lines) {
		return 1
	}
	line := lines[wrong.Line-1]
	return 1 + utf8.RuneCount(line[:min(wrong.Column-1, len(line))])
}
