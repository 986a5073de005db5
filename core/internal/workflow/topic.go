package workflow

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wf/wf/core/internal/value"
)

// The longest name and key of an event, in bytes.
const (
	maxEventName = 200
	maxEventKey  = 1024
)

// CheckEventName says why a text can't be the name of an event, or returns nil.
func CheckEventName(name string) error {
	switch {
	case name == "":
		return errors.New("an event's name can't be empty")
	case len(name) > maxEventName:
		return fmt.Errorf("an event's name has at most %d bytes", maxEventName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("an event's name is one line of text, and %q is not", name)
	}
	return nil
}

// EventKey returns a key as the text by which it is compared. Nil gives "", which stands for no key.
func EventKey(v any) (string, error) {
	switch v.(type) {
	case nil:
		return "", nil
	case map[string]any, []any:
		return "", fmt.Errorf("an event's key is text or a number, not %s", preview(v))
	}
	key := value.Text(v)
	if len(key) > maxEventKey {
		return "", fmt.Errorf("an event's key has at most %d bytes", maxEventKey)
	}
	return key, nil
}
