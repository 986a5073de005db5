package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

func TestPolledInbox(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "polled_inbox")
	inbox := harness.StartMailpit(t)
	addresses := strings.NewReplacer("http://127.0.0.1:8025", inbox.URL, `"port": 1025`, fmt.Sprintf(`"port": %d`, inbox.SMTPPort))
	p.Write(harness.ConfigName, addresses.Replace(p.Read(harness.ConfigName)))
	p.Write("poll_inbox.json", strings.ReplaceAll(p.Read("poll_inbox.json"), "100", "2")) // So a few mails make two pages.
	server := p.Serve()

	_, reply := followReadme(t, p)
	reply("handle_mail.json").Want(t, "diagnostics", "[]")
	first := reply("poll_inbox.json").Want(t, "diagnostics", "[]", "run/output/seen", "1", "run/output/started/1", "null").At("run")
	reply("run start").Want(t, "output", `{"seen":1,"started":[]}`)
	reply("run list").Want(t, "items/0/id", first.At("output/started/0").String(), "items/0/parent", first.At("id").String(), "items/1", "null")

	for _, sender := range []string{"bob@", "eve@"} {
		server.Call("cap.call", `{"name": "inbox.post", "input": `+strings.Replace(p.Read("mail.json"), "ada@", sender, 1)+`}`)
	}
	server.Call("trigger.save", `{"id": "inbox", "deployment": "poll_inbox.default", "cron": "@every 1s"}`)
	harness.Eventually(t, "a run for each mail", func() bool {
		return len(server.Call("run.list", `{"deployment": "handle_mail.default", "status": "completed"}`).At("items").List()) >= 3
	})
	server.Call("run.start", `{"deployment": "poll_inbox.default"}`).Want(t, "output", `{"seen":3,"started":[]}`)
	server.Call("run.list", `{"deployment": "handle_mail.default"}`).Want(t, "items/0/started_by", "trigger:inbox", "items/3", "null")
	for _, sender := range []string{"ada@", "bob@", "eve@"} {
		inbox.Get("search?query=to:"+sender).Want(t, "messages_count", "1", "messages/0/Subject", "Re: My order")
	}
}
