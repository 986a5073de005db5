package python

import (
	"encoding/json"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/settings"
)

const (
	// maxMessageChars bounds a failure's message, and each part of its traceback.
	maxMessageChars   = 4_000
	maxTracebackChars = 12_000
)

// result returns the failure without its secrets, and at a bounded length.
func (e *callError) result(hide func(string) string) capability.Result {
	message := settings.HideAndCut(e.Message, maxMessageChars, hide)
	result := capability.Failed(capability.Answered, e.Code, "%s", message)
	if e.Type != "" {
		data := map[string]string{"type": e.Type, "traceback": e.shownTraceback(hide)}
		result.Error.Data, _ = json.Marshal(data) // Strings always encode.
	}
	return result
}

// shownTraceback keeps the end of a long traceback, where the exception was raised.
func (e *callError) shownTraceback(hide func(string) string) string {
	var text strings.Builder
	for _, part := range e.Traceback {
		text.WriteString(settings.HideAndCut(part, maxMessageChars, hide))
	}
	chars := []rune(text.String())
	return string(chars[max(0, len(chars)-maxTracebackChars):])
}
