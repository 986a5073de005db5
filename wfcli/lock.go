package wfcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/wfcli/internal/sandbox"
	"github.com/wf/wf/wfcli/internal/view"
)

func lockCommand() *cli.Command {
	return &cli.Command{
		Usage:       "Write the contracts in use to " + sandbox.LockName + ", so that check and test need no source.",
		ArgsUsage:   "[FILE…]",
		Description: "FILE: A project's folder, or workflows that belong to none. Default: the project in or above this folder",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "check", Usage: "Write nothing, and fail if the lock file differs from the sources"},
			newValueFlag("env", "NAME", "Lock only what this environment uses, and keep the rest of the file"),
		},
		Action: action((*session).lock),
	}
}

// lockReport is the reply of "wf lock".
type lockReport struct {
	checkReport
	File string `json:"file"`
	// Changes says how the sources differ from the file as it was.
	Changes []string `json:"changes"`
	// Unverified says, for each source that could not be asked, why. The file keeps the contracts that it had for those.
	Unverified []string `json:"unverified"`
	// Stale says that the file is missing, or differs from the sources, once the command has ended.
	Stale   bool `json:"stale"`
	Written bool `json:"written"`
}

func (s *session) lock() error {
	ctx, release := untilSignal(s.cli.Context)
	defer release()
	selections, err := s.selectFiles()
	if err != nil {
		return s.reportSetupError(err)
	}
	if len(selections) > 1 {
		return s.usagef("these files belong to several projects, and each project has a lock file of its own")
	}
	sel := selections[0]
	if sel.projectFile != "" && !sel.whole {
		return s.usagef(`a project is locked as a whole, so give no FILE; "workflows" in %s lists further files`, sel.projectFile)
	}
	report, err := s.updateLock(ctx, sel, !s.cli.Bool("check"))
	if err != nil {
		return s.reportCheckError(ctx, err)
	}
	if err := s.printEither(report, report.text()); err != nil {
		return err
	}
	isInDoubt := s.cli.Bool("check") && len(report.Unverified) > 0
	if !report.Valid || report.Stale || isInDoubt {
		return errReported
	}
	return nil
}

// updateLock checks against the target, and takes the contracts that this has used.
// A check that fails may not have come to all of them, so then it writes nothing.
func (s *session) updateLock(ctx context.Context, sel *selection, mayWrite bool) (*lockReport, error) {
	report := &lockReport{Changes: []string{}, Unverified: []string{}}
	var earlier *sandbox.Lock
	var live *sandbox.Live
	c := newChecker(s, sel)
	err := c.run(ctx, func(w *workspace, use func(sandbox.Upstream) error) error {
		report.File = w.lockPath()
		if err := w.session.aimAtEnvironment(w.Project); err != nil {
			return err
		}
		var err error
		earlier, err = w.readLock()
		willReplace := mayWrite && errors.Is(err, sandbox.ErrDamaged)
		if err != nil && !willReplace {
			return err
		}
		return w.withLive(earlier, func(opened *sandbox.Live) error {
			live = opened
			return use(opened)
		})
	})
	if err != nil {
		return nil, err
	}
	report.add(c, nil)
	report.finish()
	if live != nil {
		report.Unverified = append(report.Unverified, live.Unverified()...)
	}
	if !report.Valid {
		return report, nil
	}

	used := live.Used()
	before := cmp.Or(earlier, sandbox.NewLock())
	used.Schema = before.Schema
	if s.cli.String("env") != "" {
		used.Keep(before)
	}
	report.Changes = before.Changes(used)
	report.Stale = earlier == nil || len(report.Changes) > 0
	if !report.Stale || !mayWrite {
		return report, nil
	}
	report.Stale = false
	report.Written = true
	return report, os.WriteFile(report.File, used.Encode(), 0o644)
}

func (r *lockReport) text() string {
	var text strings.Builder
	text.WriteString(r.lines())
	for _, reason := range r.Unverified {
		fmt.Fprintf(&text, "%s: not verified: %s\n", view.Line(r.File), view.Line(reason))
	}
	for _, change := range r.Changes {
		fmt.Fprintf(&text, "%s: %s\n", view.Line(r.File), view.Line(change))
	}
	switch {
	case !r.Valid:
		text.WriteString(r.summary())
		text.WriteString("The lock file is left as it is.\n")
	case r.Written:
		fmt.Fprintf(&text, "Wrote %s.\n", view.Line(r.File))
	case r.Stale:
		fmt.Fprintf(&text, "%s is missing or stale; run wf lock.\n", view.Line(r.File))
	case len(r.Unverified) > 0:
		fmt.Fprintf(&text, "%s is up to date, as far as the sources could be asked.\n", view.Line(r.File))
	default:
		fmt.Fprintf(&text, "%s is up to date.\n", view.Line(r.File))
	}
	return text.String()
}
