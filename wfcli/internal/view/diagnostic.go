package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/wfcli/internal/object"
)

// Place is where a diagnostic points. The zero Place is nowhere.
type Place struct {
	File string
	// Line is 0 if it is not known.
	Line int
	// Text is that line, or "" if it is not to be shown.
	Text string
}

// String returns "file:line", which editors jump to.
func (p Place) String() string {
	if p.Line > 0 {
		return fmt.Sprintf("%s:%d", Line(p.File), p.Line)
	}
	return Line(p.File)
}

func (p Printer) place(d diag.Diagnostic) Place {
	if p.Locate == nil {
		return Place{}
	}
	return p.Locate(d)
}

// diagnostics shows a list with a paragraph for each. An element of another shape is shown as data.
func (p Printer) diagnostics(data json.RawMessage) []string {
	var each [][]string
	for _, element := range object.List(data) {
		var d diag.Diagnostic
		if json.Unmarshal(element, &d) != nil {
			each = append(each, p.block(element))
			continue
		}
		each = append(each, p.diagnostic(d))
	}
	return paragraphs(each...)
}

// diagnostic shows "file:line: severity[code] at path", and below that the message, the line and the fix.
func (p Printer) diagnostic(d diag.Diagnostic) []string {
	place := p.place(d)
	severity := Line(string(d.Severity))
	head := p.paint(statusStyle("severity", severity), severity+"["+Line(d.Code)+"]")
	if place.File != "" {
		head = p.paint(bold, place.String()) + ": " + head
	}
	inner := p.inset(2)
	var below []string
	if where := pathAndStep(d); where != "" {
		if p.fits(width(head + " " + where)) {
			head += " " + where
		} else {
			below = inner.note(where)
		}
	}
	below = append(below, inner.prose(d.Message)...)
	below = append(below, inner.excerpt(place)...)
	if len(d.Fix) > 0 {
		below = append(below, p.paint(faint, "fix:")+" "+CompactJSON(object.Encode(d.Fix)))
	}
	return append([]string{head}, indent(below)...)
}

// pathAndStep returns "at /steps/0 (step read)", or as much of that as the diagnostic has.
func pathAndStep(d diag.Diagnostic) string {
	var parts []string
	if d.Path != "" {
		parts = append(parts, "at "+d.Path)
	}
	if d.Step != "" {
		parts = append(parts, "(step "+d.Step+")")
	}
	return Line(strings.Join(parts, " "))
}

// excerpt quotes the line at a place, after its number.
func (p Printer) excerpt(place Place) []string {
	text := strings.TrimSpace(strings.ReplaceAll(place.Text, "\t", " "))
	if text == "" {
		return nil
	}
	number := p.paint(faint, fmt.Sprintf("%d | ", place.Line))
	return hang(number, p.inset(width(number)).clipped(Line(text)))
}
