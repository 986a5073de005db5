package core

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
	"github.com/wf/wf/core/jsonfile"
)

// maxYAMLBytes bounds a workflow that is converted from or to YAML, for which the library takes hundreds of times its size.
const maxYAMLBytes = 2 << 20

// maxYAMLCommas bounds the values that are written as YAML, each of which takes the library over a kilobyte.
const maxYAMLCommas = 250_000

var errTooLargeForYAML = diag.Errorf(diag.TooLarge,
	"the workflow exceeds %d MiB or %d values, which is too large for YAML; use JSON", maxYAMLBytes>>20, maxYAMLCommas)

type fromTextRequest struct {
	Text   string `json:"text"`
	Syntax string `json:"syntax" wf:"enum=json|yaml"`
}

// fromTextReply has either the workflow or the mistake.
type fromTextReply struct {
	Workflow jsontext.Value `json:"workflow,omitzero"`
	Mistake  *lineRemark    `json:"mistake,omitzero"`
	// Warnings are about text that was read, but probably not as it was meant.
	Warnings []lineRemark `json:"warnings,omitzero"`
}

type lineRemark struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// readWorkflowText reads a text as wf reads a workflow's file. It doesn't check the workflow.
func (*WorkflowApi) readWorkflowText(_ context.Context, r fromTextRequest) (fromTextReply, error) {
	if r.Syntax == "yaml" && len(r.Text) > maxYAMLBytes {
		return fromTextReply{}, errTooLargeForYAML
	}
	name := "workflow." + r.Syntax
	document, err := jsonfile.ToJSON(name, []byte(r.Text))
	if mistake, ok := errors.AsType[*jsonfile.Error](err); ok {
		return fromTextReply{Mistake: &lineRemark{Line: mistake.Line, Message: mistake.Cause}}, nil
	}
	if err != nil {
		return fromTextReply{}, err
	}
	if jsontext.Value(document).Kind() != jsontext.KindBeginObject {
		return fromTextReply{Mistake: &lineRemark{Line: 1, Message: "a workflow is an object, with keys such as name and steps"}}, nil
	}
	// This refuses what no draft can hold, such as a number that is too large.
	if _, err := contracts.DecodeDocument(document); err != nil {
		return fromTextReply{}, err
	}
	out := fromTextReply{Workflow: jsontext.Value(document)}
	for _, warning := range jsonfile.Warnings(name, []byte(r.Text)) {
		out.Warnings = append(out.Warnings, lineRemark{Line: warning.Line, Message: warning.Cause})
	}
	return out, nil
}

type yamlReply struct {
	Text string `json:"text"`
}

// writeWorkflowYAML gives a text that is read back as the same JSON, with its keys in order and all its digits.
func (a *WorkflowApi) writeWorkflowYAML(ctx context.Context, r draftOrWorkflow) (yamlReply, error) {
	draft, err := a.draftOf(ctx, r)
	if err != nil {
		return yamlReply{}, err
	}
	if len(draft.Workflow) > maxYAMLBytes || bytes.Count(draft.Workflow, []byte(",")) > maxYAMLCommas {
		return yamlReply{}, errTooLargeForYAML
	}
	if _, err := contracts.DecodeDocument(draft.Workflow); err != nil { // This bounds the depth.
		return yamlReply{}, err
	}
	text, err := toYAML(draft.Workflow)
	return yamlReply{Text: text}, err
}

func toYAML(document json.RawMessage) (string, error) {
	root, err := nextYAMLNode(jsontext.NewDecoder(bytes.NewReader(document)))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(root), encoder.Close())
	return text.String(), err
}

// nextYAMLNode reads one JSON value.
func nextYAMLNode(decoder *jsontext.Decoder) (*yaml.Node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{}
	switch token.Kind() {
	case jsontext.KindBeginObject:
		node.Kind = yaml.MappingNode
	case jsontext.KindBeginArray:
		node.Kind = yaml.SequenceNode
	case jsontext.KindString:
		return yamlString(token.String()), nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	}
	for decoder.PeekKind() != jsontext.KindEndObject && decoder.PeekKind() != jsontext.KindEndArray {
		child, err := nextYAMLNode(decoder)
		if err != nil {
			return nil, err
		}
		node.Content = append(node.Content, child)
	}
	_, err = decoder.ReadToken()
	return node, err
}

// yamlString leaves the style to the library, except where that would change the text or hide a character.
// The library writes "<<" as a merge, and a block that starts with white space with the wrong indentation.
func yamlString(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	isHidden := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	startsWithSpace := strings.TrimLeft(text, " \n") != text
	if text == "<<" || startsWithSpace || strings.ContainsFunc(text, isHidden) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
