package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

const maxCause = 120

func fromJSON(text []byte) ([]byte, error) {
	text, err := standardize(text)
	if err != nil {
		return nil, err
	}
	value, err := jsontext.AppendFormat(nil, text)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := lineAt(text, int(syntax.ByteOffset))
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, errorAt(line, "duplicate key %q", syntax.JSONPointer.LastToken())
		}
		return nil, errorAt(line, "%v", syntax.Err)
	}
	return value, err
}

// standardize blanks comments and trailing commas, so offsets stay as they were.
func standardize(text []byte) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, noValue()
	}
	if offset := pastMaxDepth(text); offset >= 0 {
		return nil, tooDeep(lineAt(text, offset))
	}
	if jsontext.Value(text).IsValid() {
		return text, nil // hujson's tree is many times the size of a large input.
	}
	// hujson writes into its argument, and wants a last comment to end its line.
	standard, err := hujson.Standardize(append(bytes.Clone(text), '\n'))
	if err != nil {
		return nil, syntaxError(text, err)
	}
	return standard, nil
}

func syntaxError(text []byte, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		last := lineAt(text, len(bytes.TrimRight(text, " \t\r\n")))
		return errorAt(last, "the file ends too early: a bracket, quote or comment is still open, or there is no value")
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	cause, _, _ := strings.Cut(errors.Unwrap(err).Error(), "\n")
	cause = fmt.Sprintf("%.*s", maxCause, strings.TrimSpace(cause))
	if strings.HasPrefix(cause, `invalid literal: "`) {
		cause += ` (a string ends on its own line, and writes \ as \\)`
	}
	return errorAt(line, "column %d: %s%s", column, cause, jsonAdvice(text, line, column))
}

// pastMaxDepth returns the offset of the first bracket that is too deep, else
// -1. hujson recurses without a limit of its own.
func pastMaxDepth(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			if depth++; depth > maxDepth {
				return i
			}
		case ']', '}':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += max(commentLength(text[i:])-1, 0)
		}
	}
	return -1
}

func commentLength(text []byte) int {
	for _, marks := range [][2]string{{"//", "\n"}, {"/*", "*/"}} {
		if body, ok := bytes.CutPrefix(text, []byte(marks[0])); ok {
			_, rest, _ := bytes.Cut(body, []byte(marks[1]))
			return len(text) - len(rest)
		}
	}
	return 0
}

func jsonLine(text []byte, pointer jsontext.Pointer) int {
	text, err := standardize(text)
	if err != nil {
		return 0
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	found, offset := -1, 0
	for found < len(pointer) {
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
		if at := decoder.StackPointer(); len(at) > found && at.Contains(pointer) {
			found, offset = len(at), int(decoder.InputOffset())
		}
	}
	return lineAt(text, offset)
}
