package testfile

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
)

// statuses are those in which a test can end.
var statuses = []string{string(record.Completed), string(record.Failed), string(record.Interrupted), string(record.Waiting)}

// File is a test file. configs/test.schema.json describes the same keys.
type File struct {
	project.Text `json:"-"`
	Schema       string `json:"$schema"`
	// Workflow is a file's path from the test's folder.
	Workflow string  `json:"workflow"`
	Cases    []*Case `json:"cases"`
}

// Case is one run of the workflow.
type Case struct {
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
	// Files maps a field of the input to a file's path from the test's folder.
	Files  map[string]string `json:"files"`
	Vars   json.RawMessage   `json:"vars"`
	State  json.RawMessage   `json:"state"`
	Run    json.RawMessage   `json:"run"`
	Mocks  json.RawMessage   `json:"mocks"`
	Expect Expect            `json:"expect"`

	file *File
	// pointer is where the case stands in its file.
	pointer string
}

// Expect is what a case asserts. What is nil is not compared.
type Expect struct {
	Status string          `json:"status"`
	Output json.RawMessage `json:"output"`
	Error  *expectedError  `json:"error"`
	Path   []string        `json:"path"`
	Calls  []expectedCall  `json:"calls"`
}

type expectedError struct {
	Code    *string         `json:"code,omitzero"`
	Message *string         `json:"message,omitzero"`
	Step    *string         `json:"step,omitzero"`
	Data    json.RawMessage `json:"data,omitzero"`
}

type expectedCall struct {
	Step  *string         `json:"step,omitzero"`
	Use   *string         `json:"use,omitzero"`
	Input json.RawMessage `json:"input,omitzero"`
}

// Read reads a test file. The error for one that is wrong is of the type project.Mistakes.
func Read(path string) (*File, error) {
	text, err := project.ReadText(path)
	if err != nil {
		return nil, err
	}
	document, mistake := text.Parse()
	if mistake != nil {
		return nil, project.Mistakes{*mistake}
	}
	f := &File{Text: text}
	problems := jsonfile.Decode(document, f)
	if len(problems) == 0 {
		problems = f.check()
	}
	var mistakes project.Mistakes
	for _, problem := range problems {
		mistakes = append(mistakes, f.At(problem.Path, problem.Message))
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	return f, nil
}

func problem(pointer, format string, args ...any) diag.Diagnostic {
	return diag.Problem(diag.InvalidValue, pointer, format, args...)
}

// check finds what the types allow and a test doesn't. It also gives each case its place and its default name.
func (f *File) check() []diag.Diagnostic {
	var problems []diag.Diagnostic
	if f.Workflow == "" {
		problems = append(problems, problem("/workflow", `a test needs "workflow", the path of a workflow's file`))
	}
	if len(f.Cases) == 0 {
		problems = append(problems, problem("/cases", `a test needs "cases", a list with at least one`))
	}
	isTaken := map[string]bool{}
	for i, c := range f.Cases {
		pointer := fmt.Sprintf("/cases/%d", i)
		if c == nil {
			problems = append(problems, problem(pointer, "the case is empty"))
			continue
		}
		c.file = f
		c.pointer = pointer
		if c.Name == "" {
			c.Name = fmt.Sprintf("case %d", i+1)
		}
		if isTaken[c.Name] {
			problems = append(problems, problem(pointer+"/name", "an earlier case has the name %q", c.Name))
		}
		isTaken[c.Name] = true
		problems = append(problems, c.check()...)
	}
	return problems
}

func (c *Case) check() []diag.Diagnostic {
	var problems []diag.Diagnostic
	expect := c.Expect
	at := c.pointer + "/expect"
	switch {
	case expect.isEmpty():
		problems = append(problems, problem(at, `the case asserts nothing; give its "expect" a status, output, error, path or calls`))
	case !slices.Contains(statuses, expect.status()):
		problems = append(problems, problem(at+"/status", "a test can't end as %q; it ends as %s", expect.Status, strings.Join(statuses, ", ")))
	case expect.Error != nil && expect.status() != string(record.Failed):
		problems = append(problems, problem(at+"/error", `only a run that has failed has an error; remove "status", or make it "failed"`))
	case expect.Output != nil && expect.status() != string(record.Completed):
		problems = append(problems, problem(at+"/output", "only a run that has completed has an output"))
	}
	if isObject := c.Input == nil || c.Input[0] == '{'; len(c.Files) > 0 && !isObject {
		problems = append(problems, problem(c.pointer+"/input", `"files" sets fields, so "input" must be an object`))
	}
	return problems
}

func (e Expect) isEmpty() bool {
	return e.Status == "" && e.Output == nil && e.Error == nil && e.Path == nil && e.Calls == nil
}

// status has a default, so that a case which only lists its calls doesn't pass when the run fails.
func (e Expect) status() string {
	switch {
	case e.Status != "":
		return e.Status
	case e.Error != nil:
		return string(record.Failed)
	}
	return string(record.Completed)
}

// Locate returns how to open a path that the file names.
func (f *File) Locate(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), filepath.FromSlash(path))
}

// Params returns the parameters of draft.test, without the draft's id and the files.
func (c *Case) Params() object.Object {
	return object.Object{}.
		With("input", c.Input).With("vars", c.Vars).With("state", c.State).With("run", c.Run).With("mocks", c.Mocks).
		With("full", json.RawMessage("true"))
}

// At places a message at a JSON Pointer into the case.
func (c *Case) At(pointer, message string) project.Mistake {
	return c.file.At(c.pointer+pointer, message)
}
