package author

import (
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

// maxIDBytes leaves space, within the limit of a step's id, for a prefix and a number.
const maxIDBytes = 100

// Step is a use step, with its keys in the order in which people write them.
type Step struct {
	ID    string            `json:"id"`
	Use   any               `json:"use"`
	Input any               `json:"input"`
	Next  map[string]string `json:"next,omitzero"`
}

// StepFor returns a step that takes the capability's required fields from the run's input,
// and ends the block on any outcome but the first. With structured, "use" is an object
// that gives the source apart from the name, as an ambiguous name needs.
func StepFor(c *check.Contract, structured bool) Step {
	input := map[string]any{}
	for name, required := range c.Input.Type.Required {
		if required {
			input[name] = template(field("input", name))
		}
	}
	step := Step{ID: stepID(c.Name), Use: c.String(), Input: input}
	if structured {
		step.Use = map[string]string{"source": c.Source, "capability": c.Name}
	}
	if len(c.Outcomes) > 1 {
		step.Next = map[string]string{}
		for _, outcome := range c.Outcomes[1:] {
			step.Next[outcome] = workflow.End
		}
	}
	return step
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// stepID makes an id from a capability's name, so that an expression can read steps.<id>.
func stepID(name string) string {
	id := strings.Trim(notInID.ReplaceAllString(name, "_"), "_")
	id = id[:min(len(id), maxIDBytes)]
	if !canFollowDot(id) {
		return "call_" + id
	}
	return id
}

// reservedWords are the words that CEL doesn't take after a dot.
var reservedWords = map[string]bool{"in": true, "null": true, "true": true, "false": true}

func canFollowDot(name string) bool { return schema.IsName(name) && !reservedWords[name] }

// field returns the expression that reads a field of another expression.
func field(of, name string) string {
	if canFollowDot(name) {
		return of + "." + name
	}
	return of + "[" + string(value.Encode(name)) + "]"
}

// template returns the string whose value is that of an expression.
func template(expression string) string { return "${" + expression + "}" }

// document is a workflow, with its keys in the order in which people write them.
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
	step.Input = template("input")
	doc := document{
		Name:        name,
		Description: Brief(c.Description),
		InputSchema: c.Input.JSON(),
		Steps:       []Step{step},
		Output:      template("steps." + step.ID),
	}
	return doc.encode()
}

// encode returns the document as JSON. A source's schema may have defaults that break
// that very schema, but an author's may not, so those are left out.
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
		isOfDefault := strings.HasPrefix(problem.Path, "/input_schema/") && strings.HasSuffix(problem.Path, "/default")
		// A recorded value with "${" in it is meant as text.
		if isOfDefault && problem.Code != diag.LiteralReference {
			removals = append(removals, diag.PatchOp{Op: "remove", Path: problem.Path})
		}
	}
	return patch.Exact(data, removals)
}
