package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestCSVAsProgramsWriteIt(t *testing.T) {
	const tea = `[{"item":"Tee","price":"1,5"},{"item":"Kaffee","price":"2,25"}]`
	for _, c := range [][3]string{
		{"item,qty\nmug,2,\ncup,3, ,\n", `{}`, `[{"item":"mug","qty":"2"},{"item":"cup","qty":"3"}]`},
		{"item,qty\nmug,2\ncup,3,,x\n", `{}`, `line 3: the row has 4 cells, and the header has 2`},
		{"Tee;1,5\nKaffee;2,25", `{"columns":["item","price"]}`, `pass "delimiter"`},
		{"Tee;1,5\nKaffee;2,25", `{"columns":["item","price"],"delimiter":";"}`, tea},
		{"1,5;2,5\n3,5;4,5", `{"columns":["a","b"]}`, `pass "delimiter"`},
		{"Ware;Preis, netto\nTee;1,5", `{}`, `pass "delimiter"`},
		{"a;b,1\nc,2", `{"columns":["k","v"]}`, `[{"k":"a;b","v":"1"},{"k":"c","v":"2"}]`},
		{"Bank;;\nMai;;\nitem;price;vat\nTee;1,5;7", `{}`, `line 1 looks like a title`},
		{"Bank\r\nMai\r\nitem;price\r\nTee;1,5\rKaffee;2,25\r\n", `{"skip_lines":2}`, tea},
		{"a,b\n1,2\n3,\"the file was cu", `{}`, `line 3: extraneous or missing "`},
		{"a,b,c\n1,2,3\n4,5", `{}`, `line 3: the row has 2 cells, and the header has 3`},
		{"a\tb\nx\t1,234", `{"types":{"b":"number"}}`, `"1,234" may be 1234 or 1.234: pass "decimal"`},
		{"a|b\nx|1.234", `{"types":{"b":"number"}}`, `"1.234" may be 1.234 or 1234: pass "decimal"`},
		{"a\tb\nx\t1.25", `{"types":{"b":"number"}}`, `[{"a":"x","b":1.25}]`},
		{"b\n1,50\n2,50", `{"types":{"b":"number"},"decimal":","}`, `[{"b":1.50},{"b":2.50}]`},
		{"1,50\n2,50", `{"columns":["b"],"decimal":","}`, `[{"b":"1,50"},{"b":"2,50"}]`},
		{"a,b\nx,\"1,50\"", `{"types":{"b":"number"},"decimal":","}`, `[{"a":"x","b":1.50}]`},
		{"", `{"types":{"a":"number"}}`, `[]`},
	} {
		wantRead(t, "a.csv", c[0], c[1], c[2])
	}
}

func TestEncodings(t *testing.T) {
	const want = `[{"ä":"€"}]`
	for _, c := range [][3]string{
		{"\ufeffä\n€", `{}`, want},
		{"\ufeffä\n€", `{"encoding":"windows-1252"}`, want},
		{"ä\n€", `{"encoding":"windows-1252"}`, want},
		{"a\nü\n\x80", `{"encoding":"windows-1252"}`, `[{"a":"Ã¼"},{"a":"€"}]`},
		{"a\x00\n\x00b\x00", `{"encoding":"utf-16le"}`, `[{"a":"b"}]`},
		{"\xe4\n\x80", `{"encoding":"windows-1252"}`, want},
		{"\xff\xfe\xe4\x00\r\x00\n\x00\xac\x20", `{}`, want},
		{"a\nb\n\x80", `{}`, `the file "a.csv": line 3 is not UTF-8: pass "encoding"`},
		{"a\nb\n\x80", `{"encoding":"utf-8"}`, `line 3 is not UTF-8`},
		{"a\x00\n\x00b\x00", `{}`, `line 1 has zero bytes`},
		{"a", `{"encoding":"ansi"}`, `doesn't know the encoding "ansi"`},
	} {
		wantRead(t, "a.csv", c[0], c[1], c[2])
	}
}

func TestTypes(t *testing.T) {
	for _, c := range [][4]string{
		{`number`, `,`, `-1.234,50`, `-1234.50`},
		{`number`, ``, `1,234.50`, `1234.50`},
		{`number`, ``, `1,5`, `line 2, column "v": "1,5" has a decimal comma: pass "decimal": ","`},
		{`number`, ``, `1.234`, `"1.234" may be 1.234 or 1234: pass "decimal"`},
		{`number`, `.`, `1.234`, `1.234`},
		{`number`, `,`, `1.5`, `"1.5" is not a number`},
		{`number`, ``, `n/a`, `line 2, column "v": "n/a" is not a number`},
		{`number`, ``, ` `, `the cell is empty; to get null for it, give the column the type "number?"`},
		{`number?`, ``, ` `, `null`},
		{`integer`, ``, `9007199254740993`, `9007199254740993`},
		{`integer`, `,`, `007,00`, `7`},
		{`integer`, `,`, `7,5`, `"7,5" is not an integer`},
		{`integer`, ``, `1.2E+11`, `is not an integer`},
		{`boolean`, ``, `TRUE`, `true`},
		{`boolean`, ``, `maybe`, `"maybe" is not true, false`},
		{`string`, ``, ``, `""`},
		{`string?`, ``, ``, `null`},
		{`date`, ``, ` 2027-03-01`, `"2027-03-01"`},
		{`date`, ``, `03/04/2027`, `give a type such as "date:%d.%m.%Y"`},
		{`date:%d.%m.%Y`, ``, `01.03.2027`, `"2027-03-01"`},
		{`date:%d.%m.%Y`, ``, `1.3.2027`, `"2027-03-01"`},
		{`date:%d.%m.%Y %H:%M`, ``, `01.03.2027 23:30`, `"2027-03-01"`},
		{`date:%d.%m.%Y`, ``, `30.02.2027`, `"30.02.2027" is not a date of the form %d.%m.%Y`},
		{`date:%d.%m.%Y`, ``, `01.03.27`, `is not a date`},
		{`date:%d.%m.`, ``, `01.03.`, `has no year`},
		{`date:DD.MM.YYYY`, ``, `01.03.2027`, `has no strftime directive`},
		{`date?:%d.%m.%Y`, ``, ``, `null`},
	} {
		want := c[3]
		if isValue := !strings.Contains(want, " "); isValue {
			want = `[{"id":"01","v":` + want + `}]`
		}
		wantRead(t, "a.csv", "id;v\n01;"+c[2], fmt.Sprintf(`{"types":{"v":%q},"decimal":%q}`, c[0], c[1]), want)
	}
	wantRead(t, "a.csv", "id,v\n1,1.234", `{"types":{"v":"number"}}`, `[{"id":"1","v":1.234}]`)
	wantRead(t, "a.csv", "Betrag\n1", `{"types":{"betrag":"number"}}`, `"betrag", which is not a column; did you mean "Betrag"?`)
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	wantRead(t, "a.csv", "a\n\""+strings.Repeat("x", maxRowBytes+2<<20), `{"delimiter":","}`, "a row exceeds 16 MiB")
}

func TestCSVForExcel(t *testing.T) {
	got, err := FormatCSV(dataOf(t, `{"rows":[{"a":"=1+1","b":"é\nx"}]}`), CSVStyle{ForExcel: true})
	if want := "\ufeffa,b\r\n'=1+1,\"é\nx\"\r\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestATableOfTooManySmallCellsIsRefused(t *testing.T) {
	wide := "a" + strings.Repeat(",", maxRowCells-1)
	wantRead(t, "a.csv", "a\n"+wide, `{}`, `[{"a":"a"}]`)
	wantRead(t, "a.csv", "a\n"+wide+",", `{}`, "a row has more than 100000 cells")
	if _, err := ParseCSV("a\n\""+wide+",\"", Options{}); err != nil {
		t.Errorf("delimiters in quotes gave %v", err)
	}

	for _, width := range []int{1, 1000} {
		filled := row{cells: slices.Repeat([]cell{{text: "1"}}, width)}
		endless := &reader{layout: layout{IsSheet: true}, source: func() (row, error) { return filled, nil }}
		if _, err := endless.readRows(math.MaxInt); err == nil || !strings.Contains(err.Error(), "1048576 rows or 5000000 cells") {
			t.Errorf("rows of %d cells gave %v", width, err)
		}
	}
}
