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
)

// The forms of a tool's output.
const (
	formStructured = "structured"
	formText       = "text"
)

const textSchema = `{"type":"object","required":["text","content"],"properties":{` +
	`"text":{"type":"string","description":"The text blocks, joined by newlines."},` +
	`"json":{"description":"The structured content, or the text parsed if it is JSON."},` +
	`"content":{"type":"array","items":{"type":"object"},"description":"The blocks that are not text."}}}`

// notFoundCodes are the ways in which servers say that they have no such resource.
var notFoundCodes = []int64{-32002, jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound}

type textForm struct {
	Text    string            `json:"text"`
	JSON    json.RawMessage   `json:"json,omitempty"`
	Content []json.RawMessage `json:"content"`
}

type toolResult struct {
	Content           []json.RawMessage `json:"content"`
	StructuredContent json.RawMessage   `json:"structuredContent"`
	IsError           bool              `json:"isError"`
	ResultType        string            `json:"resultType"`
}

func toolOutput(raw json.RawMessage, form string) (json.RawMessage, *fault) {
	var result toolResult
	if json.Unmarshal(raw, &result) != nil {
		return nil, faultf(capability.Answered, codeInvalidOutput, "the server's answer is not a tool's result")
	}
	if string(result.StructuredContent) == "null" {
		result.StructuredContent = nil
	}
	switch {
	case result.ResultType == "input_required":
		return nil, faultf(capability.Answered, capability.CallFailed, "the tool asks its caller for more input, which a workflow can't give")
	case form == formStructured && result.StructuredContent != nil && !result.IsError:
		return result.StructuredContent, nil
	}
	output := result.asText()
	switch {
	case result.IsError:
		f := faultf(capability.Answered, capability.CallFailed, "%s", cmp.Or(output.Text, "the tool reported an error without a message"))
		f.data = encode(output)
		return nil, f
	case form != formStructured:
		return encode(output), nil
	case output.JSON == nil:
		return nil, faultf(capability.Answered, codeInvalidOutput, "the tool answered without structured content, and its text is not JSON")
	}
	return output.JSON, nil
}

func (r toolResult) asText() textForm {
	output := textForm{JSON: r.StructuredContent, Content: []json.RawMessage{}}
	var texts []string
	for _, raw := range r.Content {
		var block struct{ Type, Text string }
		if json.Unmarshal(raw, &block) == nil && block.Type == "text" {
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

// resourceText joins a resource's parts. A blob counts if it is text after all.
func resourceText(raw json.RawMessage, uri string, maxChars int, hide func(string) string) (json.RawMessage, *fault) {
	var result struct {
		Contents []struct {
			MIMEType, Text string
			Blob           []byte
		}
	}
	if json.Unmarshal(raw, &result) != nil {
		return nil, faultf(capability.Answered, codeInvalidOutput, "the server's answer is not a resource")
	}
	var out core.ResourceText
	var texts []string
	for _, part := range result.Contents {
		if !utf8.Valid(part.Blob) {
			return nil, faultf(capability.Answered, diag.InvalidParams, "the resource %s is not text: it has %d bytes of %s",
				uri, len(part.Blob), cmp.Or(part.MIMEType, "an unknown type"))
		}
		texts, out.MIMEType = append(texts, part.Text+string(part.Blob)), cmp.Or(out.MIMEType, part.MIMEType)
	}
	out.Text, out.Truncated = firstChars(hide(strings.Join(texts, "\n")), maxChars)
	return encode(out), nil
}

func firstChars(text string, n int) (start string, cut bool) {
	for i := range text {
		if n--; n < 0 {
			return text[:i], true
		}
	}
	return text, false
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
