package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/testfile"
	"github.com/wf/wf/wfcli/internal/view"
)

// exportRunOperation has a command of its own, which makes a whole test file of its reply.
const exportRunOperation = "run.export"

func exportRunCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Write a run as a file for wf test, with its results as mocks.",
		ArgsUsage: "ID [FILE]",
		Description: "ID: A run that has completed, has failed or is interrupted\n" +
			"FILE: A new file, named *.test.json (default: standard output)",
		Action: action((*session).exportRun),
	}
}

func (s *session) exportRun() error {
	arguments := s.cli.Args().Slice()
	if len(arguments) == 0 {
		return s.usagef("'%s' needs ID", s.cli.Command.HelpName)
	}
	if err := s.refuseArguments(arguments[min(2, len(arguments)):]); err != nil {
		return err
	}
	path := s.cli.Args().Get(1)
	if path != "" && !testfile.IsTest(path) {
		return s.usagef("wf test would not find %q; give it a name that ends in .test.json", path)
	}
	t, err := s.open(server.Options{})
	if err != nil {
		return s.reportSetupError(err)
	}
	result := t.use(func(context.Context) (json.RawMessage, error) {
		return t.call(exportRunOperation, fields{"id": arguments[0]})
	})
	if result.err != nil {
		return s.reportCallError(result)
	}
	return errors.Join(writeExportedRun(object.Parse(result.reply), path), result.closeErr)
}

// writeExportedRun writes to standard output if the path is "".
func writeExportedRun(reply object.Object, path string) error {
	workflow, err := pathOfWorkflow(reply.Text("artifact"), path)
	if err != nil {
		return err
	}
	for _, d := range reply.List("diagnostics") {
		fmt.Fprintf(os.Stderr, "wf: warning: %s\n", view.Line(object.Parse(d).Text("message")))
	}
	text := testfile.Format(workflow, reply.Get("case"))
	if path == "" {
		_, err := os.Stdout.WriteString(text)
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	err = createFile(path, text)
	if errors.Is(err, fs.ErrExist) {
		return diag.Errorf(diag.Conflict, "%s exists already; delete it, or take another name", path)
	}
	return err
}

// pathOfWorkflow returns the "workflow" of a test at a path: the file that has the workflow
// with that name. For a test without a path, it starts at the project's folder.
func pathOfWorkflow(name, test string) (string, error) {
	p, err := projectAround(filepath.Dir(test))
	if err != nil {
		return "", err
	}
	file := findWorkflow(p, name)
	if file == "" {
		file = name + ".json"
		fmt.Fprintf(os.Stderr, "wf: warning: no file here has the workflow %s; put its path into \"workflow\"\n", view.Line(name))
	}
	from := p.Dir
	if test != "" {
		from = filepath.Dir(test)
	}
	relative, err := project.RelativeTo(from, file)
	return filepath.ToSlash(relative), err
}

func projectAround(dir string) (*project.Project, error) {
	projectFile, err := findProject(dir)
	if projectFile == "" || err != nil {
		return project.None(), err
	}
	return project.Load(projectFile, "")
}

// findWorkflow looks among a project's files, and then in the working directory and its folder "workflows". It returns "" if it finds none.
func findWorkflow(p *project.Project, name string) string {
	for _, w := range slices.Backward(p.Workflows) { // The current version comes last.
		if w.Name == name {
			return w.Path
		}
	}
	for _, pattern := range []string{"*.json", "*.y*ml", "workflows/*.json", "workflows/*.y*ml"} {
		paths, _ := filepath.Glob(filepath.FromSlash(pattern)) // The patterns are valid.
		for _, path := range paths {
			text, _ := project.ReadText(path) // What can't be read is not the workflow.
			document, _ := text.Parse()
			if w := object.Parse(document); w.Text("name") == name && w.Get("steps") != nil {
				return path
			}
		}
	}
	return ""
}
