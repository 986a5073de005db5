package check

import (
	"maps"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// DownloadField is the input of an HTTP call that makes the reply's body a stored file.
const DownloadField = "download"

// Downloads reports whether a call with this input is an HTTP request whose reply is stored as a file.
func (c *Contract) Downloads(input any) bool {
	fields, _ := input.(map[string]any)
	return fields[DownloadField] == true && c.IsHTTP()
}

// ForInput returns the contract that holds for a call with this input. That of a download has a file
// as its body, whatever the API declares.
func (c *Contract) ForInput(input any) *Contract {
	if !c.Downloads(input) {
		return c
	}
	declared, _ := c.Output.Doc["properties"].(map[string]any)
	fields := map[string]any{}
	maps.Copy(fields, declared)
	fields["body"] = map[string]any{"$ref": "wf:file"}
	download := *c
	download.Output, _ = schema.New(map[string]any{"type": "object", "properties": fields, "required": c.Output.Doc["required"]})
	return &download
}

// checkDownload refuses a "download" that only a run could decide, since the body's type depends on it.
func checkDownload(c *checker, s *workflow.Step) {
	contract := c.Contracts[s]
	fields, _ := s.Input.Source.(map[string]any)
	_, isTemplate := fields[DownloadField].(string)
	if contract != nil && contract.IsHTTP() && isTemplate {
		c.report(s, diag.Problem(diag.InvalidValue, s.Path+"/input/"+DownloadField,
			`"download" must be written as true or false, because it decides the type of the body`))
	}
}
