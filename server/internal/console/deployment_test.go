package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/modeltest"
)

// dunning counts its runs in its state. Its blanks are for the input's schema and for a number of days.
const dunning = `{"name": "dunning", "description": "Remind those who haven't paid.", "input_schema": {%s},
	"vars_schema": {"required": ["channel"], "properties": {"channel": {"type": "string"}, "limit": {"type": "integer", "default": 500}}},
	"state_schema": {"properties": {"sent": {"type": "integer", "default": 0, "reducer": "add", "persist": true},
		"seen": {"type": "array", "persist": true}}},
	"steps": [{"id": "grace", "value": {"days": %d}}, {"id": "post", "use": "helpdesk.post_message",
		"input": {"channel": "${vars.channel}"}, "set": {"sent": 1}}]}`

func (s *site) publishDunning(inputSchema string, days int, channel string) {
	s.t.Helper()
	s.do("publish", `{"workflow": %s, "vars": {"channel": %q}}`, fmt.Sprintf(dunning, inputSchema, days), channel)
}

func TestADeploymentsPageFollowsItsTriggersAndState(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publishDunning("", 30, "#billing")
	s.do("trigger.save", `{"id": "leap_day", "deployment": "dunning.default", "cron": "0 9 29 2 *"}`)
	s.do("trigger.save", `{"id": "paid", "deployment": "dunning.default", "webhook": true, "verify": "none", "map": {"order": "7"}}`)
	deliver := func(body string) {
		must(s.api.(*core.WorkflowApi).Receive(t.Context(), core.WebhookCall{Trigger: "paid", Method: "POST", Body: []byte(body)}))
		s.do("run.inspect", `{"id": %q, "wait_seconds": 300}`, s.do("run.list", `{}`).Items[0].ID)
	}
	p := s.browse()
	p.openWithoutPolls("/deployments/dunning.default", "code|http://127.0.0.1:", "li|Nothing is stored yet", "dd|#billing", "dd|500",
		".empty|No runs in the last 7 days")
	deliver(`{"note": "the first"}`)
	p.nextPoll()
	p.see(".firings a|Started", ".value .number|1", ".legend|1 completed")

	// What is open or typed stays, and a save doesn't overwrite what a run has written.
	p.click("summary|Delivery")
	p.see(".firings dd|the first")
	p.click(`[aria-label="Edit sent"]`)
	p.enter("label|sent, as JSON", "40")
	deliver(`{}`)
	p.nextPoll()
	p.until(`all(".firings > li").length == 2`)
	p.see(".firings dd|the first")
	p.click("button|Save")
	p.see("[role=alert]|Nothing was saved", "ins|2")
	p.inspect("state-conflict")
	p.click("button|Save")
	p.see(".receipt|You changed sent", ".value .number|40")
	p.click(`[aria-label="Edit sent"]`)
	for entry, mistake := range map[string]string{"many": "This is not JSON", `"many"`: "would break state_schema"} {
		p.enter("label|sent, as JSON", entry)
		p.click("button|Save")
		p.see("[role=alert]|" + mistake)
	}
	restore := p.cutAt("deploy.state", true)
	p.click("button|Reset to its default")
	restore()
	p.see(".receipt|You reset sent", `[aria-label="Edit sent"]`)

	s.do("deploy.state", `{"id": "dunning.default", "set": {"seen": [%s "last"]}}`, strings.Repeat(`"invoice",`, 3000))
	s.publishDunning(`"required": ["order"], "properties": {"order": {"type": "string"}}`, 30, "#billing")
	p.nextPoll()
	p.see("li:has(.badge.warn)|leap_day", "li .notice|order", ".notice|version 2, is deployed now", "li:has(.badge.good)|paid")
	p.click("button|Show it")
	p.see("li li|invoice")
	p.inspect("deployment-outdated")
}

func TestARollbackIsShownFirstAndActsOnTheHistoryThatWasSeen(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publishDunning("", 30, "#billing")
	s.publishDunning("", 14, "#sandbox")
	p := s.browse()
	p.openWithoutPolls("/deployments/dunning.default", ".history-entry|changed the version and vars")
	p.click(`[aria-label="Roll back to entry 1"]`)
	p.see("dialog del|#sandbox", "dialog ins|#billing", "dialog dt|value › days", "dialog ins|30")
	p.inspect("rollback")
	s.publishDunning("", 7, "#sandbox")
	p.click("dialog button|Roll back")
	p.see("[role=alert]|Nothing was rolled back", ".history-entry:has(.badge)|version 3")

	p.click(`[aria-label="Roll back to entry 1"]`)
	p.see("dialog del|7")
	p.cutAt("deploy.rollback", true) // The history can still be read, and says what came of it.
	p.click("dialog button|Roll back")
	p.see(".receipt|back to entry 1", ".history-entry:has(.badge)|rolled back to entry 1", ".heading|version 1", "dd|#billing")
	p.lacks(`[aria-label="Roll back to entry 1"]`)

	s.publishDunning("", 2, "#billing")
	s.publishDunning("", 1, "#billing")
	p.open("/deployments/dunning.default", ".history-entry|Entry 6")
	p.lacks(".history-entry|Entry 1")
	p.click("button|Show earlier ones")
	p.see(".history-entry|Entry 1")
}

func TestADeploymentsRunsAreShownOverTime(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, func(*modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Hi.", InputTokens: 1000} })
	s := serve(t, `"retention": "240h", "sources": [`+model.Source("ai", modeltest.OpenAI)+`],`)
	s.publish(`{"name": "greet", "steps": [{"id": "write", "use": "ai.generate", "input": {"prompt": "Say hello."}},
		{"id": "post", "use": "helpdesk.post_message", "input": {"channel": "${input.channel}"}}]}`)
	for _, channel := range []string{"a", "b", "gone"} {
		s.run("greet", `{"channel": "`+channel+`"}`)
	}
	p := s.browse()
	p.open("/deployments/greet.default", ".legend|2 completed", ".legend|1 failed", "figure|95% of the completed", "figure:has(.chart)|Model cost", "figure|3,000 tokens in", ".chart rect.bad")
	p.lacks(".notice|complete only from")
	p.enter(`[aria-label="Period"]`, "Last 30")
	p.see(".notice|complete only from")
	p.click("summary|The numbers")
	p.see(".numbers td|1 failed")
	p.inspect("deployment-over-time")
}
