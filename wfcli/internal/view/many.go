package view

import (
	"encoding/json"
	"fmt"

	"github.com/wf/wf/wfcli/internal/object"
)

// skippedShown is how many skipped runs the text lists for each code.
const skippedShown = 10

// isOfManyRuns reports whether a reply is that of run.rerun_many or run.cancel_many.
func isOfManyRuns(reply object.Object) bool {
	return reply.Get("done") != nil && reply.Get("skipped") != nil
}

// manyRuns counts the runs, and lists the first that were skipped for each kind of reason.
func (p Printer) manyRuns(reply object.Object) []string {
	skipped := reply.List("skipped")
	summary := fmt.Sprintf("%s done, %d skipped", reply.Get("done"), len(skipped))
	if remaining := reply.List("remaining"); len(remaining) > 0 {
		summary += fmt.Sprintf(", %d remaining", len(remaining))
	}

	var codes []string
	byCode := map[string][]json.RawMessage{}
	for _, run := range skipped {
		code := object.Parse(run).Text("code")
		if byCode[code] == nil {
			codes = append(codes, code)
		}
		byCode[code] = append(byCode[code], run)
	}
	out := lines(summary)
	for _, code := range codes {
		runs := byCode[code]
		var sentences []string
		for _, element := range runs[:min(len(runs), skippedShown)] {
			run := object.Parse(element)
			sentences = append(sentences, run.Text("id")+": "+run.Text("reason"))
		}
		if more := len(runs) - len(sentences); more > 0 {
			sentences = append(sentences, fmt.Sprintf("and %d more, which --format json lists", more))
		}
		title := fmt.Sprintf("%d skipped with %s:", len(runs), Line(code))
		out = paragraphs(out, p.titled(title, p.inset(2).bullets(sentences)))
	}
	return out
}
