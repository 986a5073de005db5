package main

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestMain(m *testing.M) {
	runIfChild()
	os.Exit(m.Run())
}

// Each measure verifies its own results, and fails on a wrong one.
func TestEveryMeasureRunsAtTinyScale(t *testing.T) {
	var out strings.Builder
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	documents := t.TempDir()
	const document = `{"openapi": "3.1.0", "paths": {"/pets/{id}": {"get": {}}, "/shops": {"get": {"operationId": "listShops"}}}}`
	if err := os.WriteFile(filepath.Join(documents, "shop.json"), []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"-measures", "all", "-rounds", "1", "-round", "20ms", "-scale", "0.0001", "-soak", "400ms", "-dir", t.TempDir()}
	args = append(args, "-baseline", self, "-openapi", documents)
	if err := run(t.Context(), args, &out, t.Output()); err != nil {
		t.Fatal(err)
	}
	targets, _, _ := strings.Cut(out.String(), "\n\n")
	want := 56
	if os.Getenv("CI") == "" && strings.Contains(out.String(), "PostgreSQL is not installed") {
		want -= 3
	}
	if rows := strings.Count(targets, "\n") - 1; rows != want {
		t.Errorf("the table has %d rows, want %d:\n%s", rows, want, &out)
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-measures speed":                            `no measure "speed"`,
		"-measures baseline":                         "need each other",
		"-measures openapi":                          "need each other",
		"-baseline HEAD":                             "need each other",
		"-measures baseline -baseline no-such-thing": `"no-such-thing" is not a file, a directory or a git revision`,
		"-rounds 0":                                  "above zero",
		"throughput":                                 `unexpected argument "throughput"`,
	} {
		if err := run(t.Context(), strings.Fields(args), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", args, err, want)
		}
	}
}

// The measure baseline exchanges these with children of earlier revisions.
func TestTheChildProtocolIsUnchanged(t *testing.T) {
	for _, c := range []struct {
		message any
		want    string
	}{
		{spec{Kind: "wf", program: "other"}, `{"Kind":"wf","Name":"","Dir":"","URL":"","Serve":false,"Retention":"","Database":"",` +
			`"MaxActive":0,"EntryBytes":0,"Stored":0,"Items":0,"Profile":""}`},
		{greeting{}, `{"PID":0,"URL":""}`},
		{load{}, `{"Operation":"","Callers":0,"Count":0,"Duration":0}`},
		{outcome{}, `{"Calls":0,"Seconds":0,"MedianMS":0,"CPUMS":0,"Goroutines":0}`},
	} {
		if got, err := json.Marshal(c.message); err != nil || string(got) != c.want {
			t.Errorf("%T is %s (%v), want %s", c.message, got, err, c.want)
		}
	}
	if childVariable != "WF_BENCH_CHILD" {
		t.Errorf("the variable is %s", childVariable)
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

func TestAFixedRateShowsAStallInEveryCallThatItHoldsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stallEnds := time.Now().Add(25 * time.Millisecond)
		times, err := atFixedRate(t.Context(), 100, 40*time.Millisecond, func(context.Context, int) error {
			time.Sleep(time.Until(stallEnds))
			return nil
		})
		if want := (sample{25, 15, 5, 0, 0}); err != nil || !slices.Equal(times, want) {
			t.Errorf("the times are %v (%v), want %v", times, err, want)
		}
	})
}
