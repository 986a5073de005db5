package model

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/validate"
)

// The longest name of a tool, and the longest id of a call, that both APIs take.
const (
	maxNameLength = 64
	maxIDLength   = 40
)

// tool is something that the model may ask for.
type tool struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	InputSchema jsontext.Value `json:"input_schema"`

	// sentName and sentSchema are what the vendors allow.
	sentName   string
	sentSchema *boxedSchema
}

// toolbox translates between the tools as a workflow knows them and as the model does.
type toolbox struct {
	byName     map[string]*tool
	bySentName map[string]*tool
}

// newToolbox completes the tools. The same list always gets the same names.
func newToolbox(tools []tool, schemas *cache[*boxedSchema]) (toolbox, error) {
	b := toolbox{byName: map[string]*tool{}, bySentName: map[string]*tool{}}
	for i := range tools {
		t := &tools[i]
		if b.byName[t.Name] != nil {
			return toolbox{}, fmt.Errorf("two tools have the name %q", t.Name)
		}
		b.byName[t.Name] = t
	}
	for i := range tools {
		t := &tools[i]
		t.sentName = allowedName(t.Name)
		// A tool whose own name is allowed keeps it.
		for b.bySentName[t.sentName] != nil || (t.sentName != t.Name && b.byName[t.sentName] != nil) {
			t.sentName = withHash(t.sentName, t.Name, maxNameLength)
		}
		b.bySentName[t.sentName] = t
		t.sentSchema = schemas.get(t.InputSchema, newToolSchema)
	}
	return b, nil
}

func newToolSchema(written []byte) *boxedSchema {
	// The malformed part of a source's schema is left out, as it is everywhere in wf.
	schema, _ := validate.New(written)
	return newBoxedSchema(schema, isPlainArguments)
}

// isPlainArguments reports whether the vendors take a schema as a tool's. Both refuse
// alternatives at its top, and Anthropic a field there with a name such as "$filter" or "ids[]".
func isPlainArguments(schema object) bool {
	for name := range propertiesOf(schema) {
		withoutDots := strings.ReplaceAll(name, ".", "_")
		if allowedText(withoutDots, maxNameLength) != withoutDots {
			return false
		}
	}
	return isPlainObject(schema)
}

// allowedName also starts a name with a letter or an underscore, as Gemini demands.
func allowedName(name string) string {
	if name != "" && strings.ContainsRune("0123456789-", rune(name[0])) {
		name = "_" + name
	}
	return allowedText(name, maxNameLength)
}

// allowedText returns a text of 1 to limit letters, digits, dashes and underscores.
func allowedText(text string, limit int) string {
	allowed := strings.Map(func(r rune) rune {
		isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		if isAlphanumeric || r == '-' {
			return r
		}
		return '_'
	}, text)
	if allowed == "" || len(allowed) > limit {
		return withHash(allowed, text, limit)
	}
	return allowed
}

// withHash ends a text in a hash of the original that it stands for.
func withHash(text, original string, limit int) string {
	sum := sha256.Sum256([]byte(text + original))
	suffix := fmt.Sprintf("_%x", sum[:4])
	return text[:min(len(text), limit-len(suffix))] + suffix
}

// allowedID returns the id of a call as both APIs take it. Different ids stay different.
func allowedID(id string) string {
	allowed := allowedText(id, maxIDLength)
	if allowed == id {
		return id
	}
	return withHash(allowed, id, maxIDLength)
}

// toSend returns an earlier call as the model made it. Its Input is always an object, because
// Anthropic takes nothing else, and llama.cpp and vLLM refuse a conversation with anything else.
func (b toolbox) toSend(call toolCall) toolCall {
	sent := toolCall{ID: allowedID(call.ID), Name: allowedName(call.Name), Input: call.Input}
	t := b.byName[call.Name]
	if t != nil {
		sent.Name = t.sentName
	}
	switch {
	case call.RawInput != "":
		sent.Input = encode(object{"invalid_json": call.RawInput})
	case call.Input == nil:
		sent.Input = jsontext.Value("{}")
	case t != nil:
		sent.Input = t.sentSchema.box(call.Input)
	}
	return sent
}

// anyObject takes the objects that a run can hold, which have no number out of range.
var anyObject = sync.OnceValue(func() *validate.Schema {
	schema, _ := validate.New([]byte(`{"type": "object"}`))
	return schema
})

// received returns a call that the model has made. The name of an unknown tool stays as it is.
func (b toolbox) received(id, name, arguments string) toolCall {
	call := toolCall{ID: id, Name: name}
	input := []byte(arguments)
	if isBlank(arguments) {
		input = []byte("{}")
	}
	if t := b.bySentName[name]; t != nil {
		call.Name = t.Name
		input = t.sentSchema.unbox(input)
	}
	if anyObject().Problems(input) == nil {
		call.Input = input
	} else {
		call.RawInput = arguments
	}
	return call
}

// giveIDs gives each new call an id that no other in the conversation has. Some servers give none, or always the same.
func giveIDs(calls []toolCall, earlier []message) {
	if len(calls) == 0 {
		return
	}
	taken := map[string]bool{"": true}
	for _, m := range earlier {
		for _, call := range m.ToolCalls {
			taken[call.ID] = true
		}
	}
	for i := range calls {
		for n := len(taken); taken[calls[i].ID]; n++ {
			calls[i].ID = fmt.Sprintf("call%05d", n) // Mistral takes only nine letters and digits.
		}
		taken[calls[i].ID] = true
	}
}
