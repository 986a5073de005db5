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
		return nil, yamlSyntaxError(text, err)
	case len(documents) == 0:
		return nil, emptyFile()
	case len(documents) > 1:
		return nil, errorAt(documents[1].Line, "a second YAML document starts here; the file must hold one")
	}
	w := yamlWriter{budget: 1<<20 + 10*len(text)}
	if err := w.value(documents[0], 0); err != nil {
		return nil, err
	}
	return w.out, nil
}

// yamlSyntaxError turns an error of the YAML parser into an Error. The parser
// offers only a message, from which its own name and line number are trimmed.
func yamlSyntaxError(text []byte, err error) error {
	prefix := regexp.MustCompile(`^yaml: (line \d+: )?`)
	cause := prefix.ReplaceAllString(err.Error(), "")
	line := failingLine(text, err)
	return errorAt(line, "%s%s", cause, yamlAdvice(text, line))
}

// parseYAML returns the first two documents that aren't empty. A second one is enough to refuse the file.
func parseYAML(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for len(documents) < 2 {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		root := document.Content[0]
		isEmpty := root.ShortTag() == "!!null" && root.Value == ""
		if !isEmpty {
			documents = append(documents, root)
		}
	}
	return documents, nil
}

// failingLine finds the fewest lines that fail as the whole text does. The
// parser's own number is absent, one short, or that of the enclosing block.
// Its errors have no type, so two of them can only be compared by their messages.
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

// yamlPosition is Position for YAML.
func yamlPosition(text []byte, pointer jsontext.Pointer) (line, column int) {
	documents, err := parseYAML(text)
	if err != nil || len(documents) == 0 {
		return 0, 0
	}
	node := documents[0]
	found := node
	for token := range pointer.Tokens() {
		start, child := yamlChild(followAlias(node), token)
		if child == nil {
			break
		}
		node = child
		found = start
	}
	return found.Line, found.Column
}

// yamlChild returns a member or an element, and the node where its text starts.
// Both are nil if there is no such child.
func yamlChild(node *yaml.Node, token string) (start, child *yaml.Node) {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == token {
				return pair[0], pair[1]
			}
		}
		return nil, nil
	}
	i, err := strconv.Atoi(token)
	if err != nil || i < 0 || i >= len(node.Content) {
		return nil, nil
	}
	return node.Content[i], node.Content[i]
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
