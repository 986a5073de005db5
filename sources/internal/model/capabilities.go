package model

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

const (
	// maxRepairs is how often extract sends a wrong answer back to the model.
	maxRepairs = 2
	// maxProblems bounds those of an answer that the model, and then the workflow, is told.
	maxProblems = 20
)

// call is one call of a capability, with all its requests. One goroutine uses it.
type call struct {
	*source
	target *endpoint
	asked  capability.Call
	spent  tokens
	// hasSent says that the server may have taken one of the requests.
	hasSent bool
}

// run returns the capability's output, without its usage.
func (c *call) run(ctx context.Context) (object, *failure) {
	var converse func(context.Context, *request) (object, *failure)
	switch name := c.asked.Capability; {
	case name == "generate":
		converse = c.generate
	case name == "extract":
		converse = c.extract
	case name == "chat":
		converse = c.chat
	case name == "embed" && c.api.canEmbed:
		return c.embed(ctx)
	default:
		return nil, unsent(diag.CapabilityMissing, "a model source with the %s API has no capability %q", c.config.API, name)
	}
	r, err := c.readRequest(ctx)
	if err != nil {
		return nil, unsendable(err)
	}
	return converse(ctx, r)
}

func (c *call) generate(ctx context.Context, r *request) (object, *failure) {
	answer, failed := c.ask(ctx, r)
	if failed != nil {
		return nil, failed
	}
	return object{"text": answer.Content}, nil
}

func (c *call) chat(ctx context.Context, r *request) (object, *failure) {
	answer, failed := c.ask(ctx, r)
	if failed != nil {
		return nil, failed
	}
	if r.format != nil && len(answer.ToolCalls) == 0 {
		answer.Content = r.format.read(answer.Content)
	}
	return object{"message": answer}, nil
}

func (c *call) extract(ctx context.Context, r *request) (object, *failure) {
	for repairs := 0; ; repairs++ {
		answer, failed := c.ask(ctx, r)
		if failed != nil {
			return nil, failed
		}
		value := r.format.read(answer.Content)
		problems := r.format.written.Problems([]byte(value))
		if len(problems) == 0 {
			return object{"value": jsontext.Value(value)}, nil
		}
		problems = problems[:min(len(problems), maxProblems)]
		if repairs == maxRepairs {
			failed = answered(capability.InvalidOutput, "the model's answer doesn't fit the schema after %d attempts: %s",
				repairs+1, strings.Join(problems, "; "))
			failed.data = object{"text": answer.Content, "problems": problems}
			return nil, failed
		}
		correction := "That answer doesn't fit the schema:\n- " + strings.Join(problems, "\n- ") +
			"\nAnswer again with the whole JSON, corrected, and nothing else."
		r.Messages = append(r.Messages,
			message{Role: roleAssistant, Content: value, Reasoning: answer.Reasoning},
			message{Role: roleUser, Content: correction})
	}
}

func (c *call) embed(ctx context.Context) (object, *failure) {
	var input struct {
		Texts []string `json:"texts"`
	}
	if err := json.Unmarshal(c.asked.Input, &input); err != nil {
		return nil, unsendable(err)
	}
	vectors := make([]jsontext.Value, len(input.Texts))
	if len(vectors) == 0 {
		return object{"vectors": vectors}, nil
	}
	body := object{"input": input.Texts, "encoding_format": "float"}
	failed := c.post(ctx, c.target.baseURL.JoinPath("embeddings"), body, func(resp *http.Response) *failure {
		return c.readVectors(resp.Body, vectors)
	})
	return object{"vectors": vectors}, failed
}

// readVectors fills vectors from a reply, in the order of the texts.
func (c *call) readVectors(body io.Reader, vectors []jsontext.Value) *failure {
	data, err := io.ReadAll(io.LimitReader(body, int64(c.setup.MaxValueBytes)+1))
	if err != nil {
		return cutShort(err)
	}
	if len(data) > c.setup.MaxValueBytes {
		return c.tooLarge()
	}
	var list struct {
		Data []struct {
			Index     int            `json:"index"`
			Embedding jsontext.Value `json:"embedding"`
		} `json:"data"`
		Usage openAIUsage `json:"usage"`
	}
	if err := decodeReply(data, &list); err != nil {
		return c.unreadable("a list of embeddings", data)
	}
	c.spent.add(tokens{input: list.Usage.PromptTokens})
	for _, item := range list.Data {
		if item.Index >= 0 && item.Index < len(vectors) {
			vectors[item.Index] = item.Embedding
		}
	}
	for i, vector := range vectors {
		if vector.Kind() != '[' {
			return c.unreadable(fmt.Sprintf("a list with a vector for texts[%d]", i), data)
		}
	}
	return nil
}
