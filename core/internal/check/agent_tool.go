package check

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// approveVariables are those that a tool's "approve" reads.
var approveVariables = []variable{{name: workflow.CallVariable, typeOf: toolCallType}}

func toolCallType(c *checker, call *workflow.Step) *schema.Type {
	input := schema.DynType
	if child := c.Children[call]; child != nil {
		input = child.Input.Filled()
	} else if contract := c.Contracts[call]; contract != nil {
		input = contract.Input.Type
	}
	return schema.ObjectOf(map[string]*schema.Type{"use": schema.StringType, "input": input})
}

// checkTool checks one of an agent's tools, and works out what the model is told of it.
func (c *checker) checkTool(tool *workflow.Tool) {
	call := tool.Call
	want := schema.DynType
	contract := c.Contracts[call]
	if child := c.Children[call]; child != nil {
		want = child.Input.Passed()
	} else if contract != nil {
		want = contract.Input.Type
	}
	if contract != nil && contract.Recipe != nil {
		refuseCallSettings(c, call)
	}
	c.checkFixedInput(call, want)
	if contract != nil {
		c.checkToolAddress(call, contract)
	}
	checkDownload(c, call)
	checkRetry(c, call)
	c.checkTimeout(call)
	if tool.Approve != nil {
		c.checkCondition(c.placeWith(call, tool.Approve, approveVariables), tool.Approve, "approve")
	}
	c.offerTool(tool)
}

// checkFixedInput is checkInput for an input that the model completes.
func (c *checker) checkFixedInput(call *workflow.Step, want *schema.Type) {
	p := c.running(call)
	given := c.valueOf(p, call.Input)
	isLeftToModel := func(issue schema.Issue) bool {
		t, rest := call.Input.Reach(issue.Path)
		return issue.Code == diag.MissingInput && rest == "" && isOpenToModel(call.Input, t)
	}
	c.probe.noteWanted(call.Input, want)
	issues := slices.DeleteFunc(slices.Clone(schema.Assign(given, want)), isLeftToModel)
	c.reportIssues(p, call.Input, issues, "input")
	c.noteSources(given, want, 0)
	c.checkSourcesAreFixed(call, maskOf(call.Input), want, "", 0)
	c.checkHeaderSpelling(call, want)
}

// checkSourcesAreFixed reports each field that takes a source's name and is left to the model. Want is the type at the prefix.
func (c *checker) checkSourcesAreFixed(call *workflow.Step, fixed schema.Mask, want *schema.Type, prefix string, depth int) {
	if depth == maxSourceDepth {
		return
	}
	for _, name := range value.Keys(want.Props) {
		inner, isFixed := fixed[name]
		switch {
		case isFixed && inner == nil:
		case want.Props[name].NamesSource:
			c.report(call, diag.Problem(diag.MissingInput, call.Path,
				`the tool's "input" must fix %s, or else the model could choose any source`, prefix+name))
		default:
			c.checkSourcesAreFixed(call, inner, want.Props[name], prefix+name+".", depth+1)
		}
	}
}

// isOpenToModel reports whether the model may add fields to the part t of a fixed input.
func isOpenToModel(input, t *expr.Template) bool {
	if t == input {
		return true
	}
	for _, field := range input.Fields {
		if len(field.Fields) > 0 && isOpenToModel(field, t) {
			return true
		}
	}
	return false
}

// checkHeaderSpelling finds a fixed header that the API declares in another spelling. The model would be asked for that one in vain.
func (c *checker) checkHeaderSpelling(call *workflow.Step, want *schema.Type) {
	fixed := call.Input.Fields[headerField]
	declared := want.Props[headerField]
	if fixed == nil || declared == nil {
		return
	}
	for _, name := range value.Keys(fixed.Fields) {
		i := slices.IndexFunc(declared.Names(), func(other string) bool { return strings.EqualFold(name, other) })
		if i < 0 || declared.Props[name] != nil {
			continue
		}
		meant := declared.Names()[i]
		d := diag.Problem(diag.UnknownField, fixed.Fields[name].Path, "the API spells this header %q", meant)
		d.Fix = workflow.Rename(d.Path, meant)
		isSaid := func(old diag.Diagnostic) bool { return old.Path == d.Path }
		c.diagnostics = slices.DeleteFunc(c.diagnostics, isSaid)
		c.report(call, d)
	}
}

// checkToolAddress keeps the model from choosing among all the paths of an http source that has a base_url.
func (c *checker) checkToolAddress(call *workflow.Step, contract *Contract) {
	if slices.Contains(contract.addressFields(), pathField) && call.Input.Fields[pathField] == nil {
		c.report(call, diag.Problem(diag.MissingInput, call.Path,
			`a tool of an http source must fix its "path", or else the model could call all of the API; `+
				`write {"use": %q, "input": {"path": "/orders/{id}"}}, and the model fills in the {placeholders}`, contract.Ref))
	}
	checkAddress(c, call)
}
