package jsonfile

import (
	"bytes"
	"fmt"
	"strings"
)

// The parsers name the character that they stopped at. These functions name the
// slip that usually puts it there, for text that has been refused already.

const (
	fence        = "```"
	fenceAdvice  = "; remove the Markdown fence around the text"
	noBreakSpace = "\u00a0"
)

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

func yamlAdvice(text []byte, line int) string {
	// A key that has become plain text is noticed only on the next line.
	for _, at := range []int{line, line - 1} {
		if whole := lineText(text, at); strings.Contains(whole, ":"+noBreakSpace) || strings.HasPrefix(strings.TrimLeft(whole, " -"), noBreakSpace) {
			return fmt.Sprintf("; line %d has a no-break space, as in text copied from a web page", at)
		}
	}
	switch rest := strings.TrimLeft(lineText(text, line), " "); {
	case strings.HasPrefix(rest, fence):
		return fenceAdvice
	case strings.HasPrefix(rest, "\t"):
		return "; in YAML, indent with spaces, not tabs"
	case strings.Contains(rest, "${"):
		return `; in YAML, put a value with "${…}" in quotes`
	}
	return ""
}

func lineText(text []byte, line int) string {
	for each := range bytes.Lines(text) {
		if line--; line == 0 {
			return string(each)
		}
	}
	return ""
}
