package mcp

import (
	"bytes"
	"encoding/json"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Each item is decoded as far as it goes: a field of the wrong type counts as absent.

func (r *reader) addTool(item json.RawMessage) {
	var tool struct {
		Name, Title, Description  string
		InputSchema, OutputSchema json.RawMessage
		Annotations               struct{ ReadOnlyHint, IdempotentHint bool }
	}
	_ = json.Unmarshal(item, &tool)
	if tool.Name == "" {
		r.warn("a tool without a name was left out: %s", r.session.quote(item))
		return
	}
	if r.forms[tool.Name] != "" {
		r.warn("the server lists the tool %q more than once; the first is used", tool.Name)
		return
	}
	c := capability.Capability{
		Name: tool.Name, Description: tool.Description, Idempotent: tool.Annotations.ReadOnlyHint || tool.Annotations.IdempotentHint,
		InputSchema: r.schema(tool.Name, "input", tool.InputSchema),
		Form:        formStructured, OutputSchema: r.schema(tool.Name, "output", tool.OutputSchema),
		OtherForms: map[string]json.RawMessage{formText: []byte(textSchema)},
	}
	if c.Description == "" {
		c.Description = tool.Title
	}
	if c.InputSchema == nil {
		c.InputSchema = []byte(`{"type":"object"}`) // Arguments are an object in any case.
	}
	if c.OutputSchema == nil {
		c.Form, c.OutputSchema, c.OtherForms = formText, []byte(textSchema), map[string]json.RawMessage{formStructured: []byte("{}")}
	}
	r.forms[c.Name] = c.Form
	r.listing.Capabilities = append(r.listing.Capabilities, c)
}

// schema returns nil unless raw is an object, as the protocol wants it.
func (r *reader) schema(tool, which string, raw json.RawMessage) json.RawMessage {
	if bytes.HasPrefix(raw, []byte("{")) {
		return raw
	}
	if raw != nil && string(raw) != "null" && string(raw) != "true" {
		r.listing.Diagnostics = append(r.listing.Diagnostics,
			diag.Warning(diag.SchemaRelaxed, "", "the %s schema of the tool %q is not an object, and is ignored", which, tool))
	}
	return nil
}

func (r *reader) addResource(item json.RawMessage) {
	var resource struct{ URI, URITemplate, Name, Description, MIMEType string }
	if _ = json.Unmarshal(item, &resource); resource.URI+resource.URITemplate != "" {
		r.listing.Resources = append(r.listing.Resources, capability.Resource(resource))
	}
}

func (r *reader) addPrompt(item json.RawMessage) {
	var prompt capability.Prompt
	if _ = json.Unmarshal(item, &prompt); prompt.Name != "" {
		r.listing.Prompts = append(r.listing.Prompts, prompt)
	}
}
