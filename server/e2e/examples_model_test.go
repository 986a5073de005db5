package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/modeltest"
)

// exampleWithModel returns an example whose local model is the script.
func exampleWithModel(t *testing.T, name string, script modeltest.Script) (*harness.Project, *modeltest.Server) {
	p := harness.Example(t, name)
	model := modeltest.Start(t, script)
	p.Write(harness.ConfigName, strings.Replace(p.Read(harness.ConfigName), "http://127.0.0.1:8080/v1", model.URL, 1))
	return p, model
}

func TestSupportMail(t *testing.T) {
	t.Parallel()
	const draft = "We will look into it."
	p, model := exampleWithModel(t, "support_mail", func(r *modeltest.Request) modeltest.Reply {
		switch {
		case !strings.HasPrefix(r.Messages()[0].Content, "Classify"):
			return modeltest.Reply{Text: draft}
		case strings.Contains(r.Last().Content, "lottery"):
			return modeltest.Reply{Text: `{"topic": "spam", "urgent": false}`}
		}
		return modeltest.Reply{Text: `{"topic": "billing", "urgent": true}`}
	})
	inbox := harness.StartMailpit(t)
	p.Write(harness.ConfigName, strings.Replace(p.Read(harness.ConfigName), `"port": 1025`, fmt.Sprint(`"port": `, inbox.SMTPPort), 1))

	_, reply := followReadme(t, p)
	reply("run inspect").Want(t, "status", "interrupted",
		"interrupts/0/request/triage", `{"topic":"billing","urgent":true}`, "interrupts/0/defaults/text", draft)
	reply("run resume").Want(t, "output", `{"sent":true,"topic":"billing"}`, "usage/output_tokens", "10")
	wantText(t, model.Requests()[1].Messages()[0].Content, "Its topic is: billing.")
	mail := inbox.Get("message/latest").Want(t, "To/0/Address", "ada@example.com", "Subject", "Re: Charged twice")
	wantText(t, mail.At("Text").String(), "back on your card within three days")

	for outcome, sent := range map[string]string{"approved": "true", "rejected": "false"} {
		again := p.WF("publish", "workflow.json", "--input-file", "input.json").Reply(t, 0).Want(t, "diagnostics", "[]")
		p.WF("run", "resume", again.At("run/id").String(), "--outcome", outcome).Reply(t, 0).Want(t, "output/sent", sent)
	}
	const spam = `{"from": "win@example.com", "subject": "You won", "text": "Our lottery has picked you."}`
	p.WF("run", "start", "support_mail.default", "--input", spam).Reply(t, 0).Want(t, "output", `{"sent":false,"topic":"spam"}`)
	inbox.Get("messages").Want(t, "total", "2")
	wantText(t, inbox.Get("message/latest").At("Text").String(), draft)

	p.Write("typo.json", strings.Replace(p.Read("workflow.json"), "value.topic", "value.topik", 1))
	wantText(t, p.WF("publish", "typo.json").Reply(t, 1).At("diagnostics/0/message").String(), "topik")
}

func TestRefundAgent(t *testing.T) {
	t.Parallel()
	// The model's answer is the result of its refund, so that the test sees what it was told.
	p, model := exampleWithModel(t, "refund_agent", func(r *modeltest.Request) modeltest.Reply {
		switch r.Turn() {
		case 0:
			return modeltest.Calling("shop_get_order", `{"order": 1042}`)
		case 1:
			return modeltest.Calling("shop_refund", `{"order": 1042, "reason": "It arrived broken."}`)
		}
		return modeltest.Reply{Text: r.Last().Content}
	})
	asked := p.WF("publish", "workflow.json", "--input-file", "input.json").Reply(t, 0).Want(t, "diagnostics", "[]")
	rejected := p.WF("run", "resume", asked.At("run/id").String(), "--outcome", "rejected").Reply(t, 0)
	wantText(t, rejected.At("output/answer").String(), "rejected")

	// The refund can succeed here only because the rejected one was not made.
	_, reply := followReadme(t, p)
	reply("run inspect").Want(t, "status", "interrupted", "interrupts/0/request",
		`{"input":{"customer":"ada","order":1042,"reason":"It arrived broken."},"use":"shop.refund"}`)
	answer := reply("run resume").Want(t, "status", "completed").At("output/answer")
	harness.Parse(t, answer.String()).Want(t, "item", "teapot", "refunded", "true")
	wantText(t, reply("run trace").String(), "help.turn[1].tool[0].approve", "help.turn[2]")
	wantText(t, p.Read(".data/1042"), "It arrived broken.")

	for _, tool := range model.Requests()[0].Tools() {
		if strings.Contains(string(tool.Schema), "customer") {
			t.Errorf("the model sees the customer in %s", tool.Schema)
		}
	}
}
