package jsonfile

import (
	"bytes"
	"fmt"
	"strings"
)

// The parsers name the character that they stopped at. These functions name the
// mistake that usually puts it there, for text that has been refused already.

const (
	fence        = "```"
	fenceAdvice  = "; remove the Markdown fence around the text"
	noBreakSpace = "\u00a0"
)

// jsonAdvice returns "" or a clause to append to the parser's message.
func jsonAdvice(text []byte, line, column int) string {
	whole := lineText(text, line)
	rest := whole[min(max(column-1, 0), len(whole)):]
	switch {
	case strings.HasPrefix(rest, fence):
		return fenceAdvice
	case strings.HasPrefix(rest, noBreakSpace):
		return "; that is a no-break space, as in text copied from a web page"
	case strings.IndexAny(rest, "'‘’“”„") == 0:
		return "; JSON takes straight double quotes"
	case strings.HasPrefix(rest, "#"):
		return "; a comment starts with //"
	}
	return ""
}

// yamlAdvice returns "" or a clause to append to the parser's message.
func yamlAdvice(text []byte, line int) string {
	// A key that has become plain text is noticed only on the next line.
	for _, at := range []int{line, line - 1} {
		if hasMisplacedNoBreakSpace(lineText(text, at)) {
			return fmt.Sprintf("; line %d has a no-break space, as in text copied from a web page", at)
		}
	}
	rest := strings.TrimLeft(lineText(text, line), " ")
	switch {
	case strings.HasPrefix(rest, fence):
		return fenceAdvice
	case strings.HasPrefix(rest, "\t"):
		return "; in YAML, indent with spaces, not tabs"
	case strings.Contains(rest, "${"):
		return `; in YAML, put a value with "${…}" in quotes`
	}
	return ""
}

// hasMisplacedNoBreakSpace looks where YAML needs a real space: after a key, and in the indentation.
func hasMisplacedNoBreakSpace(line string) bool {
	afterKey := strings.Contains(line, ":"+noBreakSpace)
	inIndentation := strings.HasPrefix(strings.TrimLeft(line, " -"), noBreakSpace)
	return afterKey || inIndentation
}

// lineText returns the line with that number, or "" if there is none.
func lineText(text []byte, wanted int) string {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if number == wanted {
			return string(line)
		}
	}
	return ""
}
