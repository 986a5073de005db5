package e2e_test

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestBankReport(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "bank_report")
	inbox := harness.StartMailpit(t)
	p.Write(harness.ConfigName, strings.Replace(p.Read(harness.ConfigName), "1025", fmt.Sprint(inbox.SMTPPort), 1))

	const sums = `[{"Kategorie":"Gehalt","Summe":3250},{"Kategorie":"Mobilität","Summe":-58},` +
		`{"Kategorie":"Lebensmittel","Summe":-113.5},{"Kategorie":"Wohnen","Summe":-1320.7}]`
	_, reply := followReadme(t, p)
	reply("publish").Want(t, "diagnostics", "[]")
	reply("umsaetze.csv").Want(t, "output/sums", sums)
	reply("umsaetze.xlsx").Want(t, "output/sums", sums)

	inbox.Get("messages").Want(t, "total", "2", "messages/1/Subject", "Bookings up to 2027-03-27")
	mail := inbox.Get("message/latest").Want(t, "Subject", "Bookings up to 2027-03-27", "Attachments/0/FileName", "kategorien.xlsx",
		"Attachments/0/ContentType", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
	p.Write("received.xlsx", inbox.Text(fmt.Sprintf("message/%s/part/%s", mail.At("ID"), mail.At("Attachments/0/PartID"))))
	received := p.WF("file", "put", "received.xlsx").Reply(t, 0)
	input := fmt.Sprintf(`{"file": %s, "types": {"Summe": "number"}}`, received)
	p.WF("cap", "call", "wf.file.read_table", "--input", input).Reply(t, 0).Want(t, "output/rows", sums)

	p.Write("broken.csv", strings.Replace(p.Read("umsaetze.csv"), "-86,20", "offen", 1))
	failed := p.WF("run", "start", "bank_report.default", "--file", "export=broken.csv").Reply(t, 1)
	wantText(t, failed.At("error/message").String(), `line 8, column "Betrag": "offen" is not a number`)
}

// sumInPages is a loop that holds one page of input.table at a time. It takes the size of a page, and a step to run after each.
func sumInPages(limit int, afterEach string) string {
	return fmt.Sprintf(`{"workflow": {"name": "sum",
		"input_schema": {"type": "object", "required": ["table"], "properties": {"table": {"$ref": "wf:file"}}},
		"state_schema": {"properties": {"total": {"type": "number", "reducer": "add", "default": 0}}},
		"steps": [
			{"id": "page", "use": "wf.file.read_table", "set": {"total": "${sum(steps.page.rows.map(r, r.amount))}"},
			 "input": {"file": "${input.table}", "cursor": "${steps.?page.next_cursor}", "limit": %d,
			           "types": {"id": "integer", "day": "date", "amount": "number"}}},
			%s
			{"id": "more", "if": "${has(steps.page.next_cursor)}", "next": "page"}],
		"output": "${state.total}"}}`, limit, afterEach)
}

// ledgerTotal is the sum of the amounts in a table of ledgerCSV or ledgerWorkbook, for an even count.
func ledgerTotal(rows int) string { return fmt.Sprint(rows * rows / 2) }

func ledgerCSV(_ testing.TB, rows int) string {
	var text strings.Builder
	text.WriteString("id,day,customer,amount\n")
	for i := range rows {
		fmt.Fprintf(&text, "%d,2027-03-01,Customer number %[1]d,%[1]d.5\n", i)
	}
	return text.String()
}

// ledgerWorkbook puts the rows of ledgerCSV into the example's workbook, in the way that spreadsheets store them.
func ledgerWorkbook(t testing.TB, rows int) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	writers := map[string]func(io.Writer){
		"xl/styles.xml": func(w io.Writer) {
			fmt.Fprint(w, `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`)
		},
		"xl/sharedStrings.xml": func(w io.Writer) {
			fmt.Fprint(w, `<sst><si><t>id</t></si><si><t>day</t></si><si><t>customer</t></si><si><t>amount</t></si>`)
			for i := range rows {
				fmt.Fprintf(w, `<si><t>Customer number %d</t></si>`, i)
			}
			fmt.Fprint(w, `</sst>`)
		},
		"xl/worksheets/sheet1.xml": func(w io.Writer) {
			fmt.Fprint(w, `<worksheet><sheetData><row>`)
			for i := range 4 {
				fmt.Fprintf(w, `<c t="s"><v>%d</v></c>`, i)
			}
			for i := range rows {
				fmt.Fprintf(w, `</row><row r="%d"><c r="A%[1]d"><v>%d</v></c><c r="B%[1]d" s="1"><v>46447</v></c>`+
					`<c r="C%[1]d" t="s"><v>%[3]d</v></c><c r="D%[1]d"><v>%[2]d.5</v></c>`, i+2, i, i+4)
			}
			fmt.Fprint(w, `</row></sheetData></worksheet>`)
		},
	}
	example, err := zip.OpenReader(filepath.Join(harness.Root(t), "examples", "bank_report", "umsaetze.xlsx"))
	must(err)
	defer example.Close()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range example.File {
		write := writers[part.Name]
		if write == nil {
			must(archive.Copy(part))
			continue
		}
		content, err := archive.Create(part.Name)
		must(err)
		buffered := bufio.NewWriter(content)
		write(buffered)
		must(buffered.Flush())
	}
	must(archive.Close())
	return file.String()
}

var ledgerFormats = []struct {
	name  string
	build func(testing.TB, int) string
}{{"ledger.csv", ledgerCSV}, {"ledger.xlsx", ledgerWorkbook}}

func TestALoopOverATableGoesOnAfterAKill(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		const rows, limit = 250, 100
		n := serveNode(rig.project(`"sources": []`))
		n.Token = n.project.AdminToken()
		n.Call("publish", sumInPages(limit, `{"id": "ask", "interrupt": {"message": "On?"}},`)).Want(t, "diagnostics", "[]")
		for _, format := range ledgerFormats {
			n.project.Write(format.name, format.build(t, rows))
			run := n.project.WF("run", "start", "sum.default", "--file", "table="+format.name).Reply(t, 0)
			resume := harness.Params{"id": run.At("id").String(), "wait_seconds": 100}
			n.Call("run.resume", resume).Want(t, "status", "interrupted")
			n.Kill()
			n.Restart()
			n.Call("run.resume", resume).Want(t, "status", "interrupted")
			n.Call("run.resume", resume).Want(t, "status", "completed", "output", ledgerTotal(rows))
		}
	})
}

func TestAWrittenTableIsReadInPages(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"version": 1}`)
	p.Write("workflow.json", `{"name": "w", "steps": [
		{"id": "file", "use": "wf.file.write_table", "input": {"name": "${input.name}", "excel": true,
		 "rows": [{"n": 1, "zip": "01067"}, {"n": 2.5, "zip": "é"}, {"zip": "=1+1"}]}},
		{"id": "all", "use": "wf.file.read_table", "input": {"file": "${steps.file}", "limit": 1, "types": {"n": "number?"}},
		 "pages": {"items": "${page.rows}", "while": "${has(page.next_cursor)}", "next": {"cursor": "${page.next_cursor}"}}}]}`)
	const rows = `[{"n":1,"zip":"01067"},{"n":2.5,"zip":"é"},{"n":null,"zip":"%s"}]`
	for name, formula := range map[string]string{"a.csv": "'=1+1", "A.XLSX": "=1+1"} {
		reply := p.WF("publish", "workflow.json", "--input", fmt.Sprintf(`{"name": %q}`, name)).Reply(t, 0)
		reply.Want(t, "diagnostics", "[]", "run/output", fmt.Sprintf(rows, formula))
	}
	failed := p.WF("run", "start", "w.default", "--input", `{"name": "a.xls"}`).Reply(t, 1)
	wantText(t, failed.At("error/message").String(), "must end in .csv or .xlsx")
}
