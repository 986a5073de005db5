package value

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
)

// Key returns the JSON Pointer of a key of the object at path.
func Key(path, key string) string { return string(jsontext.Pointer(path).AppendToken(key)) }

// Index returns the JSON Pointer of an item of the list at path.
func Index(path string, i int) string { return path + "/" + strconv.Itoa(i) }

// Tokens returns the keys and indexes that a JSON Pointer is made of.
func Tokens(pointer string) []string {
	var tokens []string
	for token := range jsontext.Pointer(pointer).Tokens() {
		tokens = append(tokens, token)
	}
	return tokens
}

// Dotted writes a JSON Pointer as people read it: a.b[0].
func Dotted(pointer string) string {
	var text strings.Builder
	for i, token := range Tokens(pointer) {
		if _, err := strconv.Atoi(token); err == nil {
			text.WriteString("[" + token + "]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(token)
	}
	return text.String()
}

// At returns the part of v at a JSON Pointer. Its errors are for users.
func At(v any, pointer string) (any, error) {
	if !jsontext.Pointer(pointer).IsValid() {
		return nil, fmt.Errorf(`%q is not a JSON Pointer, such as "/items/0"`, pointer)
	}
	for _, token := range Tokens(pointer) {
		switch parent := v.(type) {
		case map[string]any:
			child, found := parent[token]
			if !found {
				return nil, fmt.Errorf("there is no key %q%s", token, diag.Hint(token, Keys(parent)))
			}
			v = child
		case []any:
			i, err := strconv.Atoi(token)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, fmt.Errorf("there is no item %q in a list of %d", token, len(parent))
			}
			v = parent[i]
		default:
			return nil, fmt.Errorf("there is no %q in a value that is neither an object nor a list", token)
		}
	}
	return v, nil
}
