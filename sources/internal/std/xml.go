package std

import (
	"slices"

	"github.com/wf/wf/sources/internal/builtin"
)

func parseXML() builtin.Function {
	return builtin.Function{
		Name: "parse_xml",
		Description: `Parse XML text into a value. <a id="1"><b>x</b><b>y</b>z</a> gives ` +
			`{"a": {"@id": "1", "b": ["x", "y"], "#text": "z"}}. Every value stays text.`,
		Input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"One XML document."},
			"lists":{"type":"array","items":{"type":"string"},"description":"The elements that are a list even where there is only one."}}}`,
		Output: `{"type":"object","required":["value"],"properties":{"value":{"description":"An object with the root element's name as its key."}}}`,
		Run:    builtin.Typed(xmlToValue),
	}
}

type xmlInput struct {
	Text  string
	Lists []string
}

func xmlToValue(in xmlInput) (any, error) {
	root, err := readXML(in.Text, false)
	if err != nil {
		return nil, err
	}
	slices.Sort(in.Lists)
	return map[string]any{"value": map[string]any{root.name: root.value(in.Lists)}}, nil
}

// value returns the text of an element that has nothing else, and otherwise an object. lists is sorted.
func (e *xmlElement) value(lists []string) any {
	members := map[string]any{}
	for _, attribute := range e.attributes {
		// Servers declare a namespace wherever they like, which must not change an element's shape.
		isDeclaration := attribute.Name.Space == "xmlns" || qualifiedName(attribute.Name) == "xmlns"
		if !isDeclaration {
			members["@"+qualifiedName(attribute.Name)] = attribute.Value
		}
	}
	byName := map[string][]any{}
	for _, child := range e.children {
		byName[child.name] = append(byName[child.name], child.value(lists))
	}
	for name, values := range byName {
		if _, isList := slices.BinarySearch(lists, name); isList || len(values) > 1 {
			members[name] = values
		} else {
			members[name] = values[0]
		}
	}
	text := e.trimmedText()
	if len(members) == 0 {
		return text
	}
	if text != "" {
		members["#text"] = text
	}
	return members
}
