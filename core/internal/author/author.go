// Package author writes what an author would otherwise type or look up: a
// capability's signature, a step that uses it, a whole first draft.
package author

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/patch"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

const (
	signatureBytes = 400
	briefBytes     = 200
)

// Signature gives a capability in one line, as in {path: string} -> {text: string}.
// Seen, if not nil, is the output as it has been seen, and stands in for the declared one.
func Signature(c *check.Contract, seen *schema.Type) string {
	text := c.Input.Type.Describe(signatureBytes) + " -> " + cmp.Or(seen, c.Output.Type).Describe(signatureBytes)
	if seen != nil {
		text += " (as seen so far)"
	}
	if len(c.Outcomes) > 1 || c.Outcomes[0] != workflow.OK {
		text += " outcomes: " + strings.Join(c.Outcomes, ", ")
	}
	return text
}

// Brief cuts a description down to one line, at the end of a sentence where there is one.
func Brief(description string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(description), "\n\n")
	line := strings.Join(strings.Fields(paragraph), " ")
	if len(line) <= briefBytes {
		return line
	}
	if end := strings.LastIndex(line[:briefBytes], ". "); end > 0 {
		return line[:end+1]
	}
	return value.Preview([]byte(line), briefBytes)
}

// Step is a use step, with its keys in the order in which people write them.
type Step struct {
	ID    string            `json:"id"`
	Use   any               `json:"use"`
	Input any               `json:"input"`
	Next  map[string]string `json:"next,omitzero"`
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// StepFor returns a step that takes the capability's required fields from the
// run's input. Structured names the source apart.
func StepFor(c *check.Contract, structured bool) Step {
	input := map[string]any{}
	for name, required := range c.Input.Type.Required {
		if required {
			input[name] = "${" + field("input", name) + "}"
		}
	}
	step := Step{ID: stepID(c.Name), Use: c.String(), Input: input}
	if structured {
		step.Use = map[string]string{"source": c.Source, "capability": c.Name}
	}
	for _, outcome := range c.Outcomes[1:] {
		if step.Next == nil {
			step.Next = map[string]string{}
		}
		step.Next[outcome] = workflow.End
	}
	return step
}

func stepID(name string) string {
	id := strings.Trim(notInID.ReplaceAllString(name, "_"), "_")
	if id = id[:min(len(id), 100)]; !schema.IsName(id) || reserved[id] {
		return "call_" + id
	}
	return id
}

// reserved are the words that CEL doesn't take after a dot.
var reserved = map[string]bool{"in": true, "null": true, "true": true, "false": true}

func field(of, name string) string {
	if schema.IsName(name) && !reserved[name] {
		return of + "." + name
	}
	return of + "[" + string(value.Encode(name)) + "]"
}

type document struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"input_schema"`
	Steps       []Step          `json:"steps"`
	Output      any             `json:"output,omitempty"`
}

// Passthrough returns a workflow that gives its input to the capability, and its output back.
func Passthrough(name string, c *check.Contract, structured bool) ([]byte, error) {
	step := StepFor(c, structured)
	step.Input = "${input}"
	return document{name, Brief(c.Description), c.Input.JSON(), []Step{step}, "${steps." + step.ID + "}"}.encode()
}

// encode leaves out the defaults that a source's schema has and itself refuses, as an author's may not.
func (d document) encode() ([]byte, error) {
	data, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	decoded, err := value.Decode(data)
	if err != nil {
		return nil, err
	}
	_, problems := workflow.Parse(decoded, len(d.Steps)+1)
	var removals []diag.PatchOp
	for _, problem := range problems {
		if strings.HasPrefix(problem.Path, "/input_schema/") && strings.HasSuffix(problem.Path, "/default") {
			removals = append(removals, diag.PatchOp{Op: "remove", Path: problem.Path})
		}
	}
	return patch.Exact(data, removals)
}
