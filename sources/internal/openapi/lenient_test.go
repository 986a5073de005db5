package openapi_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const mugSpec = `
openapi: 3.0.0
paths:
  /mugs:
    post:
      operationId: add
      responses:
        201:
          content:
            application/json:
              schema: {type: object, required: [name, note], properties: {name: {type: string}, note: {type: string}}}
`

// serveJSON answers every request with one status and body.
func serveJSON(t testing.TB, status int, body string) *upstream {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// addAndRead is the steps that make the write, with retries, and then read its output.
func addAndRead(expression string) string {
	return `{"id": "a", "use": "api.add", "retry": {"attempts": 3, "backoff": "1ms"}}, {"id": "b", "value": "${` + expression + `}"}`
}

func TestAReplyIsHeldToWhatTheWorkflowReads(t *testing.T) {
	u := serveJSON(t, http.StatusCreated, `{"name": "mug", "note": null}`)
	f := open(t, u, mugSpec, "")
	f.call("add", "{}").ok().want("warnings/0/message", "body.note: expected string, found null")
	f.publish(addAndRead("steps.a.body.name")).want("run/output", "mug")
	u.take()

	f.publish(addAndRead("steps.a.body.note")).want(
		"run/error/code", "invalid_output", "run/error/step", "a", "run/error/message", "~body.note: expected string, found null",
		"run/error/data/status", "201", "run/error/data/body", `{"name":"mug","note":null}`)
	u.one(t)
}

func TestAWarningNamesALargeTypeBriefly(t *testing.T) {
	spec := strings.Replace(mugSpec, "note: {type: string}", "note: {type: string}, colour: {type: string}, price: {type: number}", 1)
	f := open(t, serveJSON(t, http.StatusCreated, "[]"), spec, "")
	f.call("add", "{}").want("warnings/0/message", "body: expected object, found array")
}

func TestAnUndeclaredStatusOrAnEmptyBodyIsAWarning(t *testing.T) {
	for status, text := range map[int]string{201: "201", 202: "202", 204: "204"} {
		f := open(t, serveJSON(t, status, ""), mugSpec, "")
		f.call("add", "{}").ok().want("output/status", text, "warnings/0/path", "/body")
		f.publish(addAndRead("steps.a.status")).want("run/output", text)
		f.publish(addAndRead("steps.a.body.?name.orValue('none')")).want("run/output", "none")
		f.publish(addAndRead("steps.a.body.name")).want("run/error/code", "invalid_output", "run/error/data/status", text)
	}
}

func TestAStrictSourceRefusesEveryBreak(t *testing.T) {
	f := open(t, serveJSON(t, http.StatusCreated, `{"name": "mug", "note": null}`), mugSpec, `, "strict": true`)
	const message = "the output breaks its schema: body.note: expected string, found null"
	f.call("add", "{}").want("outcome", "error", "error/message", message, "warnings", "null")
	f.publish(addAndRead("steps.a.body.name")).want("run/error/code", "invalid_output", "run/error/message", message)
}

func TestTextThatClaimsToBeJSONIsABreakLikeAnyOther(t *testing.T) {
	u := serveJSON(t, http.StatusCreated, "Created")
	f := open(t, u, mugSpec, "")
	f.call("add", "{}").ok().want("output/body", "Created", "warnings/0/path", "/body")
	f.publish(addAndRead("steps.a.body.name")).want("run/error/code", "invalid_output", "run/error/data/body", "Created")

	open(t, u, mugSpec, `, "strict": true`).call("add", "{}").want("error/message", "~is not the JSON")
	cutOff := serveJSON(t, http.StatusCreated, ` {"name": "m`)
	open(t, cutOff, mugSpec, "").call("add", "{}").want("error/message", "~is not the JSON")
}

func TestAReplyThatBreaksItsStepsSchemaIsKept(t *testing.T) {
	u := serveJSON(t, http.StatusCreated, `{"id": "7"}`)
	f := openPlain(t, `"base_url": %q`, u.URL)
	flow := func(idType string) string {
		return `{"id": "a", "use": "api.post", "input": {"path": "/mugs"}, "output_schema": {"properties": {"body":
			{"type": "object", "required": ["id"], "properties": {"id": {"type": "` + idType + `"}}}}}}`
	}
	failed := f.publish(flow("integer")).want("run/error/message", "~body.id: expected integer", "run/error/data/body/id", "7")
	f.do("publish", `{"workflow": {"name": "w", "steps": [%s]}}`, flow("string"))
	f.do("run.rerun", `{"id": %q, "latest": true, "wait_seconds": 60}`, failed.at("run/id")).want("output/body/id", "7")
	u.one(t)
}
