package main

import (
	"io"
	"math"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	beChild()
	os.Exit(m.Run())
}

// Each measure verifies its own results, and fails on a wrong one.
func TestEveryMeasureRunsAtTinyScale(t *testing.T) {
	var out strings.Builder
	args := []string{"-measures", "all", "-rounds", "1", "-round", "20ms", "-scale", "0.0001", "-soak", "400ms", "-dir", t.TempDir()}
	if err := run(t.Context(), args, &out, t.Output()); err != nil {
		t.Fatal(err)
	}
	targets, _, _ := strings.Cut(out.String(), "\n\n")
	want := 25
	if os.Getenv("CI") == "" {
		want -= strings.Count(out.String(), "PostgreSQL is not installed")
	}
	if rows := strings.Count(targets, "\n") - 1; rows != want {
		t.Errorf("the table has %d rows, want %d:\n%s", rows, want, &out)
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-measures speed": `no measure "speed"`,
		"-rounds 0":       "above zero",
		"throughput":      `unexpected argument "throughput"`,
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
}

func TestRowsAreJudgedByTheMedianRatio(t *testing.T) {
	var r report
	r.ratio("a", " ms", sample{1000, 3000, 8000}, "b", sample{1000, 1000, 2000}, atLeast(3))
	r.excess("a", " MB", sample{50}, "b", sample{30}, under(20))
	r.figure("a", " ms", sample{2}, atMost(1.5))
	r.figure("a", " MB", sample{math.NaN()}, under(40))
	for i, want := range []string{
		"a|3,000 ms (2,000–5,500)|b: 1,000 ms (1,000–1,500)|3.00 × (2.00–3.50)|at least 3 ×|yes",
		"a|50.0 MB|b: 30.0 MB|20.0 MB more|under 20 MB more|**no**",
		"a|2.00 ms|||at most 1.5 ms|**no**",
		"a|? MB|||under 40 MB|not measured",
	} {
		if got := strings.Join(r.rows[i], "|"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
