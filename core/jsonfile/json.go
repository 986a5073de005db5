package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// maxCauseLength limits how many characters of the parser's message are repeated.
const maxCauseLength = 120

func fromJSON(text []byte) ([]byte, error) {
	// Most large files are plain JSON, which needs no more than this.
	if value, err := jsontext.AppendFormat(nil, text); err == nil && firstTooDeep(value) < 0 {
		return value, nil
	}
	text, err := standardize(text)
	if err != nil {
		return nil, err
	}
	value, err := jsontext.AppendFormat(nil, text)
	if err == nil {
		return value, nil
	}
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return nil, errorAt(1, "%v", err)
	}
	line := lineAt(text, int(syntax.ByteOffset))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return nil, duplicateKey(line, syntax.JSONPointer.LastToken())
	}
	return nil, errorAt(line, "%v", syntax.Err)
}

// standardize blanks comments and trailing commas, so offsets stay as they were.
func standardize(text []byte) ([]byte, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, emptyFile()
	}
	if offset := firstTooDeep(text); offset >= 0 {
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

// syntaxError turns an error of hujson into an Error. hujson has no error type,
// so the position and the kind of mistake can only be read from its message.
func syntaxError(text []byte, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		lastLine := lineAt(text, len(bytes.TrimRight(text, " \t\r\n")))
		const cause = "the file ends too early: a bracket, quote or comment is still open, or there is no value"
		return safeErrorAt(lastLine, cause)
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)

	cause, _, _ := strings.Cut(errors.Unwrap(err).Error(), "\n")
	cause = fmt.Sprintf("%.*s", maxCauseLength, strings.TrimSpace(cause))
	isBadString := strings.HasPrefix(cause, `invalid literal: "`)
	if isBadString {
		cause += ` (a string ends on its own line, and writes \ as \\)`
	}
	return &Error{Line: line, Column: column, Cause: cause + jsonAdvice(text, line, column)}
}

// firstTooDeep returns the offset of the first bracket that exceeds maxDepth,
// or -1. It runs before hujson, which recurses without a limit of its own.
func firstTooDeep(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			depth++
			if depth > maxDepth {
				return i
			}
		case ']', '}':
			depth--
		case '"':
			i = closingQuote(text, i)
		case '/':
			i += max(commentLength(text[i:])-1, 0)
		}
	}
	return -1
}

// closingQuote returns the offset at which the string that opens at start ends.
// That is beyond the text if the string is never closed.
func closingQuote(text []byte, start int) int {
	i := start + 1
	for i < len(text) && text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i
}

// commentLength returns the length of the comment that text starts with, or 0.
func commentLength(text []byte) int {
	for _, marks := range [][2]string{{"//", "\n"}, {"/*", "*/"}} {
		if body, ok := bytes.CutPrefix(text, []byte(marks[0])); ok {
			_, rest, _ := bytes.Cut(body, []byte(marks[1]))
			return len(text) - len(rest)
		}
	}
	return 0
}

// jsonPosition is Position for JSON. It reads tokens until it has reached the pointer,
// and remembers where the longest prefix of the pointer was first seen.
func jsonPosition(text []byte, pointer jsontext.Pointer) (line, column int) {
	standard, err := standardize(text)
	if err != nil {
		return 0, 0
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(standard))
	longestPrefix := -1
	offset := 0
	for longestPrefix < len(pointer) {
		rest := standard[decoder.InputOffset():]
		if _, err := decoder.ReadToken(); err != nil {
			break
		}
		at := decoder.StackPointer()
		if len(at) > longestPrefix && at.Contains(pointer) {
			longestPrefix = len(at)
			offset = len(standard) - len(bytes.TrimLeft(rest, " \t\r\n,:"))
		}
	}
	lineStart := bytes.LastIndexByte(text[:offset], '\n') + 1
	return lineAt(text, offset), 1 + utf8.RuneCount(text[lineStart:offset])
}
