package console_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
)

const (
	markup = "<img src=x onerror=alert(1)></text><b>&amp;\x1b[31m\x00\u009b\u202e"
	// spelt is how a page shows markup.
	spelt = `<img src=x onerror=alert(1)></text><b>&amp;\x1b[31m\x00\x9b\u202e`
)

func TestMarkupAndEscapesStayText(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	fill := strings.NewReplacer("MARKUP", strings.Trim(quote(markup), `"`)).Replace
	s.desk.offer(append(helpdeskTools(), capability.Capability{
		Name: "<i>odd</i>", Description: markup, InputSchema: []byte(fill(`{"properties": {"MARKUP": {"description": "MARKUP"}}}`)),
	})...)
	workflow := fill(`{"name": "odd", "description": "MARKUP",
		"input_schema": {"properties": {"MARKUP": {"enum": ["MARKUP"], "default": "MARKUP", "description": "MARKUP"}, "__proto__": {"type": "string", "default": "MARKUP"}}},
		"steps": [
			{"id": "constructor", "description": "MARKUP", "use": "helpdesk.<i>odd</i>", "input": {"MARKUP": "MARKUP"}},
			{"id": "__proto__", "interrupt": {"message": "MARKUP", "request": [{"MARKUP": "MARKUP"}], "outcomes": ["MARKUP", "toString"]}, "next": {"toString": "$end"}},
			{"id": "stop", "fail": "MARKUP"}]}`)
	s.publish(strings.Replace(workflow, `"fail": "`, `"fail": "earlier `, 1))
	s.publish(workflow)
	s.do("draft.create", `{"id": "odd", "workflow": %s}`, fill(`{"steps": [{"id": "MARKUP", "use": "MARKUP", "next": "MARKUP"}, {"parallel": {"MARKUP": {"steps": [7]}}}]}`))

	p := s.browse()
	shows := func(selectors ...string) {
		t.Helper()
		for _, selector := range selectors {
			p.see(selector + "|" + spelt)
		}
		p.lacks("main img", "main b", "main i")
		if eval[bool](p, `/[\0\x1b\x9b\u202e]/.test(document.documentElement.outerHTML)`) {
			t.Errorf("%s has a control character", eval[string](p, "location.pathname"))
		}
	}
	p.open("/deployments/odd.default")
	shows(".lead", "label", ".hint", "select", ".edge")
	p.click("button|Start run")
	shows(".question", ".approval th", ".approval td", ".approval button", ".input dt", ".input dd")
	p.see(".input dt|__proto__", step("__proto__", "interrupted"))
	p.inspect("markup")
	p.click(".approval button.primary")
	p.see(step("stop", "error"))
	p.lacks(taken("__proto__", "$end"))
	p.click(".timeline summary|constructor")
	p.see(".timeline code|helpdesk.<i>odd</i>")
	shows(".notice", ".timeline dd", ".timeline .outcome")
	p.click(".input button|JSON")
	p.see("pre|<img src=x")
	shows()

	for path, selector := range map[string]string{"/": ".attention", "/deployments": "td", "/drafts/odd": ".step"} {
		p.open(path)
		shows(selector)
	}
	p.open("/deployments/odd.default/changes", `ins|<img src=x onerror=alert(1)></text><b>&amp;\u001b[31m\u0000\u009b\u202e`)
	shows()
	p.open("/sources?source=helpdesk")
	p.click(".catalog summary|<i>odd</i>")
	shows(".catalog summary", ".catalog dt", ".catalog dd")
	p.open("/runs/%3Cb%3E%2F%3Cimg%20src=x%3E", "p|<b>/<img src=x>")
	shows()
}

func TestAFormSendsWhatWasEntered(t *testing.T) {
	t.Parallel()
	s := serveAt(t, "/tools/wf", "")
	s.publish(`{"name": "echo", "steps": [{"id": "all", "value": "${input}"}], "input_schema": {
		"$defs": {"person": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}, "boss": {"$ref": "#/$defs/person"}}}},
		"type": "object", "required": ["id", "maybe", "owner"], "properties": {
			"id": {"type": "integer"},
			"maybe": {"anyOf": [{"type": "string"}, {"type": "null"}]},
			"owner": {"$ref": "#/$defs/person"},
			"least": {"type": "integer", "default": -9223372036854775807},
			"size": {"enum": [1, 9007199254740995]},
			"price": {"type": "number"},
			"urgent": {"type": "boolean"},
			"lines": {"type": "string", "default": "a\r\nb"},
			"prefix": {"type": "string", "default": "Re:"},
			"tags": {"type": "array", "items": {"type": "string", "maxLength": 3}},
			"extra": {"type": "object"},
			"unused": {"type": "array"}}}}`)
	p := s.browse()
	p.open("/deployments/echo.default")
	p.enter("label|Id", "1,5")
	p.enter("label|Extra", "{nope")
	p.click("button|Start run")
	p.see(".mistake|Enter a whole number", ".mistake|isn't valid JSON", ".mistake|This is needed")
	p.enter("label|Id", "9007199254740993")
	p.enter("label|Name", "Ada")
	p.click(`[aria-label="Add to Boss"]`)
	p.press("Grace")
	p.enter("label|Size", "9")
	p.enter("label|Price", "19.99")
	p.enter("label|Urgent", "No")
	p.enter("label|Prefix", "\b")
	p.enter("label|Extra", `{"n": [9223372036854775807]}`)
	for _, tag := range []string{"x", "long", "é"} {
		p.click(`[aria-label="Add to Tags"]`)
		p.press(tag)
	}
	p.click("button|Start run")
	p.see(".repeated textarea[aria-invalid]:focus")
	p.inspect("form")
	p.click(".repeated:has([aria-invalid]) > button")
	p.click("button|Start run")
	p.see(".news dd|9007199254740993", ".news dd|-9223372036854775807", ".news li|9223372036854775807")
	s.wantOutput(p.runID(), `{"extra":{"n":[9223372036854775807]},"id":9007199254740993,"least":-9223372036854775807,"lines":"a\r\nb","maybe":null,`+
		`"owner":{"boss":{"name":"Grace"},"name":"Ada"},"prefix":"","price":19.99,"size":9007199254740995,"tags":["x","é"],"urgent":false}`)
	p.click(".news button|JSON")
	p.see(`pre|"id": 9007199254740993`)
}
