package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A call of an http source has its address in its input: a "path" or a "url", whose {placeholders}
// the source fills from "params". The source escapes those values. It can't escape the value
// of an expression in the address, because it gets the finished text.

const (
	pathField   = "path"
	urlField    = "url"
	paramsField = "params"
	queryField  = "query"
	headerField = "header"
)

var (
	// placeholderPattern matches {name}, and {+name} for a value of several segments.
	placeholderPattern = regexp.MustCompile(`\{\+?([^{}]+?)\+?\}`)
	// lastFieldPattern finds id in ${input.id} and in ${string(item.?id)}.
	lastFieldPattern = regexp.MustCompile(`([A-Za-z_]\w*)[\s)]*\}$`)
)

// addressFields returns the fields of the contract's input that take an address.
func (c *Contract) addressFields() []string {
	var fields []string
	for _, name := range []string{pathField, urlField} {
		if field := c.Input.Type.Props[name]; field != nil && field.IsAddress {
			fields = append(fields, name)
		}
	}
	return fields
}

// Endpoint returns the address in an input, as it is written in a step or given to cap.call. Calls with
// the same endpoint have outputs of one shape. It is "" for a capability that takes no address.
// IsKnown is false if an expression chooses the endpoint.
func (c *Contract) Endpoint(input any) (endpoint string, isKnown bool) {
	fields := c.addressFields()
	if fields == nil {
		return "", true
	}
	given, isObject := input.(map[string]any)
	for _, name := range fields {
		if address, isText := given[name].(string); isText {
			return "/" + strings.TrimPrefix(address, "/"), !strings.HasPrefix(address, "${")
		}
	}
	return "/", isObject
}

// checkAddress checks the address in a step's input, if its capability takes one.
func checkAddress(c *checker, s *workflow.Step) {
	contract := c.Contracts[s]
	if contract == nil {
		return
	}
	for _, name := range contract.addressFields() {
		address := s.Input.Fields[name]
		if address == nil || c.syntaxErrors[address.Path] != nil {
			continue
		}
		if address.Parts == nil {
			c.checkPlaceholders(s, name)
		} else {
			c.warnOfUnescaped(s, s.Input, name)
		}
	}
}

// checkNextPath checks a "path" in a step's "pages.next". A "url" there is a link from the API, and is sent as it is.
func (c *checker) checkNextPath(s *workflow.Step) {
	contract := c.Contracts[s]
	path := s.Pages.Next.Fields[pathField]
	if contract == nil || path == nil || !slices.Contains(contract.addressFields(), pathField) {
		return
	}
	if path.Parts != nil && c.syntaxErrors[path.Path] == nil {
		c.warnOfUnescaped(s, s.Pages.Next, pathField)
	}
}

// checkPlaceholders holds "params" to the placeholders of an address that is written out.
func (c *checker) checkPlaceholders(s *workflow.Step, field string) {
	address := s.Input.Fields[field]
	text, isText := address.Source.(string)
	params, isWrittenOut := writtenParams(s.Input)
	isTemplate := field == pathField || len(params) > 0 // A url without params is sent as it is.
	if !isText || !isWrittenOut || !isTemplate {
		return
	}
	names := placeholdersIn(text)
	// A model fills in what its tool leaves open, unless {} fixes "params" whole.
	isLeftToModel := s.Owner != nil && (params == nil || len(params) > 0)
	for _, name := range names {
		if params[name] == nil && !isLeftToModel {
			c.report(s, diag.Problem(diag.MissingInput, address.Path, `%q has {%s}, and "params" has no %[2]q`, field, name))
		}
	}
	for _, name := range value.Keys(params) {
		if slices.Contains(names, name) {
			continue
		}
		advice := `; a query parameter goes in "query"`
		if near := diag.Nearest(name, names); len(near) > 0 && params[near[0]] == nil {
			advice = diag.Hint(name, near)
		}
		c.report(s, diag.Problem(diag.UnknownField, params[name].Path, `params.%s fills no {%[1]s} in %q%s`, name, field, advice))
	}
}

// writtenParams returns the fields of an input's "params". IsWrittenOut is false if an expression gives them.
func writtenParams(input *expr.Template) (fields map[string]*expr.Template, isWrittenOut bool) {
	params := input.Fields[paramsField]
	if params == nil {
		return nil, true
	}
	return params.Fields, params.Fields != nil
}

// placeholdersIn returns the names of an address's placeholders, each once.
func placeholdersIn(address string) []string {
	var names []string
	for _, match := range placeholderPattern.FindAllStringSubmatch(address, -1) {
		names = append(names, match[1])
	}
	return sortedSet(names)
}

// warnOfUnescaped warns of the expressions in an input's address.
func (c *checker) warnOfUnescaped(s *workflow.Step, input *expr.Template, field string) {
	address := input.Fields[field]
	parts := address.Parts
	// A url may begin with an expression, such as a link from an earlier reply. That is an
	// address already, unless the expression itself puts one together.
	var start string
	if first := parts[0]; field == urlField && first.Expr != nil && !first.Expr.IsSum() {
		start = first.Text
		parts = parts[1:]
	}
	i := slices.IndexFunc(parts, func(part expr.Part) bool { return part.Expr != nil })
	if i < 0 {
		return
	}
	d := c.report(s, diag.Warning(diag.UnescapedAddress, address.Path,
		`the value of %s is not escaped in %q, so a "/", "?" or "#" in it leads to another address; `+
			`write the address with a {placeholder}, and give the value in "params"`, parts[i].Text, field))
	// An expression at the start is more than one value, and has no placeholder to become.
	if address.Parts[0].Expr == nil || start != "" {
		d.Fix = moveToParams(input, address, start, parts)
	}
}

// moveToParams returns the patch that replaces each expression among parts by a placeholder, or nil
// if none is clear. Start is the text of the address before those parts.
func moveToParams(input, address *expr.Template, start string, parts []expr.Part) []diag.PatchOp {
	written, isWrittenOut := writtenParams(input)
	if !isWrittenOut {
		return nil
	}
	params := map[string]any{}
	for name, param := range written {
		params[name] = param.Source
	}
	var text string
	for _, part := range parts {
		if part.Expr == nil {
			text += part.Text
			continue
		}
		name := paramName(part.Text, params)
		params[name] = part.Text
		text += "{" + name + "}"
	}
	// Braces that were plain text would become placeholders.
	if !slices.Equal(placeholdersIn(text), value.Keys(params)) || strings.Contains(text, "${") {
		return nil
	}
	return append(address.Replace(start+text), workflow.Put("add", value.Key(input.Path, paramsField), params)...)
}

// paramName names an expression's placeholder after its last field. The name has no other value in params.
func paramName(expression string, params map[string]any) string {
	base := "value"
	if match := lastFieldPattern.FindStringSubmatch(expression); match != nil {
		base = match[1]
	}
	name := base
	for n := 2; params[name] != nil && params[name] != expression; n++ {
		name = fmt.Sprintf("%s_%d", base, n)
	}
	return name
}
