package jsonfile

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Warnings returns the places where a file that [ToJSON] accepts probably doesn't say what was meant.
// These are YAML comments that were meant as text, as in "title: Issue #${input.number}" or "channel: #general".
// No cause quotes the file.
func Warnings(name string, data []byte) []*Error {
	text := toText(data)
	if !isYAML(name, text) || !bytes.Contains(text, []byte("#")) {
		return nil
	}
	var warnings []*Error
	for _, c := range yamlComments(text) {
		var start string
		switch {
		case bytes.HasPrefix(c.text, []byte("#${")):
			start = `"#${…}"`
		case c.seemsPartOfText():
			start = `a "#" after a space`
		default:
			continue
		}
		cause := "in YAML, " + start + " starts a comment, so the rest of the line is dropped; put the whole value in quotes"
		warnings = append(warnings, &Error{File: name, Line: c.line, Cause: cause, SafeToShow: true})
	}
	return warnings
}

// yamlComment is a comment from its "#" to the end of its line.
type yamlComment struct {
	line int
	text []byte
	// before is the rest of its line.
	before []byte
}

// seemsPartOfText reports whether a word follows the "#" at once, and it either ends a text without quotes
// or stands alone in place of a value. People put a space after the "#" of a comment.
func (c yamlComment) seemsPartOfText() bool {
	words := bytes.Fields(c.text)
	if len(bytes.Trim(words[0], "#")) == 0 {
		return false
	}
	// The line's last value decides. A line that can't be read alone is part of a longer value.
	documents, err := parseYAML(bytes.TrimSpace(c.before))
	if err != nil || len(documents) == 0 {
		return false
	}
	last := documents[0]
	for len(last.Content) > 0 && last.Style != yaml.FlowStyle {
		last = last.Content[len(last.Content)-1]
	}
	if last.Kind != yaml.ScalarNode || last.Style != 0 {
		return false
	}
	return last.Tag == "!!str" || (last.Value == "" && len(words) == 1)
}

// hashMark is put after a "#", with that one's offset. Its characters are for private use, so no text has them.
const hashMark = "\uE000%d\uE001"

// yamlComments finds the comments, whose lines the parser doesn't tell. It marks
// each "#", and parses the text: a mark that is in no value was in a comment.
func yamlComments(text []byte) []yamlComment {
	var marked []byte
	for offset, c := range text {
		marked = append(marked, c)
		if c == '#' {
			marked = fmt.Appendf(marked, hashMark, offset)
		}
	}
	documents, err := parseYAML(marked)
	if err != nil || len(documents) == 0 {
		return nil
	}
	inValue := marksIn(documents[0])

	var comments []yamlComment
	number := 0
	lineStart := 0
	for line := range bytes.Lines(text) {
		number++
		for i, c := range line {
			if c == '#' && !inValue[lineStart+i] {
				comments = append(comments, yamlComment{line: number, text: line[i:], before: line[:i]})
				break
			}
		}
		lineStart += len(line)
	}
	return comments
}

// marksIn returns the offsets of the marks in a document's keys and values.
func marksIn(document *yaml.Node) map[int]bool {
	pattern := regexp.MustCompile(strings.Replace(hashMark, "%d", `(\d+)`, 1))
	offsets := map[int]bool{}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		for _, match := range pattern.FindAllStringSubmatch(node.Value, -1) {
			offset, _ := strconv.Atoi(match[1])
			offsets[offset] = true
		}
		for _, child := range node.Content {
			visit(child)
		}
	}
	visit(document)
	return offsets
}
