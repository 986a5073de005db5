package table

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// A CSV file gives the same rows in pages as at once.
func FuzzCSV(f *testing.F) {
	f.Add("sep=;\r\na;b\r\n1,5;\"x\r\n\"\"y\"\r\n\r\n;z\r\n", "number?")
	f.Add("\xff\xfea\x00\n\x001\x00\n\x002\x00", "integer")
	f.Add("a, b\r28.03.2027, x\r01.04.2027, y,", "date:%d.%m.%Y")
	f.Fuzz(func(t *testing.T, text, cellType string) {
		files := newFiles()
		request := files.request(t, "a.csv", text, `{}`)
		if cellType != "" {
			request.Types = map[string]string{"a": cellType}
		}
		whole, err := ReadFile(t.Context(), files, request)
		// An unnamed column is only in the pages where it has content.
		if err != nil || len(whole.Rows) == 0 || whole.NextCursor != "" || strings.Contains(rowsText(whole), `"column_`) {
			return
		}
		if !json.Valid([]byte(rowsText(whole))) {
			t.Errorf("its rows are not JSON: %s", rowsText(whole))
		}
		request.Limit = 1
		paged, err := readInPages(t, files, request, func() {})
		if err != nil || rowsText(paged) != rowsText(whole) {
			t.Errorf("in pages it gives %v, %s; at once, %s", err, rowsText(paged), rowsText(whole))
		}
	})
}

// Any text reads back from the CSV and the workbook that wf writes.
func FuzzWrittenCell(f *testing.F) {
	for _, seed := range []string{"a;\"b\",\tc\r\n", " =1+1", "_x0041_\x07<&>", "_x005F\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) || len(text) > maxCellCharacters {
			return
		}
		quoted, _ := json.Marshal(text)
		data := `{"rows": [{"a": "x", "b": ` + string(quoted) + `}]}`
		csv, err := FormatCSV(dataOf(t, data), CSVStyle{})
		if err != nil {
			t.Fatal(err)
		}
		inCSV := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
		if isFormula(text) {
			inCSV = "'" + inCSV
		}
		if page, err := ParseCSV(csv, Options{}); err != nil || len(page.Rows) != 1 || page.Rows[0]["b"] != inCSV {
			t.Errorf("%q reads back as %q, %v", csv, page.Rows, err)
		}

		files := newFiles()
		page, err := ReadFile(t.Context(), files, files.request(t, "a.xlsx", formatWorkbook(t, data), `{}`))
		if err != nil || len(page.Rows) != 1 || page.Rows[0]["b"] != text {
			t.Errorf("the workbook reads back as %q, %v", page.Rows, err)
		}
	})
}

// A cursor that wf has not given is refused, or leads to rows of the same table.
func FuzzTableCursor(f *testing.F) {
	for _, seed := range []string{":1:-:0", ":2:file_2:0", ":2:file_2:5", ":0:file_1:0", ":1:file_2:9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		files := newFiles()
		request := files.request(t, "a.csv", "a\nx\nx\nx\nx\n", `{"limit": 1}`)
		if _, err := readInPages(t, files, request, func() {}); err != nil {
			t.Fatal(err)
		}
		request.Cursor = identifyTable(request.File, request.FileOptions) + rest
		page, err := ReadFile(t.Context(), files, request)
		if got := rowsText(page); err == nil && got != `[{"a":"x"}]` && got != `[]` {
			t.Errorf("it gives %s", got)
		}
	})
}

// A number in any format becomes a cell that the column of its kind can read.
func FuzzNumberFormat(f *testing.F) {
	f.Add(`dd\.mm\.yyyy hh:mm`, "46447.5", false)
	f.Add(`[h]:mm;[Red]"d"`, "1.75", true)
	f.Add(`00000`, "42", false)
	f.Add(`yyyy`, "2957010", true)
	f.Fuzz(func(t *testing.T, code, stored string, countsFrom1904 bool) {
		c := parseFormat(code).cell(stored, countsFrom1904)
		if c.kind == dateCell && isoDateCell(c.text).kind != dateCell {
			t.Errorf("%q is no date", c.text)
		}
		if _, err := (numberStyle{}).readNumber(c); c.kind == numberCell && err != nil {
			t.Error(err)
		}
	})
}
