package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// measure is one thing that -measures can name. It adds its rows to the report.
type measure struct {
	name string
	take func(*bench) error
	// isOptIn keeps it out of the default list.
	isOptIn bool
}

// measures are in the order of the report.
var measures = []measure{
	{name: "throughput", take: throughput},
	{name: "alone", take: alone},
	{name: "syncs", take: syncs},
	{name: "orders", take: orders},
	{name: "mcp", take: mcpCalls},
	{name: "code", take: codeSteps},
	{name: "growth", take: growth},
	{name: "titles", take: titles},
	{name: "tracing", take: tracingCost},
	{name: "search", take: searches},
	{name: "trace", take: longTrace},
	{name: "parked", take: parked},
	{name: "waking", take: waking},
	{name: "events", take: eventWakes},
	{name: "webhooks", take: webhooks},
	{name: "answers", take: answers},
	{name: "agent", take: agentTurns},
	{name: "files", take: largeFile},
	{name: "value", take: largeValue},
	{name: "idle", take: idle},
	{name: "cli", take: capList},
	{name: "check", take: projectCheck},
	{name: "postgres", take: onPostgres},
	{name: "nodes", take: nodes},
	{name: "openapi", take: largeDocuments, isOptIn: true},
	{name: "trouble", take: trouble, isOptIn: true},
	{name: "baseline", take: againstBaseline, isOptIn: true},
	{name: "soak", take: soak, isOptIn: true},
}

// options are the command's flags, which parseFlags describes.
type options struct {
	measures   []string
	rounds     int
	round      time.Duration
	scale      float64
	soak       time.Duration
	baseline   string
	openAPIDir string
	profileDir string
	parentDir  string
}

// bench is one run of the command.
type bench struct {
	options
	// ctx ends at an interrupt, which kills the processes that were started.
	ctx    context.Context
	report report

	// root holds what lasts for the whole run, and dir what lasts for the current measure.
	root string
	dir  string
	// cleanups end what the current measure has started.
	cleanups []func() error

	// These are worked out when they are first needed.
	wfPath     string
	entryBytes int
}

func main() {
	runIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run takes the chosen measures and prints the report. A measure that fails doesn't stop the others.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	opts, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp(opts.parentDir, "wf-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	b := &bench{options: opts, ctx: ctx, root: root}
	var failures []error
	for _, m := range measures {
		if !slices.Contains(opts.measures, m.name) || ctx.Err() != nil {
			continue
		}
		began := time.Now()
		if err := b.take(m); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", m.name, err))
		}
		fmt.Fprintf(stderr, "%s took %v\n", m.name, time.Since(began).Round(100*time.Millisecond))
	}

	b.report.print(stdout)
	fmt.Fprintf(stdout, "\nMedians of %d alternating rounds, with the quartiles in brackets; "+
		"a ratio is the median of the rounds' ratios.\n", b.rounds)
	fmt.Fprintln(stdout, describeHardware(root))
	failures = append(failures, ctx.Err())
	return errors.Join(failures...)
}

func parseFlags(args []string, stderr io.Writer) (options, error) {
	var o options
	all, defaults := measureNames()
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	list := flags.String("measures", strings.Join(defaults, ","),
		"the measures to take, with commas; there are also openapi, trouble, baseline, soak and all")
	flags.IntVar(&o.rounds, "rounds", 9, "rounds of each side")
	flags.DurationVar(&o.round, "round", 2*time.Second, "the length of a throughput round; others take a part of it")
	flags.Float64Var(&o.scale, "scale", 1, "multiplies the numbers of stored runs, parked runs and trace items")
	flags.DurationVar(&o.soak, "soak", 10*time.Minute, "the length of the mixed load")
	flags.StringVar(&o.baseline, "baseline", "",
		"what the measure baseline compares with: a git `revision`, a checkout of wf, or a build of this command")
	flags.StringVar(&o.openAPIDir, "openapi", "", "the `directory` of the OpenAPI documents for the measure openapi")
	flags.StringVar(&o.profileDir, "cpuprofile", "", "write each side's CPU profile into this `directory`")
	dir := flags.String("dir", os.TempDir(), "make the stores in this `directory`, which must be on a disk with 6 GB free")
	if err := flags.Parse(args); err != nil {
		return options{}, err
	}
	if flags.NArg() > 0 {
		return options{}, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	arePositive := o.rounds > 0 && o.round > 0 && o.scale > 0 && o.soak > 0
	if !arePositive {
		return options{}, errors.New("-rounds, -round, -scale and -soak must be above zero")
	}

	o.measures = all
	if *list != "all" {
		o.measures = strings.Split(*list, ",")
		if err := o.checkMeasures(all); err != nil {
			return options{}, err
		}
	}
	parentDir, err := filepath.Abs(*dir)
	if err != nil {
		return options{}, err
	}
	o.parentDir = parentDir
	return o, nil
}

func measureNames() (all, defaults []string) {
	for _, m := range measures {
		all = append(all, m.name)
		if !m.isOptIn {
			defaults = append(defaults, m.name)
		}
	}
	return all, defaults
}

func (o options) checkMeasures(known []string) error {
	for _, name := range o.measures {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no measure %q; there are %s", name, strings.Join(known, ", "))
		}
	}
	hasBaseline := o.baseline != ""
	if slices.Contains(o.measures, "baseline") != hasBaseline {
		return errors.New("-baseline and -measures baseline need each other")
	}
	hasDocuments := o.openAPIDir != ""
	if slices.Contains(o.measures, "openapi") != hasDocuments {
		return errors.New("-openapi and -measures openapi need each other")
	}
	return nil
}

// take takes one measure in a directory of its own. It then ends the measure's processes and
// deletes its stores, so that they can't disturb the next.
func (b *bench) take(m measure) error {
	b.dir = filepath.Join(b.root, m.name)
	if err := os.Mkdir(b.dir, 0o700); err != nil {
		return err
	}
	measureErr := m.take(b)
	cleanUpErr := b.cleanUp()
	removeErr := os.RemoveAll(b.dir)
	return errors.Join(measureErr, cleanUpErr, removeErr)
}

// cleanUp ends the processes that have been started. The newest ends first, because it may be
// the client of an older one.
func (b *bench) cleanUp() error {
	var failures []error
	for _, cleanup := range slices.Backward(b.cleanups) {
		failures = append(failures, cleanup())
	}
	b.cleanups = nil
	return errors.Join(failures...)
}

// scaled returns n multiplied by -scale, but at least minimum.
func (b *bench) scaled(n, minimum int) int { return max(int(float64(n)*b.scale), minimum) }
