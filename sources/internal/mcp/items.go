package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// The functions of this file add one item of a list to a listing. They ignore
// the errors of json.Unmarshal, which decodes as much as it can: a field of the
// wrong type counts as absent, and one odd item spoils no other.

// listedTool is a tool as a server lists it.
type listedTool struct {
	Name         string
	Title        string
	Description  string
	InputSchema  json.RawMessage
	OutputSchema json.RawMessage
	Annotations  struct{ ReadOnlyHint, IdempotentHint bool }
	Execution    struct{ TaskSupport string }
}

// whyNoTasks is said of a tool that needs tasks.
const whyNoTasks = "it needs MCP tasks, which wf doesn't support"

func (r *listingReader) addTool(item json.RawMessage) {
	var tool listedTool
	_ = json.Unmarshal(item, &tool)
	if tool.Name == "" {
		r.warn("a tool without a name was left out: %s", r.session.quote(item))
		return
	}
	if _, isListed := r.tools[tool.Name]; isListed {
		r.warn("the server lists the tool %q more than once; the first is used", tool.Name)
		return
	}
	c := capability.Capability{
		Name:         tool.Name,
		Description:  cmp.Or(tool.Description, tool.Title),
		Idempotent:   tool.Annotations.ReadOnlyHint || tool.Annotations.IdempotentHint,
		InputSchema:  r.schema(tool.Name, "input", tool.InputSchema),
		OutputSchema: r.schema(tool.Name, "output", tool.OutputSchema),
	}
	if c.InputSchema == nil {
		c.InputSchema = []byte(`{"type":"object"}`) // Arguments are an object in any case.
	}
	// The other form is for artifacts that were saved before the tool gained or lost its schema.
	if c.OutputSchema != nil {
		c.Form = formStructured
		c.OtherForms = map[string]json.RawMessage{formText: []byte(textSchema)}
	} else {
		c.Form = formText
		c.OutputSchema = []byte(textSchema)
		c.OtherForms = map[string]json.RawMessage{formStructured: []byte("{}")}
	}
	needsTasks := tool.Execution.TaskSupport == "required"
	if needsTasks {
		c.Unsupported = whyNoTasks
		// This comes first, since a list shows only the start of a description.
		c.Description = strings.TrimSpace("Can't be called: " + whyNoTasks + ". " + c.Description)
	}
	r.tools[c.Name] = toolTraits{form: c.Form, marks: marksOf(c.InputSchema), needsTasks: needsTasks}
	r.listing.Capabilities = append(r.listing.Capabilities, c)
}

// schema returns nil unless raw is an object, as the protocol wants it. which is "input" or "output".
func (r *listingReader) schema(tool, which string, raw json.RawMessage) json.RawMessage {
	if bytes.HasPrefix(raw, []byte("{")) {
		return raw
	}
	allowsAnything := raw == nil || string(raw) == "null" || string(raw) == "true"
	if !allowsAnything {
		r.listing.Diagnostics = append(r.listing.Diagnostics, diag.Warning(diag.SchemaRelaxed, "",
			"the %s schema of the tool %q is not an object, and is ignored", which, tool))
	}
	return nil
}

// addResource adds a resource or a resource template.
func (r *listingReader) addResource(item json.RawMessage) {
	var resource struct{ URI, URITemplate, Name, Description, MIMEType string }
	_ = json.Unmarshal(item, &resource)
	if resource.URI != "" || resource.URITemplate != "" {
		r.listing.Resources = append(r.listing.Resources, capability.Resource(resource))
	}
}

func (r *listingReader) addPrompt(item json.RawMessage) {
	var prompt capability.Prompt
	_ = json.Unmarshal(item, &prompt)
	if prompt.Name != "" {
		r.listing.Prompts = append(r.listing.Prompts, prompt)
	}
}
