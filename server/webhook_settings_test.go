package server_test

import (
	"bytes"
	"compress/gzip"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/internal/harness"
)

// hookRig is a server with the deployment echo.default, whose output is its input.
type hookRig struct{ *running }

const echoSchema = `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}, "n": {"type": "integer"}}}`

func newHookRig(t *testing.T) hookRig {
	r := hookRig{start(t, configIn(t, t.TempDir(), everyKind+`, "limits": {"max_request_bytes": 100000}`))}
	r.call("publish", `{"workflow": {"name": "echo", "input_schema": `+echoSchema+`, "output": "${input}", "steps": [
		{"id": "ask", "if": "${input.text == 'sleep'}", "sleep": "1h"},
		{"id": "stop", "if": "${input.text == 'fail'}", "fail": "a private reason"}]}}`)
	return r
}

func (r hookRig) try(operation, params string) (json.RawMessage, error) {
	return r.rpc(r.cfg.AdminToken()).Invoke(r.t.Context(), operation, []byte(params))
}

func (r hookRig) call(operation, params string) harness.Value {
	r.t.Helper()
	reply, err := r.try(operation, params)
	if err != nil {
		r.t.Fatal(err)
	}
	return harness.Parse(r.t, string(reply))
}

func hookParams(settings string) string {
	return `{"id": "in", "deployment": "echo.default", "webhook": true, ` + settings + `}`
}

func (r hookRig) save(settings string) harness.Value {
	r.t.Helper()
	return r.call("trigger.save", hookParams(settings))
}

// post delivers a body, and requires a status and a part of the reply.
func (r hookRig) post(status int, says, body string, headers ...string) answer {
	r.t.Helper()
	got := exchange(r.t, http.MethodPost, r.base()+"/hooks/in", body, headers...)
	if got.status != status || !strings.Contains(got.text, says) {
		r.t.Errorf("%.60q: got %d %s, want %d %s", body, got.status, got.text, status, says)
	}
	return got
}

func (r hookRig) wantRuns(count int) {
	r.t.Helper()
	if got := len(r.call("run.list", `{}`).At("items").List()); got != count {
		r.t.Errorf("there are %d runs, not %d", got, count)
	}
}

func hexHMAC(secret, text string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(text))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}

const urlEncoded = "Content-Type: application/x-www-form-urlencoded"

func TestAWebhooksMistakesAreFoundWhenItIsSaved(t *testing.T) {
	r := newHookRig(t)
	for settings, says := range map[string]string{
		`"verify": "stripy"`:                                `did you mean "stripe"`,
		`"verify": {"header": "X", "hmac": "md5"}`:          "sha256",
		`"verify": {"header": "X", "encoding": "hex"}`:      `goes with "hmac"`,
		`"verify": "none", "secret": "s"`:                   "has no secret",
		`"verify": "stripe", "rotate": true`:                "issues the secret",
		`"verify": "standard", "secret": "whsec_!"`:         "base64",
		`"secret": "s", "secret_env": "S"`:                  "at most one",
		`"secret": "a\nb"`:                                  "line break",
		`"secret_env": "$S"`:                                "name of an environment variable",
		`"if": "request.body.ok"`:                           "one expression",
		`"if": "${request.method}"`:                         "boolean",
		`"if": "${body.ok}"`:                                `no variable "body"`,
		`"if": "${input.ok}"`:                               `no variable "input"`,
		`"if": "${request.headers['X-Event'] == 'a'}"`:      `write "x-event"`,
		`"key": "${request.headers.authorization}"`:         "carries a credential",
		`"key": "request.body.id"`:                          "every delivery would count as a repeat",
		`"map": {"text": "${request.bdoy.text}"}`:           `"body"`,
		`"map": {"text": "${request.body.}"}`:               "map.text",
		`"map": {"n": 1}`:                                   `"text"`,
		`"map": {"text": "a", "n": "${request.method}"}`:    "integer",
		`"reply": {"body": "${output}"}`:                    `no variable "output"`,
		`"wait_seconds": 1, "reply": {"bdy": "${output}"}`:  "bdy",
		`"wait_seconds": 1, "reply": "${output.text}"`:      "reply",
		`"reply": {"status": 99}`:                           "between 200 and 599",
		`"reply": {"headers": {"Set-Cookie": "a=b"}}`:       "can't set",
		`"reply": {"headers": {"access-control-x": "*"}}`:   "can't set",
		`"methods": ["PSOT"]`:                               "POST",
		`"event": {"key": "${request.body.id}"}`:            `"name"`,
		`"event": {"name": "paid"}, "wait_seconds": 1`:      "starts no run",
		`"event": {"name": "paid"}, "input": {"text": "a"}`: "into map",
	} {
		if _, err := r.try("trigger.save", hookParams(settings)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s: got %v, want %s", settings, err, says)
		}
	}
	if _, err := r.rpc("").Invoke(t.Context(), "trigger.save", []byte(hookParams(`"secret_env": "S"`))); err == nil || !strings.Contains(err.Error(), "admin") {
		t.Errorf("an author's secret_env gave %v", err)
	}
	r.call("trigger.list", `{}`).Want(t, "items", "[]")

	r.save(`"input": {"text": "a"}, "map": {"n": "${request.body.n}"}`).Want(t, "diagnostics", "[]")
	changed := r.call("publish", `{"workflow": {"name": "echo", "steps": [],
		"input_schema": {"type": "object", "required": ["who"], "properties": {"who": {"type": "string"}, "text": {}, "n": {}}}}}`)
	if !strings.Contains(changed.At("diagnostics").String(), "save the trigger in again") {
		t.Errorf("publish gave no warning: %s", changed)
	}
}

func TestAWebhookFiltersMapsAndReplays(t *testing.T) {
	r := newHookRig(t)
	const settings = `"verify": {"header": "X-Proof"}, "key": "${request.body.id}", "wait_seconds": 60,
		"map": {"text": "${request.body.title} ${request.headers[?'x-kind']}"}, "if": "${request.body.action == '%s'}"`
	secret := r.save(fmt.Sprintf(settings, "opened")).Want(t, "diagnostics", "[]", "key", "${request.body.id}").At("secret").String()
	headers := []string{"X-Proof: " + secret, "X-Kind: bug", "Cookie: crumb", "X-Api-Key: crumb", "X-Copy: " + secret}

	r.post(401, "X-Proof", `{}`)
	r.post(200, `{"ignored":true}`, `{"id": 1, "action": "closed", "title": "old"}`, headers...)
	r.post(200, `{"text":"new bug"}`, `{"id": 2, "action": "opened", "title": "new"}`, headers...)
	r.post(200, `{"text":"new bug"}`, `{"id": "2", "action": "opened", "title": "edited"}`, headers...)
	r.wantRuns(1)
	r.call("status", `{}`).Want(t, "attention", "[]")
	r.post(400, `\"map\" failed`, `{"id": 3, "action": "opened"}`, headers...)

	shown := r.call("trigger.inspect", `{"id": "in", "firing": 1}`).Want(t,
		"firings/0/outcome", "refused", "firings/1/outcome", "started", "firings/2/outcome", "ignored", "firings/2/firing", "1",
		"request/body/title", "old", "request/headers/x-kind", "bug").String()
	if strings.Contains(shown, secret) || strings.Contains(shown, "crumb") {
		t.Errorf("a credential is kept in %s", shown)
	}

	r.call("trigger.replay", `{"id": "in", "firing": 1}`).Want(t, "outcome", "ignored")
	r.call("trigger.replay", `{"id": "in", "firing": 2, "confirm": true}`).Want(t, "outcome", "started")
	r.save(fmt.Sprintf(settings, "closed"))
	r.call("trigger.replay", `{"id": "in", "firing": 1}`).Want(t, "outcome", "started")
	r.post(200, `{"text":"old bug"}`, `{"id": 1, "action": "closed", "title": "retried"}`, headers...)
	r.wantRuns(3)
	if _, err := r.try("trigger.replay", `{"id": "in", "firing": 99}`); err == nil || !strings.Contains(err.Error(), "last 20") {
		t.Errorf("a firing that is not kept gave %v", err)
	}
}

func TestAWebhookAnswersItsCaller(t *testing.T) {
	r := newHookRig(t)
	r.save(`"verify": "none", "wait_seconds": 60`)
	if got := r.post(500, `"error":{"code":"`, `{"text": "fail"}`); strings.Contains(got.text, "private") || !strings.Contains(got.text, `"id":"run_`) {
		t.Errorf("a failure is answered with %s", got.text)
	}
	r.save(`"verify": "none", "wait_seconds": 0.01, "reply": {"body": "${output.text}"}`)
	r.post(202, `{"id":"run_`, `{"text": "sleep"}`)
	r.save(`"verify": "none", "reply": {"body": "thanks, ${request.body.text}"}`)
	r.post(200, "thanks, sleep", `{"text": "sleep"}`)
	r.save(`"verify": "none", "reply": {"headers": "${request.body.headers}"}`)
	r.post(500, "expression_error", `{"text": "a", "headers": {"content-security-policy": "none"}}`)

	r.save(`"verify": "none", "methods": ["get"], "wait_seconds": 60, "map": {"text": "${request.query.q}"},
		"reply": {"status": 201, "headers": {"Content-Type": "text/html"}, "body": "<p>${output.text}"}`)
	got := exchange(t, http.MethodGet, r.base()+"/hooks/in?q=K%C3%B6ln", "")
	headers := fmt.Sprint(got.header["Content-Type"], got.header["Content-Security-Policy"], got.header["X-Content-Type-Options"])
	if got.status != 201 || got.text != "<p>Köln" || headers != "[text/html] [sandbox] [nosniff]" {
		t.Errorf("got %+v", got)
	}
	if allowed := r.post(405, "takes GET", `{}`).header.Get("Allow"); allowed != "GET" {
		t.Errorf("Allow is %q", allowed)
	}
}

func TestAWebhookReadsEachKindOfBody(t *testing.T) {
	r := newHookRig(t)
	secret := r.save(`"wait_seconds": 60`).At("secret").String()
	bearer := "Authorization: Bearer " + secret
	signed := func(body string) string { return "X-Hub-Signature-256: sha256=" + hexHMAC(secret, body) }
	const want = `{"text":"Köln"}`
	const latin1 = "{\"text\": \"K\xf6ln\"}"
	const packing = "Content-Encoding: gzip"
	r.post(200, want, want, bearer, urlEncoded)
	r.post(200, want, latin1, signed(latin1), "Content-Type: application/json; charset=ISO-8859-1")
	r.post(200, `{"n":12,"text":"a b;c"}`, "text=a+b;c&n=12\n", bearer, urlEncoded)
	r.post(200, want, "text=K%F6ln", bearer, urlEncoded+"; charset=ISO-8859-1")
	r.post(400, "not UTF-8", "text=K%F6ln", bearer, urlEncoded)
	r.post(400, "must be JSON", `{"text": "a=b`, bearer, urlEncoded)
	r.post(400, "must be JSON", "hello", bearer, "Content-Type: text/plain")
	r.post(200, want, gzipped(want), signed(want), packing)
	r.post(200, want, gzipped(want), signed(gzipped(want)), packing)
	r.post(413, "max_request_bytes", gzipped(want+strings.Repeat(" ", 100000)), bearer, packing)
	r.post(400, "can't be read", gzipped(want)[:20], bearer, packing)
	r.post(400, "only gzip", "\x1b\x00", bearer, "Content-Encoding: br")

	r.save(`"wait_seconds": 60, "map": {"text": "${request.body}"}`)
	r.post(200, `{"text":"Köln\n"}`, "K\xf6ln\n", bearer, "Content-Type: text/plain; charset=ISO-8859-1")
	r.save(`"wait_seconds": 60, "map": {"text": "${request.body.to[1]} ${request.body.scan.name}"}`)
	body, header := form("b", `name="to"|a`, `name="to"|b`, `name="scan"; filename="a.png"|PNG`)
	r.post(200, `{"text":"b a.png"}`, body, bearer, header)
}

// fromSlack returns the headers that sign a body with the secret "issued".
func fromSlack(body string) []string {
	now := fmt.Sprint(time.Now().Unix())
	return []string{"X-Slack-Request-Timestamp: " + now, "X-Slack-Signature: v0=" + hexHMAC("issued", "v0:"+now+":"+body)}
}

func TestHandshakesAreAnsweredAndStartNothing(t *testing.T) {
	r := newHookRig(t)
	const challenge = `{"type": "url_verification", "challenge": "abc"}`
	r.save(`"verify": "slack"`).Want(t, "diagnostics/0/code", "auth_missing")
	r.post(503, "secret", challenge, fromSlack(challenge)...)
	r.save(`"verify": "slack", "secret": "issued"`).Want(t, "diagnostics", "[]")
	r.save(`"verify": "slack", "if": "${request.body.event.type == 'message'}"`).Want(t, "diagnostics", "[]")
	r.post(200, `{"challenge":"abc"}`, challenge, fromSlack(challenge)...)
	r.post(401, "isn't signed", challenge)

	r.save(`"verify": "github", "wait_seconds": 60`)
	r.post(200, "ignored", `{}`, "X-GitHub-Event: ping", "X-Hub-Signature-256: sha256="+hexHMAC("issued", `{}`))
	r.wantRuns(0)
	const asForm = "payload=%7B%22text%22%3A%22a%22%7D"
	r.post(200, `{"text":"a"}`, asForm, urlEncoded, "X-Hub-Signature-256: sha256="+hexHMAC("issued", asForm))
}

func TestAWebhooksSecretMayBeInTheEnvironment(t *testing.T) {
	r := newHookRig(t)
	r.save(`"verify": "gitlab", "secret_env": "HOOK_SECRET"`).Want(t, "diagnostics/0/code", "auth_missing")
	r.post(503, "secret", `{"text": "a"}`, "X-Gitlab-Token: a")
	t.Setenv("HOOK_SECRET", "issued")
	r.save(`"verify": "gitlab"`).Want(t, "secret_env", "HOOK_SECRET", "diagnostics", "[]")
	r.post(401, "doesn't match", `{"text": "a"}`, "X-Gitlab-Token: issue")
	first := r.post(202, "run_", `{"text": "a"}`, "X-Gitlab-Token: issued", "Idempotency-Key: 1")
	r.post(202, first.text, `{"text": "b"}`, "X-Gitlab-Token: issued", "Idempotency-Key: 1")
	r.wantRuns(1)
}

func TestAWebhookSendsAnEvent(t *testing.T) {
	r := newHookRig(t)
	run := r.call("publish", `{"input": {}, "wait_seconds": 0, "workflow": {"name": "order", "output": "${steps.paid}",
		"steps": [{"id": "paid", "wait": {"event": "payment", "key": "42"}}]}}`).At("run/id")
	r.save(`"verify": "none", "key": "${request.body.id}", "map": {"cents": "${request.body.amount}"},
		"event": {"name": "payment", "key": "${request.body.order}"}`)
	r.post(400, `\"event\" failed`, `{"id": 1}`)
	first := r.post(202, `"woke":`, `{"id": 1, "order": 42, "amount": 995}`)
	r.post(202, first.text, `{"id": 1, "order": 42, "amount": 1}`)
	r.call("run.inspect", fmt.Sprintf(`{"id": %q, "wait_seconds": 60}`, run)).Want(t, "output", `{"cents":995}`)
	r.wantRuns(1)
	if sent := r.call("event.list", `{}`).Want(t, "items/0/sent_by", "trigger:in").At("items").List(); len(sent) != 1 {
		t.Errorf("the events are %v", sent)
	}
	r.call("trigger.replay", `{"id": "in", "firing": 2, "confirm": true}`).Want(t, "outcome", "sent")
}
