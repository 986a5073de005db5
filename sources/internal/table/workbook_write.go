package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/wf/wf/core/diag"
)

const (
	sheetNamespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	linkNamespace  = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	linksStart     = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	partTypePrefix = "application/vnd.openxmlformats-officedocument.spreadsheetml."
)

// These index the styles in fixedParts. Text and headers have the format "@", so that they stay text when they are edited.
const (
	plainStyle = iota
	textStyle
	headerStyle
	integerStyle // Without it, a spreadsheet shows a long integer as 1.2E+11.
)

// fixedParts are all of a workbook but its one sheet.
var fixedParts = []struct{ name, content string }{
	{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Override PartName="/xl/workbook.xml" ContentType="` + partTypePrefix + `sheet.main+xml"/>` +
		`<Override PartName="/xl/styles.xml" ContentType="` + partTypePrefix + `styles+xml"/>` +
		`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + partTypePrefix + `worksheet+xml"/></Types>`},
	{"_rels/.rels", linksStart +
		`<Relationship Id="rId1" Type="` + linkNamespace + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
	{"xl/workbook.xml", `<workbook xmlns="` + sheetNamespace + `" xmlns:r="` + linkNamespace + `">` +
		`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	{"xl/_rels/workbook.xml.rels", linksStart +
		`<Relationship Id="rId1" Type="` + linkNamespace + `/worksheet" Target="worksheets/sheet1.xml"/>` +
		`<Relationship Id="rId2" Type="` + linkNamespace + `/styles" Target="styles.xml"/></Relationships>`},
	{"xl/styles.xml", `<styleSheet xmlns="` + sheetNamespace + `">` +
		`<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		`<cellXfs count="4"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>` +
		`<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>` +
		`<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>` +
		`<xf numFmtId="1" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>` +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
}

// FormatWorkbook returns an .xlsx file of one sheet, with a header. Numbers and booleans keep their types.
// All else is text, which a spreadsheet never takes for a formula. The same data gives the same bytes.
func FormatWorkbook(data Data) ([]byte, error) {
	columns, err := data.columnsToWrite()
	if err != nil {
		return nil, err
	}
	if len(data.Rows) >= maxSheetRows || len(columns) > maxSheetColumns {
		return nil, diag.Errorf(diag.TooLarge, "a sheet holds at most %d rows with its header, and %d columns; write a .csv file",
			maxSheetRows, maxSheetColumns)
	}

	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, fixed := range fixedParts {
		part, err := archive.Create(fixed.name)
		if err != nil {
			return nil, err
		}
		if _, err := io.WriteString(part, xml.Header+fixed.content); err != nil {
			return nil, err
		}
	}
	part, err := archive.Create("xl/worksheets/sheet1.xml")
	if err != nil {
		return nil, err
	}
	if err := writeSheet(part, columns, data.Rows); err != nil {
		return nil, err
	}
	err = archive.Close()
	return file.Bytes(), err
}

func writeSheet(to io.Writer, columns []string, rows []map[string]json.RawMessage) error {
	out := bufio.NewWriter(to) // It keeps an error for Flush.
	fmt.Fprintf(out, `%s<worksheet xmlns="%s">`, xml.Header, sheetNamespace)
	writeWidths(out, columns, rows)

	fmt.Fprint(out, `<sheetData><row r="1">`)
	for i, name := range columns {
		if err := writeText(out, columnLetters(i)+"1", name, headerStyle); err != nil {
			return fmt.Errorf("the name of column %d: %w", i+1, err)
		}
	}
	fmt.Fprint(out, `</row>`)
	for index, row := range rows {
		number := strconv.Itoa(index + 2)
		fmt.Fprintf(out, `<row r="%s">`, number)
		for i, name := range columns {
			if err := writeValue(out, columnLetters(i)+number, row[name]); err != nil {
				return fmt.Errorf("rows[%d], column %.80q: %w", index, name, err)
			}
		}
		fmt.Fprint(out, `</row>`)
	}
	fmt.Fprint(out, `</sheetData></worksheet>`)
	return out.Flush()
}

// writeWidths makes each column about as wide as its first cells.
func writeWidths(out *bufio.Writer, columns []string, rows []map[string]json.RawMessage) {
	const measuredRows, narrowest, widest = 1000, 10, 60
	if len(columns) == 0 { // Excel refuses an empty list.
		return
	}
	fmt.Fprint(out, `<cols>`)
	for i, name := range columns {
		width := max(len(name), narrowest)
		for _, row := range rows[:min(len(rows), measuredRows)] {
			width = max(width, len(row[name]))
		}
		fmt.Fprintf(out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, min(width+2, widest))
	}
	fmt.Fprint(out, `</cols>`)
}

// writeValue writes an integer of more than 15 digits as text, since a spreadsheet would round it.
func writeValue(out *bufio.Writer, address string, value json.RawMessage) error {
	const maxDigits = 15
	text := cellText(value)
	if text == "" {
		return nil
	}
	digits := strings.TrimPrefix(text, "-")
	isInteger := strings.Trim(digits, "0123456789") == ""
	switch first := value[0]; {
	case first == '"' || first == '[' || first == '{' || isInteger && len(digits) > maxDigits:
		return writeText(out, address, text, textStyle)
	case text == "true":
		fmt.Fprintf(out, `<c r="%s" t="b"><v>1</v></c>`, address)
	case text == "false":
		fmt.Fprintf(out, `<c r="%s" t="b"><v>0</v></c>`, address)
	case isInteger:
		fmt.Fprintf(out, `<c r="%s" s="%d"><v>%s</v></c>`, address, integerStyle, text)
	default:
		fmt.Fprintf(out, `<c r="%s" s="%d"><v>%s</v></c>`, address, plainStyle, text)
	}
	return nil
}

func writeText(out *bufio.Writer, address, text string, style int) error {
	if len(text) > maxCellCharacters && len(utf16.Encode([]rune(text))) > maxCellCharacters {
		return fmt.Errorf("a cell of a workbook holds at most %d characters; write a .csv file", maxCellCharacters)
	}
	fmt.Fprintf(out, `<c r="%s" s="%d" t="inlineStr"><is><t xml:space="preserve">%s</t></is></c>`, address, style, escapeText(text))
	return nil
}
