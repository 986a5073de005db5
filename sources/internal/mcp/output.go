package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/shorten"
)

// The forms of a tool's output. Artifacts store these names.
const (
	// formStructured is the tool's structured content, for a tool with an output schema.
	formStructured = "structured"
	// formText is a textOutput, for a tool without one.
	formText = "text"
)

// textSchema describes a textOutput.
const textSchema = `{"type":"object","required":["text","content"],"properties":{` +
	`"text":{"type":"string","description":"The text blocks, joined by newlines."},` +
	`"json":{"description":"The structured content, or the text parsed if it is JSON."},` +
	`"content":{"type":"array","items":{"type":"object"},"description":"The blocks that are not text."}}}`

// codeResourceNotFound is the JSON-RPC error that MCP specifies for an unknown resource.
const codeResourceNotFound = -32002

// notFoundCodes are the ways in which servers say that they have no such resource.
var notFoundCodes = []int64{codeResourceNotFound, jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound}

type textOutput struct {
	Text    string            `json:"text"`
	JSON    json.RawMessage   `json:"json,omitempty"`
	Content []json.RawMessage `json:"content"`
}

// toolResult is the result of tools/call. Its values stay raw, so that numbers keep their digits.
type toolResult struct {
	Content           []json.RawMessage `json:"content"`
	StructuredContent json.RawMessage   `json:"structuredContent"`
	IsError           bool              `json:"isError"`
	ResultType        string            `json:"resultType"`
}

// toolOutput turns a tool's result into the output of the given form.
func toolOutput(raw json.RawMessage, form string) (json.RawMessage, *fault) {
	var result toolResult
	if err := json.Unmarshal(raw, &result); err != nil {
		return nil, invalidOutput("the server's answer is not a tool's result")
	}
	if string(result.StructuredContent) == "null" {
		result.StructuredContent = nil
	}
	if result.ResultType == "input_required" {
		return nil, callFailed("the tool asks its caller for more input, which a workflow can't give")
	}
	if result.IsError {
		output := result.asText()
		f := callFailed("%s", cmp.Or(output.Text, "the tool reported an error without a message"))
		f.data = encode(output)
		return nil, f
	}
	if form != formStructured {
		return encode(result.asText()), nil
	}
	if result.StructuredContent != nil {
		return result.StructuredContent, nil
	}
	if parsed := result.asText().JSON; parsed != nil {
		return parsed, nil
	}
	return nil, invalidOutput("the tool answered without structured content, and its text is not JSON")
}

func (r toolResult) asText() textOutput {
	output := textOutput{JSON: r.StructuredContent, Content: []json.RawMessage{}}
	var texts []string
	for _, raw := range r.Content {
		var block struct{ Type, Text string }
		if err := json.Unmarshal(raw, &block); err == nil && block.Type == "text" {
			texts = append(texts, block.Text)
		} else {
			output.Content = append(output.Content, raw)
		}
	}
	output.Text = strings.Join(texts, "\n")
	if text := []byte(output.Text); output.JSON == nil && json.Valid(text) {
		output.JSON = bytes.TrimSpace(text)
	}
	return output
}

// resourceText joins a resource's parts into a core.ResourceText. A blob counts
// if it is text after all. It hides before it cuts, or half of a secret might stay.
func resourceText(raw json.RawMessage, uri string, maxChars int, hide func(string) string) (json.RawMessage, *fault) {
	var result struct {
		Contents []struct {
			MIMEType string
			Text     string
			Blob     []byte
		}
	}
	if err := json.Unmarshal(raw, &result); err != nil {
		return nil, invalidOutput("the server's answer is not a resource")
	}
	var out core.ResourceText
	var texts []string
	for _, part := range result.Contents {
		if !utf8.Valid(part.Blob) {
			return nil, faultf(capability.Answered, diag.InvalidParams,
				"the resource %s is not text: it has %d bytes of %s",
				uri, len(part.Blob), cmp.Or(part.MIMEType, "an unknown type"))
		}
		texts = append(texts, part.Text+string(part.Blob))
		out.MIMEType = cmp.Or(out.MIMEType, part.MIMEType)
	}
	out.Text, out.Truncated = shorten.FirstChars(hide(strings.Join(texts, "\n")), maxChars)
	return encode(out), nil
}

// encode takes values that can't fail to encode. It leaves < and & as they are,
// since their escapes would count against the limit on a value.
func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}
