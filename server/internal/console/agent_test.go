package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/modeltest"
)

// serveWithModel starts a server whose source "ai" follows the script.
func serveWithModel(t *testing.T, script modeltest.Script) *site {
	return serve(t, `"sources": [`+modeltest.Start(t, script).Source("ai", modeltest.OpenAI)+`],`)
}

const supportAgent = `{"name": "support", "steps": [
	{"id": "greet", "use": "ai.generate", "input": {"prompt": "Say hello."}},
	{"id": "help", "agent": {"model": "ai", "system": "You keep the billing team's queue tidy.", "prompt": "Close what is stale, and tell the team.",
		"tools": ["helpdesk.list_tickets", "helpdesk.post_message", {"use": "helpdesk.close_ticket", "input": {"team": "billing"}, "approve": true}],
		"schema": {"type": "object", "required": ["closed", "summary"], "properties": {"closed": {"type": "integer"}, "summary": {"type": "string"}}}}}],
	"output": "${steps.help.value}"}`

func TestAnAgentsConversationReadsAsOne(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="console.error('ran')"> **I will look.**`
	mayAnswer := make(chan struct{})
	replies := modeltest.InOrder(
		modeltest.Reply{Text: "Hello.", InputTokens: 1200},
		modeltest.Reply{Text: markup, ToolCalls: []modeltest.ToolCall{
			{Name: "helpdesk_list_tickets", Arguments: `{"team": "billing"}`},
			{Name: "helpdesk_post_message", Arguments: `{"channel": "gone"}`},
			{Name: "helpdesk_list_tickets", Arguments: `{"team": `},
		}},
		modeltest.Reply{Text: "Two tickets have been idle for over 120 days.", ToolCalls: []modeltest.ToolCall{
			{Name: "helpdesk_close_ticket", Arguments: `{"id": 4182}`},
			{Name: "helpdesk_close_ticket", Arguments: `{"id": 4407}`},
		}},
		modeltest.Reply{Text: `{"closed": "one"}`},
		modeltest.Reply{Text: `{"closed": 1, "summary": "I closed 4182. 4407 stays open."}`},
	)
	s := serveWithModel(t, func(r *modeltest.Request) modeltest.Reply {
		if r.Turn() == 2 {
			select {
			case <-mayAnswer:
			case <-r.Context.Done():
			}
		}
		return replies(r)
	})
	s.publish(supportAgent)
	release := s.desk.hold()
	id := s.do("run.start", `{"deployment": "support.default", "wait_seconds": 0}`).ID
	p := s.browse()
	p.open("/runs/"+id, step("help", "running"), ".message.system|queue tidy", ".message.user|Close what is stale", ".message.model|"+markup,
		".tool-call|Under way", ".tool-call|has been archived", `.tool-call|{"team":`, ".lead|1,210 tokens in, 10 out")
	p.lacks(".conversation img")
	release()

	p.see(step("help", "interrupted"), ".tool-call|Invoice shows the old address", ".approval h2|helpdesk.close_ticket", ".approval dd|billing")
	p.until(`all(".tool-call|Waits for approval").length == 2`)
	p.inspect("agent-asking")
	p.click(".approval button|Approve")
	p.see(".tool-call|Approved by")
	p.until(`all(".approval:not(.closed)").length == 1`)
	p.enter(".approval:not(.closed) label|Reason", "The refund is still open.")
	p.click(".approval:not(.closed) button|Reject")
	p.see(".tool-call|The refund is still open.", ".conversation p|The model is answering")
	close(mayAnswer)

	p.see(".heading .badge|Completed", step("help", "ok"), ".message.user|breaks its schema", ".message.final dd|4407 stays open",
		".panel|4 turns", ".panel|5 tool calls", ".panel|40 tokens in, 20 out, cost 0.0004", ".lead|1,240 tokens in, 25 out",
		".timeline summary|help in the approval of tool call 2 of turn 2", ".timeline summary|of turn 1 (helpdesk.post_message)", ".tool-call .row|Rejected")
	p.lacks(".conversation p|The model is answering", ".conversation button|earlier turns", ".step|×")
	p.click(".tool-call summary|helpdesk.list_tickets")
	p.see(".tool-call td|Refund for a double charge")
	p.inspect("agent-done")
	p.click(".step[data-step=greet]")
	p.see(".panel|1,200 tokens in, 5 out")
}

func TestALongConversationComesInPages(t *testing.T) {
	t.Parallel()
	s := serveWithModel(t, func(r *modeltest.Request) modeltest.Reply {
		reply := modeltest.Calling("helpdesk_close_ticket", `{}`)
		reply.Text = fmt.Sprintf("Thought %d.", r.Turn()+1)
		if r.Turn() == 48 {
			reply.Text = strings.Repeat("A long thought. ", 2000)
		}
		return reply
	})
	s.publish(`{"name": "long", "steps": [{"id": "each", "foreach": ["first", "second"], "on_error": "continue", "steps": [
		{"id": "help", "agent": {"model": "ai", "prompt": "The ${item} case.", "tools": ["helpdesk.close_ticket"], "max_turns": 50}}]}]}`)
	p := s.browse()
	p.open("/runs/"+s.run("long", `{}`)+"?step=each.help", ".panel h3|item 2 of each", ".message.user|The second case.",
		".message|Thought 50.", ".conversation .notice|max_turns", ".message|This is large", ".tool-call|Not made")
	p.lacks(".message|Thought 1.")
	p.inspect("agent-long")
	p.click(".message button|Show it")
	p.see(".message|A long thought.")
	for _, shown := range []string{"Thought 20.", "Thought 1."} {
		p.click("button|Show earlier turns")
		p.see(".message|" + shown)
	}
	p.lacks("button|Show earlier turns", ".message|The first case.")
	if turns, calls := p.count(".message.model"), p.count(".tool-call"); turns != 50 || calls != 50 {
		t.Errorf("the conversation has %d turns and %d tool calls, want 50 of each", turns, calls)
	}

	p.click(".timeline summary|help in turn 1, in item 1 of each")
	p.click(".timeline summary|The conversation")
	p.see(".timeline .message|The first case.")
	p.click(".timeline button|Show later turns")
	p.see(".timeline .conversation .notice|max_turns")
}
