package wfcli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/project"
	"github.com/wf/wf/wfcli/internal/sandbox"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Usage:       "Check workflow files, or the whole project, and store nothing.",
		ArgsUsage:   "[FILE…]",
		Description: "FILE: A workflow, or a project's folder. Default: the project in or above this folder",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "fix", Usage: "Apply the diagnostics' fixes to the files"},
			&cli.BoolFlag{Name: "no-lock", Usage: "Ask the sources, even if there is a " + sandbox.LockName},
			newValueFlag("env", "NAME", "Check only this environment (default: each, and the project without one)"),
		},
		Action: action((*session).check),
	}
}

// selection is what a command line asks to check of one project.
type selection struct {
	// projectFile is "" for files that belong to no project.
	projectFile string
	// files are the workflows that are named, and whole says that the project itself is.
	files []string
	whole bool
}

// selectFiles groups a command's arguments by their projects.
func (s *session) selectFiles() ([]*selection, error) {
	paths := s.cli.Args().Slice()
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var selections []*selection
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, unreadable(err)
		}
		dir := filepath.Dir(path)
		if info.IsDir() {
			dir = path
		}
		projectFile, err := findProject(dir)
		if err != nil {
			return nil, err
		}
		if info.IsDir() && projectFile == "" {
			return nil, s.usagef("%v; name the workflow files, or start a project with wf init", project.ErrNotFound)
		}
		i := slices.IndexFunc(selections, func(other *selection) bool { return isSamePath(other.projectFile, projectFile) })
		if i < 0 {
			i = len(selections)
			selections = append(selections, &selection{projectFile: projectFile})
		}
		selections[i].add(path, info.IsDir())
	}
	return selections, nil
}

// add passes over the files of a project that are no workflows, so that a pattern such as workflows/* works.
func (sel *selection) add(path string, isDir bool) {
	name := filepath.Base(path)
	isTest := strings.HasSuffix(strings.TrimSuffix(name, filepath.Ext(name)), ".test")
	switch {
	case isDir, slices.Contains(project.FileNames, name):
		sel.whole = true
	case !isTest && name != sandbox.LockName && name != "wf.config.json":
		sel.files = append(sel.files, path)
	}
}

func isSamePath(a, b string) bool {
	if a == "" || b == "" {
		return a == b
	}
	a, _ = filepath.Abs(a) // Without a working directory, no file could have been found.
	b, _ = filepath.Abs(b)
	return a == b
}

func (s *session) check() error {
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	selections, err := s.selectFiles()
	if err != nil {
		return s.reportSetupError(err)
	}
	report := &checkReport{}
	for _, sel := range selections {
		if err := s.checkAndFix(ctx, sel, report); err != nil {
			return s.reportCheckError(ctx, err)
		}
	}
	return s.printReport(report)
}

// reportCheckError reports what has kept a check from reaching a verdict.
func (s *session) reportCheckError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return s.printError(diag.Errorf(diag.Unavailable, "stopped before the check was done"))
	}
	if _, isUsage := errors.AsType[*usageError](err); isUsage {
		return err
	}
	return errors.Join(s.reportSetupError(fmt.Errorf("%w%s", err, hintFor(err, adminToken))), err)
}

// checkAndFix checks again after each round of fixes, since one fix may uncover the next mistake.
func (s *session) checkAndFix(ctx context.Context, sel *selection, report *checkReport) error {
	fixes := &fixer{}
	for {
		c := newChecker(s, sel)
		err := c.run(ctx, func(w *workspace, use func(sandbox.Upstream) error) error {
			w.ignoreLock = s.cli.Bool("no-lock")
			return w.withUpstream(use)
		})
		if err != nil {
			return err
		}
		hasChanged := false
		if s.cli.Bool("fix") {
			hasChanged = fixes.apply(c.findings)
		}
		if !hasChanged {
			report.add(c, fixes.applied)
			return nil
		}
	}
}
