package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// target is a bound on a figure.
type target struct {
	// relation and bound are what the report prints, such as "at least" and 3.
	relation string
	bound    float64
	isMet    func(x float64) bool
}

func atLeast(bound float64) target {
	return target{relation: "at least", bound: bound, isMet: func(x float64) bool { return x >= bound }}
}

func atMost(bound float64) target {
	return target{relation: "at most", bound: bound, isMet: func(x float64) bool { return x <= bound }}
}

func under(bound float64) target {
	return target{relation: "under", bound: bound, isMet: func(x float64) bool { return x < bound }}
}

func (t target) format(unit string) string { return fmt.Sprintf("%s %g%s", t.relation, t.bound, unit) }

// verdict judges a sample by its median.
func (t target) verdict(s sample) string {
	median := s.median()
	switch {
	case math.IsNaN(median):
		return "not measured"
	case t.isMet(median):
		return "yes"
	}
	return "**no**"
}

var targetColumns = []string{"Measure", "wf", "Against", "Ratio", "Target", "Met"}

// report is the table of targets, and the sections that follow it.
type report struct {
	// Each row has a cell for each of targetColumns.
	rows     [][]string
	sections []string
}

// ratio adds a row whose target is for ours divided by theirs. against names the other side.
func (r *report) ratio(name, unit string, ours sample, against string, theirs sample, t target) {
	ratios := ours.dividedBy(theirs)
	r.rows = append(r.rows, []string{
		name,
		ours.format(unit),
		against + ": " + theirs.format(unit),
		ratios.format(" ×"),
		t.format(" ×"),
		t.verdict(ratios),
	})
}

// excess adds a row whose target is for ours minus theirs.
func (r *report) excess(name, unit string, ours sample, against string, theirs sample, t target) {
	differences := ours.minus(theirs)
	r.rows = append(r.rows, []string{
		name,
		ours.format(unit),
		against + ": " + theirs.format(unit),
		differences.format(unit + " more"),
		t.format(unit + " more"),
		t.verdict(differences),
	})
}

// figure adds a row whose target is for ours alone.
func (r *report) figure(name, unit string, ours sample, t target) {
	r.rows = append(r.rows, []string{name, ours.format(unit), "", "", t.format(unit), t.verdict(ours)})
}

// section adds a paragraph. If there are rows, a table follows it, with the first row as its header.
func (r *report) section(text string, rows ...[]string) {
	r.sections = append(r.sections, text+"\n")
	if len(rows) > 0 {
		r.sections = append(r.sections, markdownTable(rows[0], rows[1:]))
	}
}

func (r *report) print(w io.Writer) {
	var parts []string
	if len(r.rows) > 0 {
		parts = append(parts, markdownTable(targetColumns, r.rows))
	}
	parts = append(parts, r.sections...)
	fmt.Fprint(w, strings.Join(parts, "\n"))
}

func markdownTable(header []string, rows [][]string) string {
	var text strings.Builder
	writeRow := func(cells []string) { fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | ")) }
	writeRow(header)
	writeRow(slices.Repeat([]string{"---"}, len(header)))
	for _, row := range rows {
		writeRow(row)
	}
	return text.String()
}
