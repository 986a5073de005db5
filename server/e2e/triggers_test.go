package e2e_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/wf/wf/internal/harness"
)

const triggerConfig = `{"version": 1, "server": {
	"on_attention": "alert.default", "limits": {"max_request_bytes": 10000}, "log": {"level": "debug"},
	"transports": [{"kind": "rpc_http", "port": 8765}, {"kind": "webhook_http", "port": 8765, "path": "/in"}]%s}}`

func publishLocally(t *testing.T, p *harness.Project, workflow string) {
	t.Helper()
	p.Write("w.json", workflow)
	p.WF("--local", "publish", "w.json").Reply(t, 0)
}

// outputsOf waits for a deployment's runs, and returns their outputs, newest first.
func outputsOf(s *harness.Server, deployment string) (outputs []string) {
	for _, run := range s.Call("run.list", harness.Params{"deployment": deployment}).At("items").List() {
		outputs = append(outputs, s.Call("run.inspect", harness.Params{"id": run.At("id"), "wait_seconds": 60}).At("output").String())
	}
	return outputs
}

func timeAt(v harness.Value, path string) time.Time {
	at, _ := time.Parse(time.RFC3339, v.At(path).String())
	return at
}

func TestAKillAroundADueTimeGivesOneRun(t *testing.T) {
	t.Parallel()
	p := harness.New(t, fmt.Sprintf(triggerConfig, ""))
	publishLocally(t, p, `{"name": "tick", "steps": [], "output": "${run.scheduled_at}"}`)
	s := p.Serve()
	const id = `{"id": "t"}`
	s.Call("trigger.save", `{"id": "t", "deployment": "tick.default", "cron": "@every 1s", "overlap": "allow"}`)
	for _, micros := range []time.Duration{-2000, 300, 1000, 2000, 5000} {
		due := timeAt(s.Call("trigger.inspect", id), "next_times/0")
		<-time.After(time.Until(due.Add(micros * time.Microsecond)))
		s.Kill()
		s.Restart()
		harness.Eventually(t, "the firing", func() bool { return !timeAt(s.Call("trigger.inspect", id), "firings/0/scheduled_at").Before(due) })
	}
	s.Call("trigger.pause", id)

	// A slow restart lets one firing stand for several times, and then it says which.
	firings, outputs := s.Call("trigger.inspect", id).At("firings").List(), outputsOf(s, "tick.default")
	if len(firings) < 5 || len(firings) != min(len(outputs), 20) {
		t.Fatalf("the runs %v don't match the firings %v", outputs, firings)
	}
	for i, firing := range firings[:len(firings)-1] {
		due, owed := timeAt(firing, "scheduled_at"), timeAt(firings[i+1], "scheduled_at").Add(time.Second)
		standsFor := due.After(owed) && strings.Contains(firing.At("reason").String(), owed.Format("since 2006-01-02T15:04:05"))
		if outputs[i] != due.Format(time.RFC3339) || !due.Equal(owed) && !standsFor {
			t.Fatalf("%s was lost or repeated: runs %v, firings %v", owed, outputs, firings)
		}
	}
}

func TestARunThatFailsInALocalCommandIsAlertedOnceAcrossKills(t *testing.T) {
	t.Parallel()
	p := harness.New(t, fmt.Sprintf(triggerConfig, ""))
	publishLocally(t, p, `{"name": "alert", "steps": [], "output": "${input.id}",
		"input_schema": {"type": "object", "required": ["id"], "properties": {"id": {"type": "string"}}}}`)
	publishLocally(t, p, `{"name": "bad", "steps": [{"id": "f", "fail": "no"}]}`)
	var failed []string
	for range 5 {
		failed = append(failed, p.WF("--local", "run", "start", "bad.default").Reply(t, 1).At("id").String())
	}
	s := p.Serve()
	for range 3 {
		s.Kill()
		s.Restart()
	}
	failed = append(failed, s.Call("run.start", `{"deployment": "bad.default"}`).At("id").String())
	slices.Reverse(failed)
	harness.Eventually(t, "the last alert", func() bool { return slices.Contains(outputsOf(s, "alert.default"), failed[0]) })
	if got := outputsOf(s, "alert.default"); !slices.Equal(got, failed) {
		t.Fatalf("alerted %v, want %v", got, failed)
	}
}

// postHook takes pairs of a header's name and value. Any goroutine may call it.
func postHook(t *testing.T, url string, body io.Reader, headers ...string) (status int, reply string) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, body)
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func signed(secret, body string) []string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return []string{"X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil))}
}

func TestWebhooks(t *testing.T) {
	t.Parallel()
	const token, good = "an-access-token-of-more-than-32-characters", `{"n": 9007199254740993}`
	p := harness.New(t, fmt.Sprintf(triggerConfig, `, "access": {"tokens": [{"name": "ada", "role": "author", "token_env": "ADA_TOKEN"}]}`))
	p.Env = []string{"ADA_TOKEN=" + token}
	publishLocally(t, p, `{"name": "hook", "steps": [], "output": "${input.n}",
		"input_schema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}}`)
	saved := p.WF("--local", "trigger", "save", "push", "--deployment", "hook.default", "--webhook").Reply(t, 0).Want(t, "path", "/in/push")
	url, secret := p.URL(saved.At("path").String()), saved.At("secret").String()
	bearer, large := []string{"Authorization", "Bearer " + secret}, `{"n": 1}`+strings.Repeat(" ", 10000)
	s := p.Serve()
	s.Token = token

	var shown []string
	for _, c := range []struct {
		url, body string
		headers   []string
		status    int
		says      string
	}{
		{url, good, nil, 401, "X-Hub-Signature-256"},
		{url, good, []string{"Authorization", "Bearer " + token}, 401, "doesn't match"},
		{url, good, signed("another secret", good), 401, "doesn't match"},
		{url, `{"n": 2}`, signed(secret, good), 401, "doesn't match"},
		{url + "x", good, bearer, 404, "no webhook"},
		{url, large, bearer, 413, "max_request_bytes"},
		{url, strings.Repeat("[", 300), bearer, 413, "max_depth"},
		{url, `{"n": `, bearer, 400, "must be JSON"},
		{url, `payload=%7B%7D`, bearer, 400, "must be JSON"},
		{url, `{"n": "1"}`, bearer, 400, "n: expected integer"},
		{url, ``, bearer, 400, "is missing"},
	} {
		// The second reader hides its length, so the body goes in chunks.
		for _, body := range []io.Reader{strings.NewReader(c.body), io.MultiReader(strings.NewReader(c.body))} {
			status, reply := postHook(t, c.url, body, c.headers...)
			if shown = append(shown, reply); status != c.status || !strings.Contains(reply, c.says) {
				t.Errorf("%.20s: got %d %s, want %d %s", c.body, status, reply, c.status, c.says)
			}
		}
	}
	s.Call("run.list", nil).Want(t, "items", "[]")

	replies := make([]string, 8)
	var senders sync.WaitGroup
	for i := range replies {
		senders.Go(func() {
			replies[i] = fmt.Sprint(postHook(t, url, strings.NewReader(good), append(signed(secret, good), "X-GitHub-Delivery", "d1")...))
		})
	}
	senders.Wait()
	shown = append(shown, s.Log())
	s.Kill()
	s.Restart()
	replies = append(replies, fmt.Sprint(postHook(t, url, strings.NewReader(good), append(bearer, "Idempotency-Key", "d1")...)))
	run := s.Call("run.list", nil).Want(t, "items/0/started_by", "trigger:push").At("items/0/id")
	if want := []string{fmt.Sprintf("202{\"id\":%q}\n", run)}; !slices.Equal(slices.Compact(replies), want) {
		t.Errorf("got %q, want %q", replies, want)
	}
	if got := outputsOf(s, "hook.default"); !slices.Equal(got, []string{"9007199254740993"}) {
		t.Errorf("the runs put out %v", got)
	}

	for operation, params := range map[string]any{
		"trigger.list": nil, "trigger.inspect": `{"id": "push", "full": true}`, "trigger.pause": `{"id": "push"}`, "status": nil,
		"trigger.save": `{"id": "push", "deployment": "hook.default", "webhook": true}`, "run.inspect": harness.Params{"id": run},
	} {
		shown = append(shown, s.Call(operation, params).String())
	}
	if all := strings.Join(shown, "\n") + s.Terminate().Stderr; len(secret) < 26 || strings.Contains(all, secret) {
		t.Errorf("the secret %q is short, or shows in:\n%s", secret, all)
	}
}
