package smtp

import (
	"fmt"
	"strings"
	"testing"
)

func TestMarkdownThatWouldExplodeIsRefused(t *testing.T) {
	for want, markdown := range map[string]string{
		"it exceeds":             strings.Repeat("a", maxMarkdownBytes+1),
		"1000 links":             strings.Repeat("[a](", maxLinksInLine+1),
		"tables":                 strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + strings.Repeat("\n|b", 2000),
		"its links, written out": "[a]: " + strings.Repeat("x", 100_000) + "\n\n" + strings.Repeat("[a] ![a] ", 100),
	} {
		if _, err := renderMarkdown(markdown); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
