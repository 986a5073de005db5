package console_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/wf/wf/core/validate"
)

// put sets a control as its picker would.
func (p *tab) put(target, value string) {
	p.t.Helper()
	p.see(target)
	eval[bool](p, `(([e]) => (e.value = %s, e.dispatchEvent(new Event("input", {bubbles: true}))))(all(%s))`, quote(value), quote(target))
}

// wantMistake waits for a mistake inside the field or the group with a label.
func (p *tab) wantMistake(label, mistake string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`all(%s).some((e) => e.parentNode.querySelector("label, legend").textContent.startsWith(%s))`,
		quote(".mistake|"+mistake), quote(label)))
}

func TestAFormChecksEachFieldAndKeepsItsValue(t *testing.T) {
	t.Parallel()
	s := serve(t, "")
	s.publish(`{"name": "order", "steps": [], "output": "${input}", "input_schema": {"required": ["tags", "pay"], "properties": {
		"tags": {"type": "array", "items": {"type": "string"}, "minItems": 2, "uniqueItems": true},
		"spare": {"type": "array", "items": {"type": "string"}, "minItems": 1},
		"email": {"type": "string", "format": "email"}, "site": {"type": "string", "format": "uri"},
		"due": {"type": "string", "format": "date-time"},
		"code": {"type": ["string", "number"]},
		"size": {"oneOf": [{"$ref": "#/$defs/small"}, {"enum": ["l"], "title": "Large"}]},
		"pay": {"oneOf": [
			{"title": "By card", "required": ["kind", "digits"], "properties": {"kind": {"const": "card"}, "digits": {"type": "integer"}}},
			{"title": "By transfer", "required": ["kind", "iban"], "properties": {"kind": {"const": "bank"}, "iban": {"type": "string"}}}]},
		"range": {"default": {}, "maxProperties": 1, "properties": {"from": {"type": "integer"}, "until": {"type": "integer"}}},
		"limits": {"type": "object", "additionalProperties": {"type": "array", "uniqueItems": true}}},
		"$defs": {"small": {"const": "s", "title": "Small"}}}}`)
	p := s.browse()
	must(chromedp.Call(p.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Europe/Berlin"}))
	p.open("/deployments/order.default", "select|Your time (Europe/Berlin)", "select|Small\nLarge")

	// The page finds these.
	p.enter("label|Tags item", "a\t\ta")
	p.enter("label|Email", "ann@")
	p.enter("label|Site", "example.com")
	p.put("label|Due", "2030-03-31T02:30")
	p.enter("label|Limits", `{"a": [1e999]}`)
	p.click("button|Start run")
	p.wantMistake("Tags", "Items 1 and 2 are the same")
	p.wantMistake("Email", "Must be an email address")
	p.wantMistake("Site", "Must be an address")
	p.wantMistake("Due", "skips this time")
	p.wantMistake("Pay", "This is needed")
	p.wantMistake("Limits", "too large")
	p.click(`[aria-label="Remove from Tags"]`)
	p.enter("label|Email", "ann@example.com")
	p.enter("label|Site", "https://example.com")
	p.put("label|Due", "2030-07-01T09:00")
	p.see(".hint|2030-07-01T09:00:00+02:00")
	p.enter("label|Code", "12e3")
	p.enter("label|Pay", "By t")
	p.enter("label|Iban", "DE02")
	p.lacks("label|Kind")
	p.click("button|Start run")
	p.wantMistake("Tags", "at least 2 items")
	p.inspect("form-fields")
	p.click(`[aria-label="Add to Tags"]`)
	p.press("b")

	// The server finds these.
	p.enter("label|From", "1\t2")
	p.enter("label|Limits", `{"a": 1}`)
	p.click("button|Start run")
	p.wantMistake("Range", "at most 1 field")
	p.wantMistake("Limits", "At /a: expected")
	p.enter("label|Until", "\b")
	p.enter("label|Limits", `{"a": [1, 1]}`)
	p.click("button|Start run")
	p.wantMistake("Limits", "At /a: uniqueItems")
	p.lacks("form [role=alert]")

	p.enter("label|Limits", "\b")
	p.enter(`[aria-label="Time zone"]`, "U")
	p.click("button|Start run")
	p.see(".news dd|12e3")
	s.wantOutput(p.runID(), `{"code":"12e3","due":"2030-07-01T09:00:00Z","email":"ann@example.com","pay":{"iban":"DE02","kind":"bank"},`+
		`"range":{"from":1},"site":"https://example.com","tags":["a","b"]}`)

	p.wantTheServersVerdicts()
	p.wantTextToStayText()
	roundTrip := strings.TrimSuffix(string(must(os.ReadFile("testdata/forms.js"))), ";\n")
	if changed := eval[[]string](p, "(%s)(24, 300)", roundTrip); len(changed) > 0 {
		t.Errorf("%d values have changed in a form, such as: %s", len(changed), changed[0])
	}
}

// wantTheServersVerdicts compares the page's check of formats with the server's, on texts that are one edit away from valid ones.
func (p *tab) wantTheServersVerdicts() {
	p.t.Helper()
	for format, examples := range map[string][]string{
		"date":      {"2028-02-29", "1900-02-28", "0000-12-31"},
		"date-time": {"2027-04-30T23:59:50Z", "2000-02-29t20:00:00.5+23:59"},
		"email":     {"a.b+c@ex-1.com", "a@" + strings.Repeat("b", 63)},
		"uri":       {"https://a.b/c?d=%2f#e", "a:"},
	} {
		var texts []string
		for _, example := range examples {
			for i := range len(example) + 1 {
				for _, edit := range append(strings.Split("0123469.,-+:@%zT _\"\\\né\u212a\u017f", ""), "") {
					texts = append(texts, example[:i]+edit+example[i:], example[:i]+edit+example[min(i+1, len(example)):])
				}
			}
		}
		rule := must(validate.New(fmt.Appendf(nil, `{"type": "string", "format": %q}`, format)))
		mistakes := eval[[]string](p, `import("/ui/static/form/formats.js").then(({formatMistake}) => %s.map((text) => formatMistake(%q, text) ?? ""))`,
			must(json.Marshal(texts)), format)
		for i, text := range texts {
			want := strings.Join(rule.Problems([]byte(quote(text))), "")
			if !strings.EqualFold(strings.TrimSuffix(mistakes[i], "."), want) {
				p.t.Errorf("of the %s %q, the page says %q and the server %q", format, text, mistakes[i], want)
			}
		}
	}
}

func (p *tab) wantTextToStayText() {
	p.t.Helper()
	for _, c := range []struct{ schema, typed, want string }{
		{`{}`, "12e3", `"12e3"`},
		{`{}`, "007", `"007"`},
		{`{}`, "12.50", `12.5`},
		{`{}`, `"12"`, `"12"`},
		{`{}`, "9007199254740993", `9007199254740993`},
		{`{}`, "123456789012345678901234", `"123456789012345678901234"`},
		{`{}`, "0.1234567890123456789", `"0.1234567890123456789"`},
		{`{"type": ["string", "integer"]}`, "1.5", `"1.5"`},
		{`{"type": ["string", "integer"]}`, "[draft]", `"[draft]"`},
		{`{"anyOf": [{"type": "string"}, {"type": "array"}]}`, "true", `"true"`},
		{`{"type": ["boolean", "number"]}`, "12e3", `12000`},
	} {
		got := eval[string](p, `(async () => {
			const [{controlFor}, {simplify}, {stringify}] = await Promise.all(
				["form/controls", "form/schema", "lib/json"].map((name) => import("/ui/static/" + name + ".js")));
			const control = controlFor(simplify(%s));
			control.element.value = %s;
			return stringify(control.read());
		})()`, c.schema, quote(c.typed))
		if got != c.want {
			p.t.Errorf("%s in a field for %s is read as %s, want %s", c.typed, c.schema, got, c.want)
		}
	}
}
