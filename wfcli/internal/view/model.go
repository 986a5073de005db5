package view

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"

	"github.com/wf/wf/wfcli/internal/object"
)

// modelMembers go under a row of a trace, since only the items of a model have them.
var modelMembers = []string{"usage", "says", "asks for"}

// usageInWords writes a usage as in "1200 tokens in, 80 out, cost 0.0048". It leaves any other value as it is.
func usageInWords(value json.RawMessage) json.RawMessage {
	var usage struct {
		Input  int64   `json:"input_tokens"`
		Output int64   `json:"output_tokens"`
		Cost   float64 `json:"cost"`
	}
	if json.Unmarshal(value, &usage) != nil {
		return value
	}
	words := fmt.Sprintf("%d tokens in, %d out", usage.Input, usage.Output)
	if usage.Cost > 0 {
		words += ", cost " + strconv.FormatFloat(usage.Cost, 'f', -1, 64)
	}
	return object.Encode(words)
}

// turnAddress matches the address of an agent's turn. The same in a foreach would be followed by a step's id.
var turnAddress = regexp.MustCompile(`\.turn\[\d+\]$`)

// answerFirst rearranges a trace item of a model or an agent, whose output is cut to one line, so that the answer shows.
func answerFirst(row object.Object) object.Object {
	output := row.Object("output")
	if messages := output.Get("messages"); messages != nil && output.Get("turns") != nil {
		reordered := output.With("messages", nil).With("messages", messages)
		return row.With("output", reordered.JSON())
	}
	if message := output.Object("message"); message != nil && turnAddress.MatchString(row.Text("step")) {
		return asTurn(row, message)
	}
	if row.Get("usage") != nil && output.Get("usage") != nil {
		return row.With("output", output.With("usage", nil).JSON())
	}
	return row
}

// asTurn shows what the model says, and which tools it calls. Their own items have the arguments.
func asTurn(row, message object.Object) object.Object {
	var tools []string
	for _, call := range message.List("tool_calls") {
		tools = append(tools, object.Parse(call).Text("name"))
	}
	usage := row.Get("usage")
	row = row.With("output", nil).With("usage", nil)
	return row.With("says", message.Get("content")).With("asks for", object.Encode(tools)).With("usage", usage)
}
