package patch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/internal/value"
)

// Put sets a value in a decoded document, and makes the objects and lists on the way to it. It may modify doc.
// The path may have "@id" for a step, and "-" for a new last item. Exact is the plain JSON Pointer of the value.
func Put(doc any, path string, v any) (changed any, exact string, err error) {
	if !jsontext.Pointer(path).IsValid() {
		return nil, "", errors.New(`it is not a JSON Pointer, such as "/steps/0/input/text"`)
	}
	resolved, err := resolvePath(doc, path)
	if err != nil {
		return nil, "", err
	}
	tokens := value.Tokens(resolved)
	changed, err = put(doc, tokens, v)
	for _, token := range tokens {
		exact = value.Key(exact, token)
	}
	return changed, exact, err
}

// put replaces each "-" among the tokens with the index that it stands for.
func put(holder any, tokens []string, v any) (any, error) {
	if len(tokens) == 0 {
		return v, nil
	}
	token := tokens[0]
	object, isObject := holder.(map[string]any)
	list, isList := holder.([]any)
	if isList || (!isObject && (token == "-" || token == "0")) {
		return putItem(list, tokens, v)
	}
	if !isObject {
		object = map[string]any{}
	}
	member, err := put(object[token], tokens[1:], v)
	object[token] = member
	return object, err
}

func putItem(list []any, tokens []string, v any) (any, error) {
	if tokens[0] == "-" {
		tokens[0] = strconv.Itoa(len(list))
	}
	i, err := strconv.Atoi(tokens[0])
	if err != nil || i > len(list) || strings.HasPrefix(tokens[0], "-") {
		return nil, fmt.Errorf("there is no item %q in a list of %d", tokens[0], len(list))
	}
	if i == len(list) {
		list = append(list, nil)
	}
	list[i], err = put(list[i], tokens[1:], v)
	return list, err
}
