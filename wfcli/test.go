package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/sandbox"
	"github.com/wf/wf/wfcli/internal/testfile"
)

func testCommand() *cli.Command {
	return &cli.Command{
		Usage:       "Run the cases in *.test.json and *.test.yaml files, with mocks in place of the sources. Nothing real is called.",
		ArgsUsage:   "[FILE…]",
		Description: "FILE: A test file, or a folder to search (default: the project's folder, or else the working directory)",
		Flags:       []cli.Flag{newValueFlag("junit", "FILE", "Also write the results to this file, as JUnit XML")},
		Action:      action((*session).test),
	}
}

func (s *session) test() error {
	paths, err := findTests(s.cli.Args().Slice())
	if err != nil {
		return s.reportSetupError(unreadable(err))
	}
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	report, err := s.runTests(ctx, paths)
	if err != nil {
		return s.reportSetupError(err)
	}
	if err := s.printEither(report, report.Text()); err != nil {
		return err
	}
	if path := s.cli.String("junit"); path != "" {
		if err := writeJUnit(path, report); err != nil {
			return err
		}
	}
	if report.Failed > 0 {
		return errReported
	}
	return nil
}

// findTests fails if there is none, so that CI doesn't pass on a wrong path.
func findTests(roots []string) ([]string, error) {
	if len(roots) == 0 {
		projectFile, err := findProject(".")
		if err != nil {
			return nil, err
		}
		roots = []string{filepath.Dir(projectFile)}
	}
	paths, err := testfile.Find(roots)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("there is no *.test.json or *.test.yaml in %s; wf run export makes one from a run", shellJoin(roots...))
	}
	return paths, err
}

// runTests runs each file in the project that it lies in.
func (s *session) runTests(ctx context.Context, paths []string) (*testfile.Report, error) {
	byProject := map[string][]string{}
	for _, path := range paths {
		projectFile, err := findProject(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		byProject[projectFile] = append(byProject[projectFile], path)
	}
	report := testfile.NewReport()
	for _, projectFile := range slices.Sorted(maps.Keys(byProject)) {
		w, err := s.openWorkspace(projectFile, "")
		if err != nil {
			report.Add(testfile.Broken(projectFile, err))
			continue
		}
		if err := w.runTests(ctx, byProject[projectFile], report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// suite is a test file with its workflow.
type suite struct {
	*testfile.File
	workflow *project.Workflow
}

func (w *workspace) runTests(ctx context.Context, paths []string, report *testfile.Report) error {
	var suites []suite
	for _, path := range paths {
		s, err := w.readSuite(path)
		if err != nil {
			report.Add(testfile.Broken(path, err))
			continue
		}
		suites = append(suites, s)
	}
	if len(suites) == 0 {
		return nil
	}
	return w.withSandbox(ctx, func(box *sandbox.Sandbox) error {
		for i, s := range suites {
			runner := suiteRunner{suite: s, box: box, draft: "test." + strconv.Itoa(i), report: report}
			if err := runner.run(ctx); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *workspace) readSuite(path string) (suite, error) {
	f, err := testfile.Read(path)
	if err != nil {
		return suite{}, err
	}
	// A test that was exported to standard output names its workflow from the project's folder.
	file := f.Locate(f.Workflow)
	if fromProject := filepath.Join(w.Dir, filepath.FromSlash(f.Workflow)); !exists(file) && exists(fromProject) {
		file = fromProject
	}
	workflow, err := w.Include(file)
	if errors.Is(err, fs.ErrNotExist) {
		err = project.Mistakes{f.At("/workflow", fmt.Sprintf("there is no file %s; a path starts at the test's folder", file))}
	}
	if err != nil {
		return suite{}, err
	}
	if workflow.Unreadable != nil {
		return suite{}, project.Mistakes{*workflow.Unreadable}
	}
	return suite{File: f, workflow: workflow}, nil
}

// suiteRunner runs the cases of one file on a draft in a sandbox.
type suiteRunner struct {
	suite
	box    *sandbox.Sandbox
	draft  string
	report *testfile.Report
}

// run adds the file's result to the report. Its error is one that no further test could get past.
func (r suiteRunner) run(ctx context.Context) error {
	checked, err := r.box.Check(ctx, r.workflow.Document)
	if err != nil {
		return err
	}
	if !checked.Valid {
		r.report.Add(testfile.Broken(r.Path, r.mistakesIn(checked)))
		return nil
	}
	if _, err := r.box.Invoke(ctx, "draft.create", object.Encode(fields{"id": r.draft, "workflow": checked.Document})); err != nil {
		return err
	}
	file := testfile.FileResult{File: r.Path}
	for _, c := range r.Cases {
		began := time.Now()
		result := r.runCase(ctx, c)
		if ctx.Err() != nil {
			return diag.Errorf(diag.Unavailable, "stopped before all tests had run")
		}
		result.Seconds = float64(time.Since(began).Milliseconds()) / 1000
		file.Cases = append(file.Cases, result)
	}
	r.report.Add(file)
	return nil
}

func (r suiteRunner) mistakesIn(checked sandbox.Checked) project.Mistakes {
	var mistakes project.Mistakes
	for _, d := range checked.Diagnostics {
		if d.Severity == diag.SeverityError {
			mistakes = append(mistakes, r.workflow.At(d.Path, d.Message))
		}
	}
	return mistakes
}

func (r suiteRunner) runCase(ctx context.Context, c *testfile.Case) testfile.CaseResult {
	params := c.Params().With("id", object.Encode(r.draft))
	for _, field := range slices.Sorted(maps.Keys(c.Files)) {
		stored, err := r.storeFile(ctx, r.Locate(c.Files[field]))
		if err != nil {
			return c.RefusedFile(field, err)
		}
		params = params.With("input", params.Object("input").With(field, stored).JSON())
	}
	reply, err := r.box.Invoke(ctx, "draft.test", params.JSON())
	if err != nil {
		return c.Refused(err)
	}
	var unreached []string
	_ = json.Unmarshal(object.Parse(reply).Get("unreached"), &unreached) // There may be none.
	r.report.AddUnreached(r.workflow.Path, unreached)
	return c.Judge(reply)
}

func (r suiteRunner) storeFile(ctx context.Context, path string) (json.RawMessage, error) {
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	stored, err := r.box.Files().Put(ctx, filepath.Base(path), "", content)
	return object.Encode(stored), err
}

func writeJUnit(path string, report *testfile.Report) error {
	data, err := report.JUnit()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}
