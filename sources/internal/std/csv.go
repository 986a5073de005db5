package std

import (
	"github.com/wf/wf/sources/internal/builtin"
	"github.com/wf/wf/sources/internal/table"
)

func parseCSV() builtin.Function {
	return builtin.Function{
		Name:        "parse_csv",
		Description: "Parse CSV text into rows: objects keyed by the header, whose cells are text unless types says otherwise.",
		Input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"CSV as spreadsheets save it. Blank rows are skipped."},
			` + table.OptionProperties + `}}`,
		Output: `{"type":"object","required":["columns","rows"],"properties":{` + table.PageProperties + `}}`,
		Run:    builtin.Typed(readCSV),
	}
}

type parseCSVInput struct {
	Text string
	table.Options
}

func readCSV(in parseCSVInput) (any, error) { return table.ParseCSV(in.Text, in.Options) }

func formatCSV() builtin.Function {
	return builtin.Function{
		Name:        "format_csv",
		Description: "Write rows as CSV text that is safe to open in a spreadsheet.",
		Input: `{"type":"object","required":["rows"],"additionalProperties":false,"properties":{
			"rows":{"type":"array","items":{"type":"object","additionalProperties":true},"description":"Null and absent cells are empty; lists and objects are written as JSON. Text that could run as a formula gets a leading apostrophe."},
			"columns":{"type":"array","items":{"type":"string"},"description":"The columns to write, in order. Default: every key of the rows, sorted."},
			"delimiter":{"type":"string","minLength":1,"maxLength":1,"description":"One character, such as ; or a tab. Default: a comma."},
			"header":{"type":"boolean","default":true,"description":"Whether the first row names the columns."}}}`,
		Output: textOutput,
		Run:    builtin.Typed(writeCSV),
	}
}

type formatCSVInput struct {
	table.Data
	Delimiter string
	// Header is nil by default, which means true.
	Header *bool
}

func writeCSV(in formatCSVInput) (any, error) {
	style := table.CSVStyle{Delimiter: in.Delimiter, OmitHeader: in.Header != nil && !*in.Header}
	text, err := table.FormatCSV(in.Data, style)
	return textField{Text: text}, err
}
