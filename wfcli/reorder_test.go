package wfcli

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/wf/wf/core"
)

// sample has a parameter of every form, and is no operation of core's.
var sample = core.Operation{Name: "thing.try_out", Params: []core.Param{
	{Name: "id", Type: "string", Required: true, Positional: true},
	{Name: "workflow", Type: "object", Positional: true},
	{Name: "from_step", Type: "string"},
	{Name: "limit", Type: "integer"},
	{Name: "ratio", Type: "number"},
	{Name: "confirm", Type: "boolean"},
	{Name: "input", Type: "any"},
	{Name: "from_calls", Type: "array"},
	{Name: "bindings", Type: "array"},
}}

var reorderings = map[string]string{
	"":                                   "--help",
	"--version":                          "version --",
	"help thing":                         "thing --help",
	"thing try-out a -h":                 "thing try-out --help",
	"thing try-out help":                 "thing try-out -- help",
	"thing try-out a --limit 3 - --yes":  "thing try-out --limit=3 --yes -- a -",
	"--local thing --url=u try-out a":    "thing try-out --local --url=u -- a",
	"thing try-out --limit -1 a":         "thing try-out --limit=-1 -- a",
	"thing try-out --from-step -- a":     "thing try-out --from-step=-- -- a",
	"thing try-out --yes=false -- --yes": "thing try-out --yes=false -- --yes",
	"--config thing version":             "version --config=thing --",
}

func TestReorder(t *testing.T) {
	for line, want := range reorderings {
		got, err := reorder(newApp([]core.Operation{sample}), strings.Fields(line))
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q became %q, %v; want %q", line, got, err, want)
		}
	}
}

// A line is refused as wrong usage, or comes out in an order that is final and
// has neither lost a word nor invented an argument.
func FuzzReorder(f *testing.F) {
	for line := range reorderings {
		f.Add(line)
	}
	app := newApp([]core.Operation{sample})
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Split(line, " ")
		once, err := reorder(app, args)
		if err != nil {
			if _, ok := errors.AsType[*usageError](err); !ok {
				t.Fatalf("not a usage error: %v", err)
			}
			return
		}
		twice, err := reorder(app, once)
		if diff := cmp.Diff(once, twice); err != nil || diff != "" {
			t.Fatalf("reordered again: %v\n%s", err, diff)
		}
		if end := slices.Index(once, "--"); end >= 0 {
			for _, word := range args {
				if word != "--" && word != "--version" && !strings.Contains(strings.Join(once, " "), word) {
					t.Fatalf("%q is lost from %q", word, once)
				}
			}
			for _, argument := range once[end+1:] {
				i := slices.Index(args, argument)
				if i < 0 {
					t.Fatalf("%q is invented or out of order in %q", argument, once)
				}
				args = args[i+1:]
			}
		}
	})
}
