// Command bench measures wf against its targets, beside DBOS Go and beside bare
// group commit, and prints a Markdown table.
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

// measures are in the order of the table.
var measures = []struct {
	name string
	take func(*bench) error
}{
	{"throughput", throughput}, {"alone", alone}, {"syncs", syncs}, {"mcp", mcpCalls}, {"growth", growth},
	{"trace", longTrace}, {"parked", parked}, {"idle", idle}, {"cli", capList},
	{"postgres", onPostgres}, {"nodes", nodes}, {"baseline", againstBaseline}, {"soak", soak},
}

// bench is one run of the command.
type bench struct {
	ctx      context.Context
	rounds   int
	round    time.Duration
	scale    float64
	soak     time.Duration
	profiles string
	baseline string
	// root holds what lasts for the whole run, and dir what lasts for one measure.
	root, dir string
	report    report

	wfPath     string
	entryBytes int
	cleanups   []func() error
}

func main() {
	beChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx, os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run fails on a wrong result, and not on a missed target.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) (err error) {
	b := &bench{ctx: ctx}
	chosen, err := b.parse(args, stderr)
	if err != nil {
		return err
	}
	if b.root, err = os.MkdirTemp(b.root, "wf-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.root)
	for _, m := range measures {
		if slices.Contains(chosen, m.name) && ctx.Err() == nil {
			began := time.Now()
			if failure := b.take(m.name, m.take); failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", m.name, failure))
			}
			fmt.Fprintf(stderr, "%s took %v\n", m.name, time.Since(began).Round(100*time.Millisecond))
		}
	}
	b.report.print(stdout)
	fmt.Fprintf(stdout, "\nMedians of %d alternating rounds, with the quartiles in brackets; a ratio is the median of the rounds' ratios.\n", b.rounds)
	fmt.Fprintln(stdout, hardware(b.root))
	return errors.Join(err, ctx.Err())
}

func (b *bench) parse(args []string, stderr io.Writer) (chosen []string, err error) {
	var names []string
	for _, m := range measures {
		names = append(names, m.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(stderr)
	list := flags.String("measures", strings.Join(names[:len(names)-2], ","), "the measures to take, with commas; there are also baseline, soak and all")
	flags.StringVar(&b.baseline, "baseline", "", "what the measure baseline compares with: a git `revision`, a checkout of wf, or a build of this command")
	flags.IntVar(&b.rounds, "rounds", 9, "rounds of each side")
	flags.DurationVar(&b.round, "round", 2*time.Second, "the length of a throughput round; others take a part of it")
	flags.Float64Var(&b.scale, "scale", 1, "multiplies the numbers of stored runs, parked runs and trace items")
	flags.DurationVar(&b.soak, "soak", 10*time.Minute, "the length of the mixed load")
	flags.StringVar(&b.profiles, "cpuprofile", "", "write each side's CPU profile into this `directory`")
	flags.StringVar(&b.root, "dir", os.TempDir(), "make the stores in this `directory`, which must be on a disk with 6 GB free")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if b.rounds < 1 || b.round <= 0 || b.scale <= 0 || b.soak <= 0 {
		return nil, errors.New("-rounds, -round, -scale and -soak must be above zero")
	}
	if chosen = strings.Split(*list, ","); *list == "all" {
		chosen = names
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no measure %q; there are %s", name, strings.Join(names, ", "))
		}
	}
	if *list != "all" && slices.Contains(chosen, "baseline") != (b.baseline != "") {
		return nil, errors.New("-baseline and -measures baseline need each other")
	}
	b.root, err = filepath.Abs(b.root)
	return chosen, err
}

// take ends a measure's processes and deletes its stores before the next begins.
func (b *bench) take(name string, measure func(*bench) error) error {
	b.dir = filepath.Join(b.root, name)
	if err := os.Mkdir(b.dir, 0o700); err != nil {
		return err
	}
	err := measure(b)
	return errors.Join(err, b.cleanUp(), os.RemoveAll(b.dir))
}

// cleanUp ends the processes that have been started, the newest first.
func (b *bench) cleanUp() (err error) {
	for _, cleanup := range slices.Backward(b.cleanups) {
		err = errors.Join(err, cleanup())
	}
	b.cleanups = nil
	return err
}

// scaled is n at the chosen scale, but not under least.
func (b *bench) scaled(n, least int) int { return max(int(float64(n)*b.scale), least) }
