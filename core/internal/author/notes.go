package author

import (
	"cmp"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/lazy"
)

const (
	maxNoteBytes = 160
	// These bound the walk through a schema, which may be cyclic. A $ref or a choice counts as a level.
	maxNoteDepth   = 6
	maxNoteSchemas = 2000
)

// markupPattern finds the HTML tags that descriptions in OpenAPI documents often have. It leaves a placeholder such as <id>.
var markupPattern = lazy.Regexp(`</?(p|a|code|em|strong|b|i|br|ul|li)( [^<>]*)?>`)

// Plain returns a description in at most about size bytes, with a line for each paragraph, and without HTML tags.
func Plain(description string, size int) string {
	if strings.Contains(description, "</") {
		description = markupPattern().ReplaceAllString(description, "")
	}
	var lines []string
	for paragraph := range strings.SplitSeq(description, "\n\n") {
		if words := strings.Fields(paragraph); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return shorten(strings.Join(lines, "\n"), size)
}

// PlainBrief is Brief without HTML tags.
func PlainBrief(description string) string { return Plain(firstParagraph(description), briefBytes) }

// FieldNotes returns what the input's schema says of its fields, by their paths, such as "body.amount".
// It takes as many as fit in size bytes: the required fields first, and then the less deeply nested.
func FieldNotes(c *check.Contract, size int) map[string]string {
	root, err := value.Decode(c.Input.JSON())
	if err != nil {
		return nil
	}
	fields := describedFields(root)
	if isHTTP(c) {
		// Every HTTP capability has these two, with the same words.
		fields = slices.DeleteFunc(fields, func(f schemaAt) bool { return f.path == "download" || f.path == "header" })
	}
	slices.SortStableFunc(fields, func(a, b schemaAt) int { return cmp.Compare(a.optionals, b.optionals) })
	var notes map[string]string
	for _, field := range fields {
		note := Plain(firstParagraph(field.description()), maxNoteBytes)
		cost := len(field.path) + len(note) + len(`"":"",`)
		if notes[field.path] != "" || cost > size {
			continue
		}
		if notes == nil {
			notes = map[string]string{}
		}
		notes[field.path] = note
		size -= cost
	}
	return notes
}

// schemaAt is a part of an input's schema.
type schemaAt struct {
	keywords map[string]any
	path     string
	depth    int
	// optionals counts the optional fields on its path.
	optionals int
}

func (s schemaAt) description() string {
	text, _ := s.keywords["description"].(string)
	return strings.TrimSpace(text)
}

// describedFields returns the schemas of the fields that have a description, level by level.
func describedFields(root any) []schemaAt {
	keywords, _ := root.(map[string]any)
	queue := []schemaAt{{keywords: keywords}}
	var found []schemaAt
	for i := 0; i < min(len(queue), maxNoteSchemas); i++ {
		s := queue[i]
		if s.path != "" && s.description() != "" {
			found = append(found, s)
		}
		if s.depth < maxNoteDepth {
			queue = append(queue, s.parts(root)...)
		}
	}
	return found
}

// parts returns the schemas of its fields, and the other schemas that apply to its own value.
func (s schemaAt) parts(root any) []schemaAt {
	var parts []schemaAt
	add := func(schema any, path string, optionals int) {
		if keywords, ok := schema.(map[string]any); ok {
			parts = append(parts, schemaAt{keywords: keywords, path: path, depth: s.depth + 1, optionals: optionals})
		}
	}
	if ref, ok := s.keywords["$ref"].(string); ok {
		target, _ := value.At(root, strings.TrimPrefix(ref, "#")) // One that leads nowhere has no notes.
		add(target, s.path, s.optionals)
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		members, _ := s.keywords[keyword].([]any)
		for _, member := range members {
			add(member, s.path, s.optionals)
		}
	}
	add(s.keywords["items"], s.path, s.optionals)

	properties, _ := s.keywords["properties"].(map[string]any)
	required, _ := s.keywords["required"].([]any)
	for _, name := range value.Keys(properties) {
		optionals := s.optionals
		if !slices.Contains(required, any(name)) {
			optionals++
		}
		add(properties[name], strings.TrimPrefix(s.path+"."+name, "."), optionals)
	}
	return parts
}
