package mcpfront

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/lazy"
)

// instructions enter the model's context in every conversation, so they stay short. They name only tools of the toolset core.
const instructions = "wf turns tool calls into durable, repeatable workflows. To automate something: " +
	"1. guide, with the topics that the job needs: the language and its recipes. " +
	"2. cap_list, with one query that names all you need, with commas between: what steps can use. " +
	"3. publish with workflow and input: it checks, saves and runs, in one call. " +
	"Diagnostics say what to fix, and next_actions what to call next. " +
	"To run a workflow that exists, call its flow_ tool, or run_start with an id from deploy_list."

// recordPrompt is the text of the prompt make_workflow. Its %s is the workflow's name.
const recordPrompt = "Turn what we just did into a wf workflow named %s.\n\n" +
	"1. Read the language with the guide tool.\n" +
	"2. If we worked through cap_call, give draft_create the ids of the calls that mattered, in order, as " +
	"from_calls. It links each step to the outputs before it, and makes inputs of the other values. Read the " +
	"result with draft_inspect. If we used other tools, find the same ones with cap_list and write the " +
	"workflow.\n" +
	"3. Generalise it: what will differ next time is an input, what we did for each item is a foreach, and " +
	"what I approved is an interrupt.\n" +
	"4. Try the draft with draft_test, which calls no source.\n" +
	"5. Publish it with \"tool\": true. Giving input also runs it, so ask me first if that would repeat a " +
	"change that we have made.\n\n" +
	"Then tell me its name and its inputs."

const guideURI = "wf://guide"

// addGuide offers the guide as resources, and the prompt that records a workflow.
func (f *Front) addGuide(server *mcp.Server) {
	server.AddResource(&mcp.Resource{
		URI:         guideURI,
		Name:        "guide",
		MIMEType:    "text/markdown",
		Description: "The workflow language on one page, and the list of topics.",
	}, f.readGuide)
	server.AddResourceTemplate(&mcp.ResourceTemplate{
		URITemplate: guideURI + "/{topic}",
		Name:        "guide_topic",
		MIMEType:    "text/markdown",
		Description: "A topic of the guide, or a diagnostic's code.",
	}, f.readGuide)
	if f.opts.CoreTools {
		return // The prompt needs the tools for drafts.
	}
	server.AddPrompt(&mcp.Prompt{
		Name:        "make_workflow",
		Title:       "Make a workflow",
		Description: "Turn what we just did into a workflow.",
		Arguments:   []*mcp.PromptArgument{{Name: "name", Description: "The workflow's name"}},
	}, makeWorkflow)
}

func (f *Front) readGuide(ctx context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	uri := request.Params.URI
	topic := strings.TrimPrefix(strings.TrimPrefix(uri, guideURI), "/")
	var page struct {
		Text   string
		Topics []string
	}
	if err := f.query(ctx, "guide", map[string]any{"topic": topic}, &page); err != nil {
		if diag.AsError(err).Code == diag.NotFound {
			return nil, mcp.ResourceNotFoundError(uri)
		}
		return nil, err
	}
	if len(page.Topics) > 0 {
		topics := strings.Join(page.Topics, ", ")
		page.Text += "\nMore at " + guideURI + "/{topic}: " + topics + ", or a diagnostic's code.\n"
	}
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: f.spellOperations(withoutLinks(page.Text))}}}, nil
}

var (
	// pointerToPage matches a sentence that only sends the reader to another page of the manual.
	pointerToPage = lazy.Regexp(`\s*\[[^\]]+\]\([\w/.-]+\.md[^)]*\) has the (details|rest)\.`)
	linkToPage    = lazy.Regexp(`\[([^\]]+)\]\([\w/.-]+\.md[^)]*\)`)
)

// withoutLinks takes out the links to the manual's other pages, which an agent can't open.
func withoutLinks(text string) string {
	return linkToPage().ReplaceAllString(pointerToPage().ReplaceAllString(text, ""), "$1")
}

// dottedName matches a whole name, so that neither wf.event.send nor run.started_at is taken for an operation.
var dottedName = lazy.Regexp(`\w+(\.\w+)*`)

// spellOperations writes each operation that a text of the manual names, in either spelling, as its tool.
// One that the front doesn't offer becomes its command, so that an agent doesn't try to call it.
func (f *Front) spellOperations(text string) string {
	operations := map[string]core.Operation{}
	for _, op := range core.Operations() {
		isPlainWord := !strings.Contains(op.Name, ".")
		if !isPlainWord {
			operations[op.Name] = op
			operations[toolName(op.Name)] = op
		}
	}
	hasCommands := false
	text = dottedName().ReplaceAllStringFunc(text, func(name string) string {
		op, isOperation := operations[name]
		if !isOperation {
			return name
		}
		if f.offers(op) {
			return toolName(op.Name)
		}
		hasCommands = true
		return commandOf(op.Name)
	})
	if hasCommands {
		text += "\n\nThe wf commands above are not among your tools. If you need one, ask the user to run it."
	}
	return text
}

// query does an operation for the front's own use, and decodes its reply.
func (f *Front) query(ctx context.Context, operation string, params map[string]any, into any) error {
	reply, err := f.api.Invoke(ctx, operation, json.RawMessage(encode(params)))
	if err != nil {
		return err
	}
	return json.Unmarshal(reply, into)
}

func makeWorkflow(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	prompt := fmt.Sprintf(recordPrompt, cmp.Or(request.Params.Arguments["name"], "after what it does"))
	message := &mcp.PromptMessage{Role: "user", Content: &mcp.TextContent{Text: prompt}}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{message}}, nil
}
