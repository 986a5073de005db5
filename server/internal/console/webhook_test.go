package console_test

import (
	"testing"

	"github.com/wf/wf/core"
)

func TestADeliveryIsShownAndReplayed(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "hook", "steps": []}`)
	const save = `{"id": "in", "deployment": "hook.default", "webhook": true, "verify": "none", "if": "${request.body.n > %d}"}`
	s.do("trigger.save", save, 5)
	call := core.WebhookCall{Trigger: "in", Method: "POST", Body: []byte(`{"n": 1, "note": "<b>bold</b>"}`)}
	must(s.api.(*core.WorkflowApi).Receive(t.Context(), call))
	s.do("trigger.save", save, 0)

	p := s.browse()
	p.open("/deployments/hook.default", ".firings li|Ignored")
	p.click("summary|Delivery")
	p.see(".firings li|<b>bold</b>")
	p.inspect("delivery")
	p.click("button|Replay")
	p.see(".firings a|Started", ".firings li|A replay of the firing 1")
	p.click("summary|Delivery")
	p.click(".firings > :first-child button|Replay")
	p.see("dialog|already started the run")
	p.click("button|Replay anyway")
	p.see(".firings li|A replay of the firing 2")
}
