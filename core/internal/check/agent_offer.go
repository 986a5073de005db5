package check

import (
	"cmp"
	"maps"
	"slices"
	"sync"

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
	// arguments is the type of what the model may set.
	arguments func() *schema.Type
}

// bodyFields are the ways to give an http request a body. A call takes only one of them.
var bodyFields = []string{"body", "form", "multipart"}

// offerTool fills in Offers, unless what the tool calls was not found.
func (c *checker) offerTool(tool *workflow.Tool) {
	call := tool.Call
	offer := &Offer{fixed: maskOf(call.Input)}
	var input *schema.Schema
	var description string
	isPlainHTTP := false
	if child := c.Children[call]; child != nil {
		input = child.Input
		description = child.Description
	}
	if contract := c.Contracts[call]; contract != nil {
		input = cmp.Or(input, contract.Input)
		description = contract.Description
		offer.fixAddress(call.Input, contract)
		isPlainHTTP = contract.addressFields() != nil
	}
	if input == nil {
		return
	}

	inputSchema := input.Without(offer.fixed)
	inputSchema["type"] = "object"
	if offer.addressField != "" {
		offer.askForPlaceholders(inputSchema, call.Input.Fields[offer.addressField])
	}
	if isPlainHTTP {
		offer.leaveOneBody(inputSchema)
	}
	offer.arguments = sync.OnceValue(func() *schema.Type {
		offered, _ := schema.New(inputSchema)
		return offered.Passed()
	})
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

// leaveOneBody takes the other ways to give a body out of the schema, if the author has chosen one.
func (o *Offer) leaveOneBody(inputSchema map[string]any) {
	props, _ := inputSchema["properties"].(map[string]any)
	for _, chosen := range bodyFields {
		if _, isFixed := o.fixed[chosen]; !isFixed {
			continue
		}
		maps.DeleteFunc(props, func(name string, _ any) bool { return name != chosen && slices.Contains(bodyFields, name) })
		if rest, isOffered := props[chosen].(map[string]any); isOffered {
			rest["description"] = "The fields of the request's body." // The source's own text tells of those other ways.
		}
	}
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
