package file

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/builtin"
	"github.com/wf/wf/sources/internal/table"
)

const defaultPageRows = 10_000

func readTable() builtin.Function {
	return builtin.Function{
		Name:        "read_table",
		Description: "Read a page of rows from a CSV file or an Excel workbook (.xlsx). While there is a next_cursor, more rows follow.",
		Input: `{"type":"object","required":["file"],"additionalProperties":false,"properties":{
			"file":` + fileSchema + `,
			"sheet":{"type":"string","description":"The name of a workbook's sheet. Default: the first that is not hidden."},
			"encoding":{"type":"string","description":"Such as windows-1252, for CSV that is not UTF-8 and has no byte-order mark."},
			"cursor":{"type":["string","null"],"description":"The next_cursor of the page before. Null or empty for the first page."},
			"limit":{"type":"integer","minimum":1,"default":10000,"description":"The most rows in a page."},
			` + table.OptionProperties + `}}`,
		Output: `{"type":"object","required":["columns","rows"],"properties":{` + table.PageProperties + `,
			"next_cursor":{"type":"string","description":"Absent on the last page."}}}`,
		Run: builtin.WithFiles(func(ctx context.Context, files capability.Files, request table.Request) (any, error) {
			request.Limit = cmp.Or(request.Limit, defaultPageRows)
			return table.ReadFile(ctx, files, request)
		}),
	}
}

type writeTableInput struct {
	table.Data
	Name      string
	Excel     bool
	Delimiter string
	Decimal   string
}

func writeTable() builtin.Function {
	return builtin.Function{
		Name:        "write_table",
		Description: "Make a CSV file or an Excel workbook (.xlsx) from rows. Text never runs as a formula.",
		Input: `{"type":"object","required":["name","rows"],"additionalProperties":false,"properties":{
			"name":{"type":"string","description":"Its ending, .csv or .xlsx, decides the format."},
			"rows":{"type":"array","items":{"type":"object","additionalProperties":true},"description":"Null and absent cells are empty; lists and objects are written as JSON."},
			"columns":{"type":"array","items":{"type":"string"},"description":"The columns to write, in order. Default: every key of the rows, in alphabetical order."},
			"delimiter":{"type":"string","minLength":1,"maxLength":1,"description":"For CSV: one character, such as ; or a tab. Default: a comma."},
			"decimal":{"enum":[".",","],"description":"For CSV: the decimal mark of numbers. Default: a point."},
			"excel":{"type":"boolean","description":"Gives CSV a byte-order mark and CRLF, so that Excel reads it as UTF-8."}}}`,
		Output: fileSchema,
		Run:    builtin.WithFiles(writeTableFile),
	}
}

func writeTableFile(ctx context.Context, files capability.Files, in writeTableInput) (any, error) {
	if err := in.CheckSpelling(); err != nil {
		return nil, err
	}
	switch strings.ToLower(path.Ext(in.Name)) {
	case ".csv":
		style := table.CSVStyle{Delimiter: in.Delimiter, HasDecimalComma: in.Decimal == ",", ForExcel: in.Excel}
		text, err := table.FormatCSV(in.Data, style)
		if err != nil {
			return nil, err
		}
		return files.Put(ctx, in.Name, "text/csv; charset=utf-8", strings.NewReader(text))
	case ".xlsx":
		workbook, err := table.FormatWorkbook(in.Data)
		if err != nil {
			return nil, err
		}
		return files.Put(ctx, in.Name, table.WorkbookType, bytes.NewReader(workbook))
	}
	return nil, fmt.Errorf("the name %.80q must end in .csv or .xlsx, which decides the format", in.Name)
}
