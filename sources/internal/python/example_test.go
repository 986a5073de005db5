package python

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
)

const exampleDir = "../../../examples/report_workflow"

const wantReport = `{
	"title": "Checkout launch review",
	"summary": "The new checkout passed its load test and is on track for 15 February. Refunds still need a manual step.",
	"action_items": [
		{"owner": "Ada", "task": "Automate the refund step", "due": "2027-01-22"},
		{"owner": "Björn", "task": "Write the rollback plan", "due": "2027-01-29"},
		{"owner": "Chen", "task": "Brief the support team", "due": "2027-02-05"}],
	"risks": ["The payment provider has not confirmed the higher rate limit", "Only one person knows the tax service"],
	"followups": ["Repeat the load test with refunds switched on", "Decide whether gift cards join the first release"]}`

const wantMarkdown = `# Checkout launch review

## Summary

The new checkout passed its load test and is on track for 15 February. Refunds still need a manual step.

## Action items

- **Ada**: Automate the refund step (due 2027-01-22)
- **Björn**: Write the rollback plan (due 2027-01-29)
- **Chen**: Brief the support team (due 2027-02-05)

## Risks

- The payment provider has not confirmed the higher rate limit
- Only one person knows the tax service

## Follow-ups

- Repeat the load test with refunds switched on
- Decide whether gift cards join the first release
`

func TestTheReportExample(t *testing.T) {
	file, err := os.ReadFile(exampleDir + "/input.md")
	must(t, err)
	input, err := os.ReadFile(exampleDir + "/input.json")
	must(t, err)
	notes := strings.ReplaceAll(string(file), "\r\n", "\n")
	sameJSON(t, json.RawMessage(input), string(marshal(t, object{"text": notes})))

	headings := regexp.MustCompile(`(?m)^## (.*)$`)
	variants := map[string]string{
		"clean":          notes,
		"BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(notes, "\n", "\r\n"),
		"upper headings": headings.ReplaceAllStringFunc(notes, strings.ToUpper),
		"lower headings": headings.ReplaceAllStringFunc(notes, strings.ToLower),
		"plain headings": headings.ReplaceAllString(notes, "$1:"),
		"bold headings":  headings.ReplaceAllString(notes, "**$1**"),
		"no blank lines": strings.ReplaceAll(notes, "\n\n", "\n"),
		"wrapped item":   strings.Replace(notes, "rollback plan", "rollback\n  plan  ", 1),
		"other section":  notes + "\n## Attendees\n\n- Ada\n",
		"its own report": wantMarkdown,
	}
	for _, bullet := range []string{"* ", "+ ", "• ", "•\t", "1. ", "12) ", "- [ ] ", "* [x] ", "  - "} {
		variants["bullet "+bullet] = strings.ReplaceAll(notes, "\n- ", "\n"+bullet)
	}
	source := open(t, exampleDir, "ops", nil)
	for name, text := range variants {
		t.Run(name, func(t *testing.T) {
			f := fixture{source.source, t, source.log}
			report := f.output("extract_report", f.output("read_notes", string(marshal(t, object{"text": text}))))
			sameJSON(t, report, wantReport)
			f.gives("render_markdown_report", `{"report":`+report+`}`, string(marshal(t, object{"markdown": wantMarkdown})))
		})
	}

	source.gives("extract_report", `{"text":"## Actions\n- Book a room for 10:30"}`, `{"title":"Meeting notes","summary":"",
		"action_items":[{"owner":null,"task":"Book a room for 10:30","due":null}],"risks":[],"followups":[]}`)
	failed(t, source.call("read_notes", `{"text":" \n"}`), capability.Answered, capability.CallFailed, "the notes are empty")
	failed(t, source.call("extract_report", `{"text":"Hello"}`), capability.Answered, capability.CallFailed, "no Summary")
}
