package check

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/workflow"
)

// What is in this file goes into the input of calls, so a replay depends on its results.

// Offer is a tool as its agent offers it to the model. It is not modified after the check.
type Offer struct {
	// Definition is the tool in a chat's input: its name, its description, and the schema of what the model may set.
	Definition map[string]any
	// fixed has the fields that the model may not set. It goes by what the author
	// has written, so it also covers a field whose expression gives no value.
	fixed schema.Mask
	// addressField is the fixed field that has an http tool's address, or "".
	addressField string
}

// offerTool fills in Offers, unless what the tool calls was not found.
func (c *checker) offerTool(tool *workflow.Tool) {
	call := tool.Call
	offer := &Offer{fixed: maskOf(call.Input)}
	var input *schema.Schema
	var description string
	if child := c.Children[call]; child != nil {
		input = child.Input
		description = child.Description
	}
	if contract := c.Contracts[call]; contract != nil {
		input = cmp.Or(input, contract.Input)
		description = contract.Description
		offer.fixAddress(call.Input, contract)
	}
	if input == nil {
		return
	}

	inputSchema := input.Without(offer.fixed)
	inputSchema["type"] = "object"
	if offer.addressField != "" {
		offer.askForPlaceholders(inputSchema, call.Input.Fields[offer.addressField])
	}
	offer.Definition = map[string]any{"name": tool.Name, "input_schema": inputSchema}
	if description = cmp.Or(tool.Description, description); description != "" {
		offer.Definition["description"] = description
	}
	if c.Offers == nil {
		c.Offers = map[*workflow.Step]*Offer{}
	}
	c.Offers[call] = offer
}

// maskOf returns the fields that an object writes out. An expression, a list and {} each fix their field whole.
func maskOf(object *expr.Template) schema.Mask {
	mask := schema.Mask{}
	for name, field := range object.Fields {
		mask[name] = nil
		if len(field.Fields) > 0 {
			mask[name] = maskOf(field)
		}
	}
	return mask
}

// fixAddress takes both "path" and "url" from the model, if the author has given one of them.
func (o *Offer) fixAddress(input *expr.Template, contract *Contract) {
	for _, name := range contract.addressFields() {
		if input.Fields[name] != nil {
			o.addressField = name
			o.fixed[urlField] = nil
		}
	}
}

// askForPlaceholders makes the schema's "params" name the placeholders of the address that are left to the model.
func (o *Offer) askForPlaceholders(inputSchema map[string]any, address *expr.Template) {
	props, _ := inputSchema["properties"].(map[string]any)
	if props[paramsField] == nil {
		return
	}
	params := map[string]any{}
	var names []any
	for _, name := range placeholdersIn(plainTextOf(address)) {
		if _, isFixed := o.fixed[paramsField][name]; !isFixed {
			params[name] = map[string]any{"type": []any{"string", "number"}}
			names = append(names, name)
		}
	}
	delete(props, paramsField) // Without has made this map.
	if names == nil {
		return
	}
	props[paramsField] = map[string]any{"type": "object", "properties": params, "required": names, "additionalProperties": false}
	required, _ := inputSchema["required"].([]any)
	inputSchema["required"] = append(required, paramsField)
}

// plainTextOf returns a string's template without its expressions.
func plainTextOf(t *expr.Template) string {
	if t.Parts == nil {
		text, _ := t.Source.(string)
		return text
	}
	var text string
	for _, part := range t.Parts {
		if part.Expr == nil {
			text += part.Text
		}
	}
	return text
}

// Complete returns a call's input: the model's arguments, without any that could stand in for
// a fixed field, and then the values of the fixed fields. It modifies neither.
func (o *Offer) Complete(arguments, fixedValues map[string]any) map[string]any {
	input := merge(arguments, fixedValues, o.fixed)
	// A parameter in "query" would replace one of the same name in the address.
	address, _ := fixedValues[o.addressField].(string)
	if _, written, hasQuery := strings.Cut(address, "?"); hasQuery && o.addressField != "" {
		own, _ := fixedValues[queryField].(map[string]any)
		if query, isObject := input[queryField].(map[string]any); isObject {
			input[queryField] = merge(query, own, withQueryNames(o.fixed[queryField], written))
		}
	}
	return input
}

// withQueryNames returns a copy of a mask that also has the parameters of an address's query.
func withQueryNames(mask schema.Mask, query string) schema.Mask {
	all := schema.Mask{}
	for pair := range strings.SplitSeq(query, "&") {
		escaped, _, _ := strings.Cut(pair, "=")
		name, _ := url.QueryUnescape(escaped) // The source matches no name with a broken escape either.
		all[name] = nil
	}
	maps.Copy(all, mask)
	return all
}

func merge(arguments, fixedValues map[string]any, fixed schema.Mask) map[string]any {
	merged := map[string]any{}
	for name, v := range arguments {
		if !standsForAny(name, fixed) {
			merged[name] = v
		}
	}
	for name, inner := range fixed {
		v, hasValue := fixedValues[name]
		if inner != nil {
			// Anything but an object in this place is dropped, since it would replace the fixed fields.
			innerArguments, _ := arguments[name].(map[string]any)
			innerValues, _ := v.(map[string]any)
			merged[name] = merge(innerArguments, innerValues, inner)
		} else if hasValue {
			merged[name] = v
		}
	}
	return merged
}

// standsForAny reports whether some server could take a name for one in the mask.
func standsForAny(name string, fixed schema.Mask) bool {
	name = foldName(name)
	return slices.ContainsFunc(slices.Collect(maps.Keys(fixed)), func(other string) bool {
		other = foldName(other)
		return strings.EqualFold(name, other) || isMemberOf(name, other) || isMemberOf(other, name)
	})
}

// foldName removes the differences that headers and forms lose on their way: CGI reads X_User as X-User, and PHP a.b as a_b.
func foldName(name string) string {
	return nameFolder.Replace(strings.TrimSpace(name))
}

var nameFolder = strings.NewReplacer("-", "_", ".", "_", " ", "_")

// isMemberOf reports whether a name is one like filter[owner], which a query or a form reads as a part of filter.
func isMemberOf(name, outer string) bool {
	return strings.HasPrefix(strings.ToLower(name), strings.ToLower(outer)+"[")
}
