package table

import (
	"fmt"
	"strings"
	"testing"
)

// readInPages returns the rows of all pages, and calls between after each but the last.
func readInPages(t *testing.T, files *memoryFiles, request Request, between func()) (all Page, err error) {
	t.Helper()
	for {
		page, err := ReadFile(t.Context(), files, request)
		if err != nil {
			return all, err
		}
		if len(page.Rows) == 0 || len(page.Rows) > request.Limit {
			t.Errorf("a page has %d rows, with a limit of %d", len(page.Rows), request.Limit)
		}
		all.Rows = append(all.Rows, page.Rows...)
		if page.NextCursor == "" {
			return all, nil
		}
		request.Cursor = page.NextCursor
		between()
	}
}

func TestPagesGiveEachRowOnceAndConvertOnce(t *testing.T) {
	var rows []string
	for i := range 12 {
		rows = append(rows, fmt.Sprintf(`{"n":%d.5,"text":"é\n%d"}`, i, i))
	}
	want := "[" + strings.Join(rows, ",") + "]"
	data := `{"rows":` + want + `}`
	text, _ := FormatCSV(dataOf(t, data), CSVStyle{ForExcel: true})

	for name, content := range map[string]string{"a.csv": text + "\r\n,\r\n", "a.xlsx": formatWorkbook(t, data)} {
		for limit, conversions := range map[int]int{1: 1, 4: 1, 5: 1, 12: 0, 13: 0} {
			files := newFiles()
			request := files.request(t, name, content, fmt.Sprintf(`{"limit":%d,"types":{"n":"number"}}`, limit))
			all, err := readInPages(t, files, request, func() {})
			if got := rowsText(all); got != want || err != nil || files.puts != 1+conversions {
				t.Errorf("%s by %d: %d files are stored, and it gives %v, %s", name, limit, files.puts, err, got)
			}

			all, err = readInPages(t, files, request, func() { // Retention deletes the converted table.
				clear(files.files)
				files.files[request.File.ID] = request.File
			})
			if got := rowsText(all); got != want || err != nil {
				t.Errorf("%s by %d, converted anew: %v, %s", name, limit, err, got)
			}
		}
	}
}

func TestALaterPageNamesTheLineOfTheFile(t *testing.T) {
	for last, want := range map[string]string{
		"x":    `line 7, column "n": "x" is not a number`,
		"4,5":  `line 7: the row has 2 cells`,
		"\"4":  `line 7: extraneous or missing "`,
		"\xff": `line 7 is not UTF-8`,
	} {
		files := newFiles()
		request := files.request(t, "a.csv", "Title\nn\n1\n\n2\n3\n"+last, `{"limit":1,"skip_lines":1,"types":{"n":"number"}}`)
		if _, err := readInPages(t, files, request, func() {}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestACursorBelongsToItsTable(t *testing.T) {
	files := newFiles()
	request := files.request(t, "a.csv", "a\n1\n2", `{"limit":1}`)
	first, err := ReadFile(t.Context(), files, request)
	if err != nil {
		t.Fatal(err)
	}
	otherFile := strings.Replace(first.NextCursor, notConverted, request.File.ID, 1)
	for _, c := range [][2]string{{"a\n1\n3", first.NextCursor}, {"a\n1\n2", "2"}, {"a\n1\n2", otherFile}} {
		wantRead(t, "a.csv", c[0], fmt.Sprintf(`{"cursor":%q}`, c[1]), `"cursor" is not a next_cursor of this file`)
	}
}
