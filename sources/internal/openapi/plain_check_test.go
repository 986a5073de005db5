package openapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// draft makes a draft whose one step calls api.get, and returns its check.
func (f fixture) draft(id, input string) value {
	const schema = `{"type": "object", "required": ["id", "base", "team"], "properties": {"id": {"type": "string"},
		"base": {"type": "string"}, "team": {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}}}`
	return f.do("draft.create", `{"id": %q, "workflow": {"name": %[1]q, "input_schema": %s,
		"steps": [{"id": "a", "use": "api.get", "input": %s}]}}`, id, schema, input)
}

func TestTheFixForAnExpressionInAnAddressEscapesIt(t *testing.T) {
	u := serve(t, nil)
	f := openPlain(t, `"base_url": %q`, u.URL)
	for i, c := range []struct{ input, want string }{
		{`{"path": "/people/${input.id}"}`, "/people/a%2Fb%3Fc"},
		{`{"path": "/t/${input.team.id}/p/${input.id}?q=${input.id}"}`, "/t/7/p/a%2Fb%3Fc?q=a%2Fb%3Fc"},
		{`{"path": "/{id}/${input.id}/${1 + 1}", "params": {"id": "x"}}`, "/x/a%2Fb%3Fc/2"},
		{`{"url": "` + u.URL + `/people/${input.id}"}`, "/people/a%2Fb%3Fc"},
		{`{"url": "${input.base}/people/${input.id}"}`, "/people/a%2Fb%3Fc"},
	} {
		id := fmt.Sprint("w", i)
		warned := f.draft(id, c.input).want("diagnostics/0/code", "unescaped_address", "diagnostics/0/severity", "warning")
		f.do("draft.patch", `{"id": %q, "revision": 1, "patch": %s}`, id, warned.at("diagnostics/0/fix")).want("diagnostics/0", "null")
		fixed := f.do("draft.inspect", `{"id": %q, "full": true}`, id).at("workflow")
		f.do("publish", `{"workflow": %s, "input": {"id": "a/b?c", "base": %q, "team": {"id": 7}}, "wait_seconds": 60}`, fixed, u.URL).
			want("run/status", "completed")
		same(t, c.input, u.one(t).RequestURI, c.want)
	}
}

func TestAddressesInTheCheck(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, nil).URL)
	for i, c := range []struct{ input, code string }{
		{`{"url": "${input.base}"}`, "null"},
		{`{"url": "${input.base}/people", "query": {"q": "${input.id}"}}`, "null"},
		{`{"url": "https://crm.example/?filter={a}"}`, "null"},
		{`{"path": "/{id}", "params": "${input.team}"}`, "null"},
		{`{"path": "${input.id}"}`, "unescaped_address"},
		{`{"url": "${input.base + '/people/' + input.id}"}`, "unescaped_address"},
		{`{"url": "https://crm.example/${input.id}?filter={a}"}`, "unescaped_address"},
		{`{"path": "/{id}/${input.id}", "params": "${input.team}"}`, "unescaped_address"},
		{`{"path": "/people/{id}"}`, "missing_input"},
		{`{"path": "/people", "params": {"limit": 1}}`, "unknown_field"},
		{`{"path": "/people/${input.}"}`, "expression_syntax"},
	} {
		f.draft(fmt.Sprint("w", i), c.input).want("diagnostics/0/code", c.code, "diagnostics/0/fix", "null", "diagnostics/1", "null")
	}
}

func TestTheCheckWarnsOfTwoBodiesOrAddresses(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, nil).URL)
	check := func(method, input string) value {
		return f.check(fmt.Sprintf(`{"id": "a", "use": "api.%s", "input": %s}`, method, input))
	}
	for input, second := range map[string]string{
		`{"body": 1, "form": {}}`:                        "form",
		`{"body": null, "multipart": {}}`:                "multipart",
		`{"form": "${{'a': 1}}", "multipart": {}}`:       "multipart",
		`{"path": "/a", "url": "https://crm.example/a"}`: "url",
	} {
		check("post", input).want("diagnostics/0/code", "invalid_value", "diagnostics/0/severity", "warning",
			"diagnostics/0/path", "/steps/0/input/"+second, "diagnostics/1", "null")
	}
	check("post", `{"path": "/a", "form": {}}`).want("diagnostics/0", "null")
	check("post", `{"body": "${input.?text}", "form": {}}`).want("diagnostics/0", "null")
	check("get", `{"body": 1, "form": {}}`).want("diagnostics/1/code", "unknown_field", "diagnostics/2", "null")
}

func answerByPath(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/deals" {
		answerJSON(`{"total": 1}`)(w, r)
	} else {
		answerJSON(`{"name": "Ada"}`)(w, r)
	}
}

func TestAShapeIsLearnedForEachMethodAndPath(t *testing.T) {
	u := serve(t, answerByPath)
	f := openPlain(t, `"base_url": %q`, u.URL)
	reading := func(method, input, field string) string {
		return fmt.Sprintf(`{"id": "a", "use": "api.%s", "input": %s}, {"id": "b", "value": "${steps.a.body.%s}"}`, method, input, field)
	}
	const (
		person   = `{"path": "/people/{id}", "params": {"id": 1}}`
		deals    = `{"path": "/deals"}`
		computed = `{"url": "${steps.link}"}`
	)
	link := `{"id": "link", "value": "` + u.URL + `/deals"}, `
	f.check(reading("get", person, "nam")).want("diagnostics/0", "null")

	f.call("get", `{"path": "/people/{id}", "params": {"id": 2}}`).ok()
	f.publish(reading("get", deals, "total")).want("run/output", "1")
	f.publish(link+reading("get", computed, "total")).want("run/output", "1")

	f.check(reading("get", person, "nam")).want("diagnostics/0/severity", "warning", "diagnostics/0/message", "~name")
	f.check(reading("get", deals, "name")).want("diagnostics/0/code", "unknown_field", "diagnostics/0/message", "~seen so far")
	f.check(reading("get", person, "name")).want("diagnostics/0", "null")
	f.check(reading("post", deals, "name")).want("diagnostics/0", "null")
	f.check(link+reading("get", computed, "name")).want("diagnostics/0", "null")
}

func TestOutputSchemaTypesTheBody(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, answerByPath).URL)
	steps := func(path, expression string) string {
		return fmt.Sprintf(`{"id": "a", "use": "api.get", "input": {"path": %q}, "output_schema": {"type": "object", "properties":
			{"body": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}}}},
			{"id": "b", "value": %q}`, path, expression)
	}
	f.check(steps("/people", "${steps.a.body.nam}")).want("diagnostics/0/code", "unknown_field", "diagnostics/0/severity", "error")
	f.publish(steps("/people", "${steps.a.status} ${steps.a.body.name}")).want("run/output", "200 Ada")
	f.publish(steps("/deals", "${steps.a.body.name}")).want("run/error/code", "invalid_output", "run/error/message", "~name")
}

func TestAWorkflowFromCallsKeepsTheirPaths(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, answerByPath).URL)
	call := f.call("get", `{"path": "/people/{id}", "params": {"id": 2}}`).ok()
	f.do("draft.create", `{"id": "w", "from_calls": [%q]}`, call.at("call")).want("diagnostics/0", "null")
	f.do("draft.inspect", `{"id": "w", "full": true}`).want("workflow/steps/0/input/path", "/people/{id}")
}

func TestTheCheckKnowsHowHeadersAreNamed(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, nil).URL)
	for _, c := range []struct{ read, severity, says, fixed string }{
		{"has(H.Link)", "warning", "lower case", "has(H.link)"},
		{"H.?ETag", "warning", "lower case", "H.?etag"},
		{"H['Content-Type']", "warning", "lower case", "H['content-type']"},
		{"'X-Next' in H", "warning", "lower case", "'x-next' in H"},
		{"H.content-type", "error", "['content-type']", "H['content-type']"},
		{"H.?X-Total-Count.orValue('')", "error", "['x-total-count']", "H[?'x-total-count'].orValue('')"},
		{"has(H.x-next)", "error", "' in object", ""},
		{"H['content-type']", "warning", "[?'content-type'].orValue", ""},
	} {
		inFull := strings.NewReplacer("H", "steps.a.headers").Replace
		found := f.check(`{"id": "a", "use": "api.get"}, {"id": "b", "value": "${` + inFull(c.read) + `}"}`)
		found.want("diagnostics/0/severity", c.severity, "diagnostics/0/message", "~"+c.says, "diagnostics/1", "null")
		if c.fixed != "" {
			found.want("diagnostics/0/fix/0/value", "${"+inFull(c.fixed)+"}")
		}
	}
	f.check(`{"id": "a", "use": "api.get", "pages": {"items": "${page.body}", "while": "${has(page.headers.Link)}",
		"next": {"query": {"page": "${page_index + 2}"}}}}`).want("diagnostics/0/fix/0/value", "${has(page.headers.link)}")
	f.check(`{"id": "a", "use": "api.get"},
		{"id": "b", "value": "${has(steps.a.body.Link) && 'x-next' in steps.a.headers && steps.a.headers['x-next'] != ''}"}`).
		want("diagnostics/0", "null")
}

func TestTheCheckWarnsOfAnErrorThatCannotCome(t *testing.T) {
	f := openPlain(t, `"base_url": %q`, serve(t, nil).URL)
	for condition, says := range map[string]string{
		"error.?data.status_code == 503":   `no field "status_code"`,
		"error.?data.status in ['503']":    "never equal",
		"error.code == 'call_faild'":       `"call_failed"`,
		"error.code in ['timeout', '429']": `"429" is not one of`,
		"error.code == 'timeout' || error.data.status >= 500 || error.data.body.again": "",
	} {
		for _, steps := range []string{
			`{"id": "a", "use": "api.get", "retry": {"if": "${` + condition + `}"}}`,
			`{"id": "a", "use": "api.get", "next": {"ok": "$end", "error": "b"}},
				{"id": "b", "value": "${` + strings.ReplaceAll(condition, "error.", "errors.a.") + `}"}`,
		} {
			found := f.check(steps)
			if says == "" {
				found.want("diagnostics/0", "null")
				continue
			}
			found.want("diagnostics/0/severity", "warning", "diagnostics/0/message", "~"+says, "diagnostics/1", "null")
		}
	}
}

func TestTheCursorRecipeEndsHoweverTheCursorDoes(t *testing.T) {
	for _, last := range []string{`{"data": [2]}`, `{"data": [2], "next": null}`, `{"data": [2], "next": ""}`} {
		u := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Get("cursor") == "" {
				answerJSON(`{"data": [1], "next": "b"}`)(w, r)
			} else {
				answerJSON(last)(w, r)
			}
		})
		openPlain(t, `"base_url": %q`, u.URL).publish(`{"id": "a", "use": "api.get", "input": {"path": "/n?cursor="},
			"pages": {"items": "${page.body.data}", "while": "${page.body.?next.orValue('') != ''}",
				"next": {"query": {"cursor": "${page.body.next}"}}}}`).want("run/output", "[1,2]")
	}
}
