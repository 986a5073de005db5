package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

// titles are shorter than the members' names.
var titles = map[string]string{
	"capability_count": "capabilities",
	"resource_count":   "resources",
	"prompt_count":     "prompts",
	"trace_count":      "steps",
	"duration_ms":      "ms",
	"required_sources": "sources",
	"at":               "time",
	"last_answer":      "answer",
	"latest_rerun":     "rerun",
	"open_interrupts":  "questions",
	"error_code":       "error",
}

// minorColumns are the members that a narrow table does without, in the order in which they go.
var minorColumns = []string{
	"prompt_count", "resource_count", "auth_record", "artifact", "ended_at", "created_by", "updated_by", "started_by",
	"missed", "overlap", "trace_count", "origin", "created_at", "updated_at", "version", "timezone", "started_at",
	"at", "attempt",
}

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
		rows = append(rows, latestOnly(tidy(answerFirst(withRerunStatus(row)))))
	}
	if allFirstAttempts(rows) {
		for i, row := range rows {
			rows[i] = row.With("attempt", nil)
		}
	}
	columns, dropped := p.chooseColumns(columnsOf(rows))
	isPlaced := func(m object.Member) bool {
		return indexOfColumn(columns, m.Name) >= 0 || slices.Contains(dropped, m.Name)
	}
	out := p.table(columns, func(i int) []string {
		return p.inset(4).details(slices.DeleteFunc(rows[i], isPlaced))
	})
	if len(dropped) > 0 {
		out = append(out, p.note("Columns left out: "+strings.Join(dropped, ", "))...)
	}
	return out
}

// withRerunStatus makes a column of a run's latest rerun.
func withRerunStatus(row object.Object) object.Object {
	rerun := row.Get("latest_rerun")
	if rerun == nil {
		return row
	}
	return row.With("latest_rerun", withRejections(object.Parse(rerun)).Get("status"))
}

func allFirstAttempts(rows []object.Object) bool {
	for _, row := range rows {
		if string(row.Get("attempt")) != "1" {
			return false
		}
	}
	return true
}

// chooseColumns keeps the columns that fit. The first names the row, and always
// stays. What is neither kept nor dropped goes under the rows.
func (p Printer) chooseColumns(all []column) (kept []column, dropped []string) {
	var wide []column // These get what width is left at the end.
	for i, c := range all {
		c.title = titleOf(c.name)
		if i == 0 {
			kept = append(kept, c)
			continue
		}
		if p.belongsUnderRow(c) {
			continue
		}
		if c.widest > maxCell || isProse(c.name) {
			wide = append(wide, c)
		} else {
			kept = append(kept, c)
		}
	}
	for _, name := range minorColumns {
		i := indexOfColumn(kept, name)
		if i > 0 && !p.fits(tableWidth(kept)) {
			kept = slices.Delete(kept, i, i+1)
			dropped = append(dropped, name)
		}
	}
	for len(kept) > 1 && !p.fits(tableWidth(kept)) {
		kept = kept[:len(kept)-1]
	}
	for _, c := range wide {
		if p.fits(tableWidth(kept) + len(gap) + c.width()) {
			kept = append(kept, c)
		}
	}
	return kept, dropped
}

func titleOf(name string) string {
	title := cmp.Or(titles[name], strings.TrimSuffix(name, "_at"))
	return Line(strings.ToUpper(title))
}

// belongsUnderRow reports whether a member is no column, however few the others are.
func (p Printer) belongsUnderRow(c column) bool {
	mayNotFit := c.widest > maxCell && p.Width == 0
	return c.needsLines || isData(c.name) || c.name == "log" || slices.Contains(modelMembers, c.name) || mayNotFit
}

// details shows the members that go under a row.
func (p Printer) details(row object.Object) []string {
	var list []field
	for _, m := range row.With("diagnostics", nil) {
		list = append(list, p.detailField(m))
	}
	return append(p.fields(list), p.diagnostics(row.Get("diagnostics"))...)
}

// detailField cuts an object or a list to one line, so that a row stays short.
func (p Printer) detailField(m object.Member) field {
	if failure := object.Parse(m.Value); m.Name == "error" && failure.Text("message") != "" {
		return proseField(m.Name, failure.Text("code")+": "+failure.Text("message"))
	}
	_, isText := object.Text(m.Value)
	_, isShort := cell(m.Value)
	if !isData(m.Name) && (isText || isShort || m.Name == "warnings" || m.Name == "log") {
		return p.memberField(m)
	}
	return field{name: m.Name, short: CompactJSON(m.Value), fit: Printer.clipped}
}
