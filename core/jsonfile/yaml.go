package jsonfile

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

func fromYAML(text []byte) ([]byte, error) {
	documents, err := parseYAML(text)
	switch {
	case err != nil:
		prefix := regexp.MustCompile(`^yaml: (line \d+: )?`)
		line := failingLine(text, err)
		return nil, errorAt(line, "%s%s", prefix.ReplaceAllString(err.Error(), ""), yamlAdvice(text, line))
	case len(documents) == 0:
		return nil, noValue()
	case len(documents) > 1:
		return nil, errorAt(documents[1].Line, "a second YAML document starts here; the file must hold one")
	}
	w := yamlWriter{budget: 1<<20 + 10*len(text)}
	if err := w.value(documents[0], 0); err != nil {
		return nil, err
	}
	return w.out, nil
}

// parseYAML returns the first two documents that aren't empty.
func parseYAML(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); len(documents) < 2; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if root := document.Content[0]; root.ShortTag() != "!!null" || root.Value != "" {
			documents = append(documents, root)
		}
	}
	return documents, nil
}

// failingLine finds the fewest lines that fail as the whole text does. The
// parser's own number is absent, one short, or that of the enclosing block.
func failingLine(text []byte, failure error) int {
	ends := []int{0}
	for line := range bytes.Lines(text) {
		ends = append(ends, ends[len(ends)-1]+len(line))
	}
	return sort.Search(len(ends)-1, func(lines int) bool {
		_, err := parseYAML(text[:ends[lines]])
		return err != nil && err.Error() == failure.Error()
	})
}

func yamlLine(text []byte, pointer jsontext.Pointer) int {
	documents, err := parseYAML(text)
	if err != nil || len(documents) == 0 {
		return 0
	}
	node, line := documents[0], documents[0].Line
	for token := range pointer.Tokens() {
		start, child := yamlChild(resolved(node), token)
		if child == nil {
			break
		}
		node, line = child, start.Line
	}
	return line
}

// yamlChild returns a member or an element, and the node where its text starts.
func yamlChild(node *yaml.Node, token string) (start, child *yaml.Node) {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == token {
				return pair[0], pair[1]
			}
		}
	} else if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(node.Content) {
		return node.Content[i], node.Content[i]
	}
	return nil, nil
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
