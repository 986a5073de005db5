package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

// maxDetail is how much of an object or list is shown under a row, where the width is not known.
const maxDetail = 160

// titles are shorter than the members' names.
var titles = map[string]string{
	"capability_count": "capabilities", "resource_count": "resources", "prompt_count": "prompts",
	"trace_count": "steps", "duration_ms": "ms", "required_sources": "sources", "at": "time",
}

// minor are the members that a narrow table does without, the first ones first.
var minor = strings.Fields(`prompt_count resource_count auth_record artifact ended_at created_by updated_by started_by missed overlap
	trace_count origin created_at updated_at version timezone started_at at attempt`)

// items shows a page of a list: short members as columns, and the others under each row.
func (p Printer) items(list []json.RawMessage) []string {
	if len(list) == 0 {
		return []string{"(none)"}
	}
	var rows []object.Object
	for _, element := range list {
		row := object.Parse(element)
		if row == nil {
			return p.block(object.Encode(list))
		}
		rows = append(rows, latestOnly(tidy(row)))
	}
	if !slices.ContainsFunc(rows, func(row object.Object) bool { return string(row.Get("attempt")) != "1" }) {
		for i, row := range rows {
			rows[i] = row.With("attempt", nil)
		}
	}
	columns, dropped := p.layOut(columnsOf(rows))
	out := p.table(columns, func(i int) []string {
		return p.inset(4).details(slices.DeleteFunc(rows[i], func(m object.Member) bool {
			return slices.Contains(dropped, m.Name) || slices.ContainsFunc(columns, func(c column) bool { return c.name == m.Name })
		}))
	})
	if len(dropped) > 0 {
		out = append(out, p.note("No room for: "+strings.Join(dropped, ", "))...)
	}
	return out
}

// layOut chooses the columns that fit. The first names the row, and always
// stays. What is neither kept nor dropped goes under the rows.
func (p Printer) layOut(all []column) (kept []column, dropped []string) {
	var sentences []column
	for i, c := range all {
		c.title = Line(strings.ToUpper(cmp.Or(titles[c.name], strings.TrimSuffix(c.name, "_at"))))
		switch {
		case i == 0:
			kept = append(kept, c)
		case c.broken, isData(c.name):
		case c.widest > maxCell && p.Width == 0:
		case c.widest > maxCell, isProse(c.name):
			sentences = append(sentences, c)
		default:
			kept = append(kept, c)
		}
	}
	for _, name := range minor {
		if i := slices.IndexFunc(kept, func(c column) bool { return c.name == name }); i > 0 && !p.fits(tableWidth(kept)) {
			kept, dropped = slices.Delete(kept, i, i+1), append(dropped, name)
		}
	}
	for len(kept) > 1 && !p.fits(tableWidth(kept)) {
		kept = kept[:len(kept)-1]
	}
	for _, c := range sentences {
		if p.fits(tableWidth(kept) + len(gap) + c.width()) {
			kept = append(kept, c)
		}
	}
	return kept, dropped
}

func (p Printer) details(row object.Object) []string {
	var list []field
	for _, m := range row {
		failure := object.Parse(m.Value)
		_, isText := object.Text(m.Value)
		switch text, isShort := cell(m.Value); {
		case m.Name == "diagnostics":
		case m.Name == "error" && failure.Text("message") != "":
			list = append(list, p.field(object.Member{Name: m.Name, Value: object.Encode(failure.Text("code") + ": " + failure.Text("message"))}))
		case isData(m.Name):
			list = append(list, field{name: m.Name, short: CompactJSON(m.Value), fit: Printer.clipped})
		case isText || isShort:
			list = append(list, p.field(m))
		default:
			list = append(list, field{name: m.Name, short: text, fit: Printer.clipped})
		}
	}
	return append(p.fields(list), p.diagnostics(row.Get("diagnostics"))...)
}

func (p Printer) clipped(text string) []string {
	return []string{clip(text, cmp.Or(p.Width, maxDetail))}
}

// latestOnly keeps a trigger's row to its next time and its last firing.
func latestOnly(row object.Object) object.Object {
	if times := object.List(row.Get("next_times")); len(times) > 0 {
		row = row.With("next_times", nil).With("next", times[0])
	}
	if firings := object.List(row.Get("firings")); len(firings) > 0 {
		last := tidy(object.Parse(firings[0]))
		words := []string{last.Text("at"), last.Text("outcome"), last.Text("run"), last.Text("reason")}
		row = row.With("firings", nil).With("last_firing", object.Encode(strings.Join(strings.Fields(strings.Join(words, " ")), " ")))
	}
	return row
}
