package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// sample has one figure for each round.
type sample []float64

func sampleOf[T any](rounds []T, figure func(T) float64) (s sample) {
	for _, round := range rounds {
		s = append(s, figure(round))
	}
	return s
}

func (s sample) quantile(q float64) float64 {
	sorted, at := slices.Sorted(slices.Values(s)), q*float64(len(s)-1)
	below, above := sorted[int(at)], sorted[int(math.Ceil(at))]
	return below + (above-below)*(at-math.Floor(at))
}

func (s sample) median() float64 { return s.quantile(0.5) }

// with combines the figures of the same round.
func (s sample) with(other sample, combine func(a, b float64) float64) (combined sample) {
	for i := range s {
		combined = append(combined, combine(s[i], other[i]))
	}
	return combined
}

func (s sample) over(other sample) sample {
	return s.with(other, func(a, b float64) float64 { return a / b })
}

func (s sample) in(unit string) string {
	if len(s) == 1 || math.IsNaN(s.median()) {
		return digits(s.median()) + unit
	}
	return fmt.Sprintf("%s%s (%s–%s)", digits(s.median()), unit, digits(s.quantile(0.25)), digits(s.quantile(0.75)))
}

// digits gives three significant digits, or a whole number with separators.
func digits(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return "?"
	case size < 10:
		return strconv.FormatFloat(x, 'f', 2, 64)
	case size < 100:
		return strconv.FormatFloat(x, 'f', 1, 64)
	}
	return grouped(int(math.Round(x)))
}

func grouped(n int) string {
	if n/1000 == 0 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), max(n, -n)%1000)
}

// target is a bound on a figure.
type target struct {
	relation string
	bound    float64
}

func atLeast(bound float64) target { return target{"at least", bound} }
func atMost(bound float64) target  { return target{"at most", bound} }
func under(bound float64) target   { return target{"under", bound} }

func (t target) verdict(x float64) string {
	switch {
	case math.IsNaN(x):
		return "not measured"
	case x == t.bound && t.relation != "under", x != t.bound && (x > t.bound) == (t.relation == "at least"):
		return "yes"
	}
	return "**no**"
}

// report is the table of targets, and the sections that follow it.
type report struct {
	rows     [][]string
	sections []string
}

// ratio adds a row whose target is for ours over theirs.
func (r *report) ratio(measure, unit string, ours sample, against string, theirs sample, t target) {
	ratios := ours.over(theirs)
	r.rows = append(r.rows, []string{measure, ours.in(unit), against + ": " + theirs.in(unit), ratios.in(" ×"),
		fmt.Sprintf("%s %g ×", t.relation, t.bound), t.verdict(ratios.median())})
}

// excess adds a row whose target is for ours less theirs.
func (r *report) excess(measure, unit string, ours sample, against string, theirs sample, t target) {
	more := ours.with(theirs, func(a, b float64) float64 { return a - b })
	r.rows = append(r.rows, []string{measure, ours.in(unit), against + ": " + theirs.in(unit), more.in(unit + " more"),
		fmt.Sprintf("%s %g%s more", t.relation, t.bound, unit), t.verdict(more.median())})
}

// figure adds a row whose target is for ours alone.
func (r *report) figure(measure, unit string, ours sample, t target) {
	r.rows = append(r.rows, []string{measure, ours.in(unit), "", "", fmt.Sprintf("%s %g%s", t.relation, t.bound, unit), t.verdict(ours.median())})
}

// section adds a paragraph and, if there are rows, a table whose head is the first.
func (r *report) section(text string, rows ...[]string) {
	r.sections = append(r.sections, text+"\n")
	if len(rows) > 0 {
		r.sections = append(r.sections, table(rows[0], rows[1:]))
	}
}

func (r *report) print(w io.Writer) {
	parts := r.sections
	if len(r.rows) > 0 {
		parts = append([]string{table([]string{"Measure", "wf", "Against", "Ratio", "Target", "Met"}, r.rows)}, parts...)
	}
	fmt.Fprint(w, strings.Join(parts, "\n"))
}

func table(head []string, rows [][]string) string {
	var text strings.Builder
	for _, row := range append([][]string{head, slices.Repeat([]string{"---"}, len(head))}, rows...) {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String()
}
