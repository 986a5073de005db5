package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// comparison is one load that both builds take, and the figure by which it is judged.
type comparison struct {
	name   string
	unit   string
	start  func(spec) (*worker, error)
	load   load
	figure func(outcome) float64
	target target
}

// againstBaseline compares this build of wf with the one that -baseline names. A machine's
// speed drifts by more than the 5% that is allowed, so figures from two runs can't be compared.
// Here the builds take turns, and each round gives a ratio of its own.
func againstBaseline(b *bench) error {
	if b.baseline == "" {
		b.report.section("No other build was compared, because -baseline is not set.")
		return nil
	}
	program, err := b.baselineProgram()
	if err != nil {
		return err
	}
	many := b.manyCallers()
	one := b.oneCaller("run")
	embedded := func(s spec) (*worker, error) { return b.start(s) }
	overRPC := func(s spec) (*worker, error) { return b.startOverRPC(s) }
	comparisons := []comparison{
		{name: "runs/s, 64 callers, embedded", start: embedded, load: many, figure: outcome.rate, target: atLeast(0.95)},
		{name: "runs/s, 64 callers, over `/rpc`", start: overRPC, load: many, figure: outcome.rate, target: atLeast(0.95)},
		{name: "one run alone", unit: " ms", start: embedded, load: one, figure: outcome.latency, target: atMost(1.05)},
	}

	costs := [][]string{{"CPU time per run", "This build", "Baseline", "Ratio"}}
	for i, c := range comparisons {
		ours, theirs, err := b.compare(c,
			spec{Kind: kindWF, Name: fmt.Sprint("current", i)},
			spec{Kind: kindWF, Name: fmt.Sprint("baseline", i), program: program})
		if err != nil {
			return err
		}
		b.report.ratio(c.name, c.unit, sampleOf(ours, c.figure), "baseline", sampleOf(theirs, c.figure), c.target)
		ourCPU := sampleOf(ours, outcome.cpu)
		theirCPU := sampleOf(theirs, outcome.cpu)
		ratios := ourCPU.dividedBy(theirCPU)
		costs = append(costs, []string{c.name, ourCPU.format(" ms"), theirCPU.format(" ms"), ratios.format(" ×")})
	}
	text := fmt.Sprintf("The baseline is `%s`. CPU time over `/rpc` includes the client's.", b.baseline)
	b.report.section(text, costs...)
	return nil
}

// compare returns the rounds of both builds. Each gets a new process and an empty store, and
// both have ended when it returns, so that no comparison disturbs the next.
func (b *bench) compare(c comparison, current, baseline spec) (ours, theirs []outcome, err error) {
	ourWorker, err := c.start(current)
	if err != nil {
		return nil, nil, err
	}
	theirWorker, err := c.start(baseline)
	if err != nil {
		return nil, nil, err
	}
	results, err := alternate(b.rounds, ourWorker.round(c.load), theirWorker.round(c.load))
	if err != nil {
		return nil, nil, err
	}
	if err := b.cleanUp(); err != nil {
		return nil, nil, err
	}
	return results[0], results[1], nil
}

// baselineProgram returns the path of the baseline's bench program. A file is taken to be that
// program, a directory to be a checkout of wf, and any other text to be a git revision.
func (b *bench) baselineProgram() (string, error) {
	info, err := os.Stat(b.baseline)
	if err == nil && info.IsDir() {
		return b.buildBaseline(b.baseline)
	}
	if err == nil {
		return filepath.Abs(b.baseline)
	}
	checkout, err := b.checkOut(b.baseline)
	if err != nil {
		return "", err
	}
	return b.buildBaseline(checkout)
}

// checkOut puts a revision of this repository into a temporary directory. It makes a clone,
// because a worktree would leave its record in the repository.
func (b *bench) checkOut(revision string) (string, error) {
	commit, err := b.runTool("git", "-C", repositoryRoot, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("-baseline %q is not a file, a directory or a git revision: %w", revision, err)
	}
	dir := filepath.Join(b.dir, "checkout")
	if _, err := b.runTool("git", "clone", "--quiet", "--shared", "--no-checkout", repositoryRoot, dir); err != nil {
		return "", err
	}
	if _, err := b.runTool("git", "-C", dir, "checkout", "--quiet", "--detach", commit); err != nil {
		return "", err
	}
	return dir, nil
}

// buildBaseline builds the bench program of a checkout, and writes nothing into the checkout.
func (b *bench) buildBaseline(checkout string) (string, error) {
	module := filepath.Join(checkout, "examples", "bench")
	program := filepath.Join(b.dir, "baseline.exe")
	if _, err := b.runTool("go", "build", "-C", module, "-buildvcs=false", "-o", program, "."); err != nil {
		return "", fmt.Errorf("building the baseline: %w", err)
	}
	return program, nil
}

// runTool runs a program to its end, and returns what it printed. An error quotes its standard error.
func (b *bench) runTool(name string, args ...string) (string, error) {
	out, err := exec.CommandContext(b.ctx, name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", err
	}
	return string(bytes.TrimSpace(out)), nil
}
