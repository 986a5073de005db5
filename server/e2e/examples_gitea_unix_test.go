//go:build unix

package e2e_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// startGitea runs the example's script, and gives the project the token that it makes. It returns Gitea's URL.
func startGitea(t *testing.T, p *harness.Project) string {
	port := strconv.Itoa(harness.FreePort(t))
	cmd := exec.Command("sh", "-c", p.Read("start_gitea.sh"), "start_gitea.sh", port)
	harness.Unprivileged(t, cmd, harness.ServerProgram(t, "gitea"))
	url := "http://127.0.0.1:" + port
	harness.Start(t, cmd).AwaitURL(url + "/api/healthz")
	token, err := os.ReadFile(filepath.Join(cmd.Dir, ".data", "token"))
	if err != nil {
		t.Fatal(err)
	}
	p.Write(".data/token", string(token))
	return url
}

func TestIssueDigest(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "issue_digest")
	inbox := harness.StartMailpit(t)
	gitea := startGitea(t, p)
	addresses := strings.NewReplacer("http://127.0.0.1:3000", gitea, "http://127.0.0.1:8025", inbox.URL,
		`"port": 1025`, fmt.Sprintf(`"port": %d`, inbox.SMTPPort))
	p.Write(harness.ConfigName, addresses.Replace(p.Read(harness.ConfigName)))

	_, reply := followReadme(t, p)
	reply("seed.json").Want(t, "diagnostics", "[]", "run/output/filed", "120")
	// The second job also finds the issue that the first one filed.
	for i, workflow := range []string{"workflow.json", "workflow_http.json"} {
		open := 120 + i
		subject := fmt.Sprintf("shop: %d open issues", open)
		run := reply(workflow).Want(t, "diagnostics", "[]", "run/output", fmt.Sprintf(
			`{"arrived":%q,"due":4,"filed":%d,"open":%d}`, subject, open+1, open)).At("run/id").String()
		trace := p.WF("run", "trace", run).Reply(t, 0).String()
		wantText(t, trace, `"open.page[0]"`, `"open.page[2]"`)

		id := inbox.Get("messages").At(fmt.Sprintf("messages/%d/ID", 1-i)).String()
		mail := inbox.Get("message/"+id).Want(t, "Subject", subject, "To/0/Address", "team@example.com")
		wantText(t, mail.At("HTML").String(), "<h1>Due</h1>", fmt.Sprintf(`<a href="%s/demo/shop/issues/75">Task 75</a>`, gitea))
		titles := inbox.Text(fmt.Sprintf("message/%s/part/%s", id, mail.At("Attachments/0/PartID"))) + "\n"
		for n := 1; n <= 120; n++ {
			if count := strings.Count(titles, fmt.Sprintf("Task %d\n", n)); count != 1 {
				t.Errorf("%s lists task %d %d times", workflow, n, count)
			}
		}
	}
	inbox.Get("messages").Want(t, "total", "2")
	filed := reply("cap call").Want(t, "output/body/title", "Plan 4 issues that are due")
	wantText(t, filed.At("output/body/body").String(), "- [Task 25]")
}
