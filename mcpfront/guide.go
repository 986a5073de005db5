package mcpfront

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core/diag"
)

const instructions = "wf turns tool calls into durable, repeatable workflows. To automate something: " +
	"1. guide: the language, on one page. 2. cap_list, with a query or a source: what steps can use. " +
	"3. publish with workflow and input: it checks, saves and runs, in one call. " +
	"Diagnostics say what to mend, and next_actions what to call next. " +
	"To run a workflow that exists, call its flow_ tool, or run_start with an id from deploy_list."

const recordPrompt = `Turn what we just did into a wf workflow named %s.

1. Read the language with the guide tool.
2. If we worked through cap_call, give draft_create the ids of the calls that mattered, in order, as from_calls. It links each step to the outputs before it, and makes inputs of the other values. Read the result with draft_inspect. If we used other tools, find the same ones with cap_list and write the workflow.
3. Generalise it: what will differ next time is an input, what we did for each item is a foreach, and what I approved is an interrupt.
4. Try the draft with draft_test, which calls no source.
5. Publish it with "tool": true. Giving input also runs it, so ask me first if that would repeat a change that we have made.

Then tell me its name and its inputs.`

const guideURI = "wf://guide"

func (f *Front) addGuide(server *mcp.Server) {
	server.AddResource(&mcp.Resource{
		URI: guideURI, Name: "guide", MIMEType: "text/markdown", Description: "The workflow language on one page, and the list of topics.",
	}, f.readGuide)
	server.AddResourceTemplate(&mcp.ResourceTemplate{
		URITemplate: guideURI + "/{topic}", Name: "guide_topic", MIMEType: "text/markdown", Description: "A topic of the guide, or a diagnostic's code.",
	}, f.readGuide)
	server.AddPrompt(&mcp.Prompt{
		Name: "make_workflow", Title: "Make a workflow", Description: "Turn what we just did into a workflow.",
		Arguments: []*mcp.PromptArgument{{Name: "name", Description: "The workflow's name"}},
	}, makeWorkflow)
}

func (f *Front) readGuide(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	topic := strings.TrimPrefix(strings.TrimPrefix(uri, guideURI), "/")
	var page struct {
		Text   string
		Topics []string
	}
	if err := f.ask(ctx, "guide", map[string]any{"topic": topic}, &page); err != nil {
		if diag.AsError(err).Code == diag.NotFound {
			return nil, mcp.ResourceNotFoundError(uri)
		}
		return nil, err
	}
	if len(page.Topics) > 0 {
		page.Text += "\nMore at " + guideURI + "/{topic}: " + strings.Join(page.Topics, ", ") + ", or a diagnostic's code.\n"
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: page.Text}}}, nil
}

// ask does an operation for the front's own use.
func (f *Front) ask(ctx context.Context, operation string, params map[string]any, into any) error {
	reply, err := f.api.Invoke(ctx, operation, json.RawMessage(encode(params)))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, into)
}

func makeWorkflow(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	prompt := fmt.Sprintf(recordPrompt, cmp.Or(request.Params.Arguments["name"], "after what it does"))
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: prompt}}}}, nil
}
