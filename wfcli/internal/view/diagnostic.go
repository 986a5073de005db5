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

func (p Printer) diagnostic(d diag.Diagnostic) []string {
	place, severity := p.place(d), Line(string(d.Severity))
	head := p.paint(verdictStyle("severity", severity), severity+"["+Line(d.Code)+"]")
	if place.File != "" {
		head = p.paint(bold, place.String()) + ": " + head
	}
	var where string
	if d.Path != "" {
		where = " at " + d.Path
	}
	if d.Step != "" {
		where += " (step " + d.Step + ")"
	}
	inner := p.inset(2)
	below := inner.prose(d.Message)
	if where = Line(where); p.fits(width(head + where)) {
		head += where
	} else if where != "" {
		below = append(inner.note(where[1:]), below...)
	}
	if excerpt := strings.TrimSpace(strings.ReplaceAll(place.Text, "\t", " ")); excerpt != "" {
		mark := p.paint(faint, fmt.Sprintf("%d | ", place.Line))
		below = append(below, hang(mark, inner.inset(width(mark)).clipped(Line(excerpt)))...)
	}
	if len(d.Fix) > 0 {
		below = append(below, p.paint(faint, "fix:")+" "+CompactJSON(object.Encode(d.Fix)))
	}
	return append([]string{head}, indent(below)...)
}
