package openapi_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const deliverySpec = `
openapi: 3.1.0
paths:
  /{what}:
    parameters: [{name: to, in: query}]
    get: {operationId: get}
    put: {operationId: put, requestBody: {content: {application/json: {}}}}
    delete: {operationId: delete}
    post: {operationId: post, requestBody: {content: {application/json: {}}}}
`

// misbehave does what the path says, and redirects to the query's "to".
func misbehave(w http.ResponseWriter, r *http.Request) {
	switch what := r.URL.Path[1:]; what {
	case "cut":
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte("{"))
	case "drop":
		panic(http.ErrAbortHandler)
	case "hang":
		<-r.Context().Done()
	case "loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	default:
		w.Header().Set("Location", r.URL.Query().Get("to"))
		w.WriteHeader(must(strconv.Atoi(what)))
	}
}

func step(method, what, input, more string) string {
	return fmt.Sprintf(`{"id": "s", "use": "api.%s", "input": {"path": {"what": %q}%s}, "retry": {"attempts": 2, "backoff": "1ms"}%s}`, method, what, input, more)
}

func TestAWriteWithoutAnAnswerIsSentOnceAndInDoubt(t *testing.T) {
	u := serve(t, misbehave)
	f := open(t, u, deliverySpec, "")
	for _, s := range []string{
		step("post", "drop", `, "body": [1]`, ""),
		step("post", "drop", "", ""),
		step("post", "drop", `, "header": {"X-Idempotency-Key": "k"}`, ""),
		step("delete", "drop", "", `, "idempotent": false`),
		step("post", "cut", "", ""),
		step("post", "502", "", ""),
		step("post", "504", "", ""),
		step("post", "524", "", ""),
		step("post", "302", `, "query": {"to": "/200"}`, ""),
	} {
		f.call("get", `{"path": {"what": "204"}}`).ok()
		warm := u.one(t)
		f.publish(s).want("run/status", "interrupted", "run/interrupts/0/kind", "in_doubt")
		if r := u.one(t); r.RemoteAddr != warm.RemoteAddr {
			t.Logf("the connection was not reused for %s", s) // It idles for seconds only.
		}
	}
	f.publish(step("post", "hang", "", `, "timeout": "1s"`)).want("run/interrupts/0/kind", "in_doubt")
}

func TestWhatIsNotInDoubt(t *testing.T) {
	u := serve(t, misbehave)
	f := open(t, u, deliverySpec, "")
	for _, c := range [][3]string{{"post", "500", "call_failed"}, {"post", "403", "call_failed"}, {"put", "drop", "connection_lost"}, {"get", "502", "connection_lost"}} {
		run := f.publish(step(c[0], c[1], "", "")).want("run/status", "failed", "run/error/code", c[2]).at("run/id").String()
		seen := u.take()
		same(t, c[0]+" "+c[1], len(seen), 2)
		for _, r := range seen {
			same(t, "the key", r.Header.Get("Idempotency-Key"), run+"/s")
		}
	}
	u.Close()
	f.publish(step("post", "200", "", "")).want("run/status", "failed", "run/error/code", "source_unavailable")
}

func TestEachItemHasAKeyOfItsOwn(t *testing.T) {
	u := serve(t, misbehave)
	f := open(t, u, deliverySpec, "")
	f.publish(`{"id": "`+strings.Repeat("long", 15)+`", "foreach": "${[1, 2]}", "steps": [{"id": "`+strings.Repeat("deep", 15)+`", "steps": [`+
		step("post", "204", "", "")+`]}]}`).want("run/status", "completed")
	seen := u.take()
	if a, b := seen[0].Header.Get("Idempotency-Key"), seen[1].Header.Get("Idempotency-Key"); a == b || len(a) > 128 {
		t.Errorf("the keys are %s and %s", a, b)
	}
}

func TestRetryWaitsAsLongAsAsked(t *testing.T) {
	var first atomic.Pointer[time.Time]
	u := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if first.CompareAndSwap(nil, new(time.Now())) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		} else if waited := time.Since(*first.Load()); waited < 990*time.Millisecond {
			t.Errorf("it came back after %s", waited)
		}
	})
	open(t, u, deliverySpec, "").publish(step("post", "a", "", "")).want("run/status", "completed")
	same(t, "requests", len(u.take()), 2)
}

func TestRedirects(t *testing.T) {
	t.Setenv("TEST_KEY", "planted-secret")
	u, other := serve(t, misbehave), serve(t, misbehave)
	f := open(t, u, deliverySpec+"components: {securitySchemes: {k: {type: apiKey, in: query, name: key}}}",
		`, "auth": {"kind": "env", "name": "TEST_KEY"}, "headers": {"X-Tenant": "own"}`)
	last := func(seen []received) string {
		if len(seen) == 0 {
			return "none"
		}
		r := seen[len(seen)-1]
		return strings.Join(strings.Fields(fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.URL.Query()["key"], r.Header["X-Tenant"], r.Header["X-Given"], " ", r.body)), " ")
	}
	for _, c := range []struct{ method, status, to, outcome, here, there string }{
		{"get", "301", "/200?key=planted-secret", "ok", "GET /200 [planted-secret] [own] [1]", "none"},
		{"get", "302", other.URL + "/200?key=planted-secret", "ok", "GET /302 [planted-secret] [own] [1]", "GET /200 [] [] []"},
		{"post", "307", "/200", "ok", "POST /200 [planted-secret] [own] [1] 7", "none"},
		{"post", "303", "/200", "ok", "GET /200 [planted-secret] [own] [1]", "none"},
		{"post", "301", "/200", "in_doubt", "POST /301 [planted-secret] [own] [1] 7", "none"},
		{"post", "308", other.URL + "/200", "in_doubt", "POST /308 [planted-secret] [own] [1] 7", "none"},
	} {
		body := map[string]string{"post": `, "body": 7`}[c.method]
		f.call(c.method, fmt.Sprintf(`{"path": {"what": %q}, "query": {"to": %q}, "header": {"X-Given": "1"}%s}`, c.status, c.to, body)).want("outcome", c.outcome)
		same(t, c.method+" "+c.status, last(u.take())+" | "+last(other.take()), c.here+" | "+c.there)
	}
	f.publish(step("post", "303", `, "query": {"to": "/500"}`, "")).want("run/interrupts/0/kind", "in_doubt")
	same(t, "requests", len(u.take()), 2)
	f.call("get", `{"path": {"what": "loop"}}`).want("error/data/status", "302", "error/message", "~/loop is not followed")
}
