//go:build unix

package e2e_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

const sendersConfig = `{"version": 1, "server": {"log": {"level": "debug"},
	"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "webhook_http", "port": 8765}]}}`

// signWithLibraries returns the headers that testdata/sign.mts makes, by sender and by kind of request.
func signWithLibraries(t *testing.T, p *harness.Project, args ...string) (signed map[string]map[string]map[string]string) {
	script, err := os.ReadFile(filepath.Join("testdata", "sign.mts"))
	if err != nil {
		t.Fatal(err)
	}
	p.Write("sign.mts", string(script))
	if err := os.Symlink(filepath.Dir(harness.NPMFile(t, "stripe")), filepath.Join(p.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	result := harness.Start(t, p.Command(npmProgram(t, "node"), append([]string{"sign.mts"}, args...)...)).Wait()
	if err := json.Unmarshal([]byte(result.Stdout), &signed); err != nil {
		t.Fatalf("%v\n%s", err, result.Stderr)
	}
	return signed
}

func TestSignaturesOfTheSendersOwnLibraries(t *testing.T) {
	t.Parallel()
	const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	const body = `{"id": "evt_1", "city": "Köln", "pending_webhooks": 2}`
	const retriedBody = `{"id": "evt_1", "city": "Köln", "pending_webhooks": 1}`
	p := harness.New(t, sendersConfig)
	signed := signWithLibraries(t, p, secret, "whsec_YW5vdGhlcg==", "evt_1", body, retriedBody)
	s := p.Serve()
	for _, sender := range []string{"github", "stripe", "standard"} {
		s.Call("publish", fmt.Sprintf(`{"workflow": {"name": %q, "steps": [], "output": "${input.city}",
			"input_schema": {"type": "object", "required": ["city"], "properties": {"city": {"type": "string"}}}}}`, sender))
		save := p.Command("wf", "trigger", "save", sender, "--deployment", sender+".default", "--webhook", "--verify", sender, "--secret", "-")
		save.Stdin = strings.NewReader(secret + "\r\n")
		url := harness.Start(t, save).Wait().Reply(t, 0).Want(t, "diagnostics", "[]").At("url").String()
		want := func(status int, kind, body string) string {
			t.Helper()
			var headers []string
			for name, value := range signed[sender][kind] {
				headers = append(headers, name, value)
			}
			got, reply := postHook(t, url, strings.NewReader(body), headers...)
			if got != status {
				t.Errorf("%s, %s: got %d %s, want %d", sender, kind, got, reply, status)
			}
			return reply
		}
		want(401, "missing", body)
		want(401, "wrong", body)
		want(401, "right", retriedBody)
		if sender != "github" { // It signs no time.
			wantText(t, want(401, "stale", body), "5 minutes")
		}
		s.Call("run.list", harness.Params{"deployment": sender + ".default"}).Want(t, "items", "[]")
		if first, again := want(202, "right", body), want(202, "retried", retriedBody); first != again {
			t.Errorf("%s: a retry got %s after %s", sender, again, first)
		}
		if got := fmt.Sprint(outputsOf(s, sender+".default")); got != "[Köln]" {
			t.Errorf("%s: the runs put out %s", sender, got)
		}
	}

	written := s.Call("trigger.inspect", `{"id": "stripe", "firing": 1}`).String() + s.Terminate().Stderr
	store := os.DirFS(filepath.Join(p.Dir, ".wf_store"))
	files, _ := fs.Glob(store, "*.db*")
	for _, name := range files {
		data, _ := fs.ReadFile(store, name)
		written += string(data)
	}
	if len(files) == 0 || strings.Contains(written, secret) || strings.Contains(written, signed["stripe"]["right"]["Stripe-Signature"]) {
		t.Errorf("the secret or a signature is in a reply, the log or one of %v", files)
	}
}

func TestGiteaDeliversAWebhook(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "issue_digest")
	p.Write(harness.ConfigName, strings.ReplaceAll(sendersConfig, "8765", fmt.Sprint(p.Port)))
	p.Write("start_gitea.sh", strings.Replace(p.Read("start_gitea.sh"), "[log]", "[webhook]\nALLOWED_HOST_LIST = loopback\n[log]", 1))
	gitea := startGitea(t, p)
	create := func(path, body string) {
		t.Helper()
		status, reply := postHook(t, gitea+"/api/v1/"+path, strings.NewReader(body),
			"Content-Type", "application/json", "Authorization", "token "+strings.TrimSpace(p.Read(".data/token")))
		if status != 201 {
			t.Fatalf("%s: %d %s", path, status, reply)
		}
	}
	create("user/repos", `{"name": "shop"}`)

	s := p.Serve()
	s.Call("publish", `{"workflow": {"name": "triage", "steps": [], "output": "${input.title}",
		"input_schema": {"type": "object", "required": ["title"], "properties": {"title": {"type": "string"}}}}}`)
	contentTypes := []string{"json", "form"}
	for _, id := range contentTypes {
		saved := s.Call("trigger.save", fmt.Sprintf(`{"id": %q, "deployment": "triage.default", "webhook": true, "verify": "github",
			"if": "${request.headers[?'x-github-event'].orValue('') == 'issues' && request.body.issue.title != 'Spam'}",
			"map": {"title": "${request.body.issue.title}"}}`, id)).Want(t, "diagnostics", "[]")
		create("repos/demo/shop/hooks", fmt.Sprintf(`{"type": "gitea", "active": true, "events": ["issues"],
			"config": {"url": %q, "secret": %q, "content_type": %q}}`, saved.At("url"), saved.At("secret"), id))
	}
	create("repos/demo/shop/issues", `{"title": "Spam"}`)
	create("repos/demo/shop/issues", `{"title": "Größe & Farbe"}`)
	for _, id := range contentTypes {
		harness.Eventually(t, "two deliveries as "+id, func() bool {
			return len(s.Call("trigger.inspect", harness.Params{"id": id}).At("firings").List()) >= 2
		})
	}
	if got := fmt.Sprint(outputsOf(s, "triage.default")); got != "[Größe & Farbe Größe & Farbe]" {
		t.Errorf("the runs put out %s", got)
	}
}

func TestSlashCommand(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "slash_command")
	p.Write("slack.py", strings.ReplaceAll(p.Read("slack.py"), "8765", fmt.Sprint(p.Port)))
	p.Serve()
	_, reply := followReadme(t, p)
	reply("publish").Want(t, "diagnostics", "[]")
	reply("trigger save").Want(t, "diagnostics", "[]", "wait_seconds", "2.5")
	reply("84.60").Want(t, "response_type", "in_channel", "text", "<@U024BE7LH> paid. Each of you owes 21.15.")
	reply("lunch").Want(t, "response_type", "ephemeral")
	reply("trigger inspect").Want(t, "request/body/text", "84.60 4")
}
