package worker

import (
	"io"
	"strings"
)

// These bound what one call logs, since the journal stores it.
const (
	maxLogLines     = 100
	maxLogLineBytes = 2 << 10
	maxLogBytes     = 8 << 10
)

// console sends each line at once, so that the server has it also if the worker is then killed.
type console struct {
	replies io.Writer
	lines   int
	bytes   int
}

// log takes one line, and tells JavaScript whether it takes more.
func (c *console) log(args []any) (any, error) {
	line, _ := args[0].(string)
	line = cut(line, maxLogLineBytes)
	c.lines++
	c.bytes += len(line)
	isFull := c.lines > maxLogLines || c.bytes > maxLogBytes
	if isFull {
		line = "… the rest of the log is left out"
	}
	return !isFull, Frame{Kind: Log, Data: []byte(line)}.Write(c.replies)
}

// cut shortens a text to about maxBytes, and marks that.
func cut(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}
