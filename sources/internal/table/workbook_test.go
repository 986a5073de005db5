package table

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The files in testdata were saved by LibreOffice: see make_workbooks.py there.

const (
	orders = `[{"day":"2027-03-01","item":"Käse","price":"1234.5","zip":"01067"},` +
		`{"day":"2028-02-29","item":"Tee","price":"-2","zip":"04109"}]`
	ordersPart = "xl/worksheets/sheet2.xml"
)

func TestWorkbooksThatLibreOfficeSaved(t *testing.T) {
	for _, c := range [][2]string{
		{`{}`, orders}, // The first sheet is hidden.
		{`{"sheet":"Settings"}`, `[{"secret":"x"}]`},
		{`{"sheet":"gaps"}`, orders},
		{`{"sheet":"Titled"}`, `row 1 looks like a title`},
		{`{"sheet":"Titled","skip_lines":2}`, orders},
		{`{"sheet":"Titled","skip_lines":4,"columns":["item","zip","day","price"]}`, orders},
		{`{"sheet":"Empty"}`, `[]`},
		{`{"skip_lines":3}`, `the sheet is empty (this is the sheet "Orders"; "sheet" can name another, such as "Gaps")`},
		{`{"types":{"c":"number"}}`, `known: item, zip, day, price (this is the sheet "Orders"`},
		{`{"sheet":"Order"}`, `no sheet "Order"; did you mean "Orders"?`},
		{`{"sheet":"Holes"}`, `[{"a":"1","b":"2","c":"3"},{"a":"4","b":"","c":"x"},{"a":"5","b":"","c":""}]`},
		{`{"sheet":"Holes","types":{"c":"integer?"}}`, `row 4, column "c": "x" is not a number`},
		{`{"types":{"day":"date:%d.%m.%Y","price":"number","zip":"integer"},"decimal":","}`,
			`[{"day":"2027-03-01","item":"Käse","price":1234.5,"zip":1067},{"day":"2028-02-29","item":"Tee","price":-2,"zip":4109}]`},
		{`{"sheet":"Kinds"}`, `[{"clock":"09:05:00","error":"#DIV/0!","escape":"_x0041_","hours":"36:30:00","joined":"ab",` +
			`"lines":"first\nsecond","long":"123456789012345","moment":"2027-03-28T14:30:15","next_day":"2027-03-02","nothing":"",` +
			`"other_sheet":"1232.5","percent":"0.19","rich":"one bold & word","sum":"0.3","tiny":"0.00000012","truth":"true"}]`},
		{`{"sheet":"Kinds","types":{"error":"number"}}`, `row 2, column "error": "#DIV/0!" is not a number`},
	} {
		wantRead(t, "orders.xlsx", fixture(t, "orders.xlsx"), c[0], c[1])
	}
	wantRead(t, "download", fixture(t, "from_1904.xlsx"), `{}`, orders)
}

func TestCellsAsOtherProgramsStoreThem(t *testing.T) {
	const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-407]mmm"/>` +
		`<numFmt numFmtId="165" formatCode="[Red]0.0\ \d_s"/></numFmts>` +
		`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`
	base := withPart(t, fixture(t, "orders.xlsx"), "xl/styles.xml", styles)
	for _, c := range [][2]string{
		{`<c><v>1.1000000000000001</v></c>`, `[{"v":"1.1"}]`},
		{`<c><v>1.5E+20</v></c>`, `[{"v":"150000000000000000000"}]`},
		{`<c s="1"><v>46447</v></c>`, `[{"v":"2027-03-01"}]`},
		{`<c s="1"><v>1</v></c>`, `[{"v":"1900-01-01"}]`},
		{`<c s="2"><v>46447</v></c>`, `[{"v":"2027-03-01"}]`},
		{`<c s="3"><v>46447</v></c>`, `[{"v":"46447"}]`},
		{`<c t="d"><v>2027-03-01</v></c>`, `[{"v":"2027-03-01"}]`},
		{`<c t="inlineStr"><is><t>東京</t><rPh><t>トウキョウ</t></rPh></is></c>`, `[{"v":"東京"}]`},
		{`<c><f>1+1</f><v/></c>`, `the formula in A1 has no stored result`},
		{`<c t="s"><v>9999</v></c>`, `damaged: it has no text number 9999`},
		{`<c r="ZZZZZZZZZZZZZZZZ1"><v>1</v></c>`, `damaged: row 1 has a cell that is out of place`},
	} {
		sheet := `<worksheet><sheetData><row>` + c[0] + `</row></sheetData></worksheet>`
		wantRead(t, "a.xlsx", withPart(t, base, ordersPart, sheet), `{"columns":["v"]}`, c[1])
	}
}

func TestTextsBeyondMemoryAreReadFromDisk(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var texts, rows strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&texts, "<si><t>%01000d</t></si>", i)
	}
	var want []string
	for _, i := range []int{2999, 0, 1048, 1049, 2000} {
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c></row>`, i)
		want = append(want, fmt.Sprintf(`{"v":"%01000d"}`, i))
	}
	book := withPart(t, fixture(t, "orders.xlsx"), "xl/sharedStrings.xml", "<sst>"+texts.String()+"</sst>")
	book = withPart(t, book, ordersPart, "<worksheet><sheetData>"+rows.String()+"</sheetData></worksheet>")
	wantRead(t, "a.xlsx", book, `{"columns":["v"]}`, "["+strings.Join(want, ",")+"]")
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}

func TestBadFilesGetAClearError(t *testing.T) {
	book := fixture(t, "orders.xlsx")
	content := strings.Index(book, ordersPart) + len(ordersPart)
	for _, c := range [][3]string{
		{"a.xlsx", book[:len(book)/2], `the file "a.xlsx": the workbook is truncated or damaged`},
		{"a.xlsx", book[:content+400] + "garbage" + book[content+407:], "truncated or damaged"},
		{"a.xlsx", withPart(t, book, ordersPart, `<worksheet><sheetData><row><c><v>1</v></c></row>`), "truncated or damaged"},
		{"a.xlsx", withPart(t, book, ordersPart, strings.Repeat(" ", 17<<20)), "unpacks to more than 100 times its size"},
		{"a.xlsx", "", "it has 0 bytes"},
		{"a.xlsx", "a,b\n1,2", `named like a workbook, but is not one: it begins with "a,b\n1,2"`},
		{"a.csv", book, "named like CSV, but is a workbook"},
		{"a.xlsx", fixture(t, "orders.xls"), "an old .xls workbook"},
		{"a.ods", fixture(t, "orders.ods"), "not an Excel workbook; save it as .xlsx"},
		{"a.csv", "\n<!DOCTYPE html>\n<title>Log in</title>", "a web page, not a table"},
		{"a.csv", "%PDF-1.7\n", "a PDF, not a table"},
	} {
		wantRead(t, c[0], c[1], `{}`, c[2])
	}
}

// awkward has cells that a spreadsheet would change or run if they were typed into it.
const awkward = `{"columns":["=name","value"],"rows":[
	{"=name":"=1+1","value":-1234.5}, {"=name":"007","value":123456789012}, {"=name":"1.3.2027","value":9007199254740993},
	{"=name":" <a> & é\nb","value":true}, {"=name":"_x0041_","value":null}, {"=name":"@x","value":{"k": [1]}}]}`

func formatWorkbook(t *testing.T, data string) string {
	t.Helper()
	book, err := FormatWorkbook(dataOf(t, data))
	if err != nil {
		t.Fatal(err)
	}
	return string(book)
}

func TestAWrittenWorkbookReadsBack(t *testing.T) {
	wantRead(t, "a.xlsx", formatWorkbook(t, awkward), `{}`, `[{"=name":"=1+1","value":"-1234.5"},{"=name":"007","value":"123456789012"},`+
		`{"=name":"1.3.2027","value":"9007199254740993"},{"=name":" <a> & é\nb","value":"true"},{"=name":"_x0041_","value":""},`+
		`{"=name":"@x","value":"{\"k\":[1]}"}]`)
	const controls = `[{"a":"\u0000\u0007\r\n_x005F_x0041_"}]`
	wantRead(t, "a.xlsx", formatWorkbook(t, `{"rows":`+controls+`}`), `{}`, controls)
	wantRead(t, "a.xlsx", formatWorkbook(t, `{"rows":[]}`), `{}`, `[]`)

	_, err := FormatWorkbook(dataOf(t, `{"rows":[{"a":"`+strings.Repeat("x", maxCellCharacters+1)+`"}]}`))
	if err == nil || !strings.Contains(err.Error(), `rows[0], column "a": a cell of a workbook holds at most 32767`) {
		t.Errorf("a long cell gives %v", err)
	}
}

// testdata/written.xlsx is what LibreOffice last opened, and written.csv is what it found there, with only text in quotes.
// So this test needs LibreOffice only when the writer changes: run it with WF_TEST_SOFFICE set to the program.
func TestLibreOfficeOpensAWrittenWorkbook(t *testing.T) {
	book := formatWorkbook(t, awkward)
	if soffice := os.Getenv("WF_TEST_SOFFICE"); soffice != "" {
		path := filepath.Join("testdata", "written.xlsx")
		if err := os.WriteFile(path, []byte(book), 0o644); err != nil {
			t.Fatal(err)
		}
		convert := exec.Command(soffice, "-env:UserInstallation=file://"+t.TempDir(), "--headless",
			"--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,true", "--outdir", "testdata", path)
		if output, err := convert.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	if unpacked(t, book) != unpacked(t, fixture(t, "written.xlsx")) {
		t.Error("the writer has changed: run this test with WF_TEST_SOFFICE=soffice")
	}
	const want = `"=name","value"
"=1+1",-1234.5
"007",123456789012
"1.3.2027","9007199254740993"
" <a> & é
b",TRUE
"_x0041_",
"@x","{""k"":[1]}"
`
	if got := fixture(t, "written.csv"); got != want {
		t.Errorf("LibreOffice found:\n%s", got)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="B2" t="s"><v>1</v></c><c s="1"><f>A1</f><v>46447.5</v></c></row><row><c t="d"><v>2027-03-01</v></c></row>`)
	f.Add(`<row><c t="inlineStr"><is><r><t>_x0041_</t></r></is></c></row><row><c t="b"><v>1</v></c><c><v>-1e300</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		files := newFiles()
		book := withPart(t, fixture(t, "orders.xlsx"), ordersPart, "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
		request := files.request(t, "a.xlsx", book, `{"columns":["a","b","c"],"types":{"c":"date?"}}`)
		whole, err := ReadFile(t.Context(), files, request)
		if err != nil || len(whole.Rows) == 0 || len(whole.Columns) > 3 {
			return
		}
		request.Limit = 1
		paged, err := readInPages(t, files, request, func() {})
		if err != nil || rowsText(paged) != rowsText(whole) {
			t.Errorf("in pages it gives %v, %s; at once, %s", err, rowsText(paged), rowsText(whole))
		}
	})
}
