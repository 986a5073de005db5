package smtp

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/wf/wf/core/diag"
)

// The library has no limits of its own, and a short text can stand for a huge page.
const (
	maxMarkdownBytes = 1 << 20
	maxTableCells    = 1_000_000
	maxLinkBytes     = 16 << 20
	maxLinksInLine   = 1000
)

// renderMarkdown turns GitHub's Markdown into HTML. It has no parsers for HTML, so a tag in
// the text is shown as written: data that is put into a mail can neither add markup nor vanish.
func renderMarkdown(markdown string) (string, error) {
	if len(markdown) > maxMarkdownBytes {
		return "", markdownTooLarge("it exceeds %d MiB", maxMarkdownBytes>>20)
	}
	if mostTableCells(markdown) > maxTableCells {
		return "", markdownTooLarge("its tables could have more than %d cells", maxTableCells)
	}
	for line := range strings.Lines(markdown) {
		// The parser may read the rest of the line for each link that is not closed.
		if strings.Count(line, "](") > maxLinksInLine {
			return "", markdownTooLarge("a line has more than %d links", maxLinksInLine)
		}
	}
	isHTMLParser := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	withoutHTML := parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTMLParser)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTMLParser)...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
	converter := goldmark.New(goldmark.WithParser(withoutHTML), goldmark.WithExtensions(extension.GFM))
	source := []byte(markdown)
	document := converter.Parser().Parse(text.NewReader(source))
	if linkBytes(document) > maxLinkBytes {
		return "", markdownTooLarge("its links, written out, exceed %d MiB", maxLinkBytes>>20)
	}
	var html strings.Builder
	err := converter.Renderer().Render(&html, source, document)
	return html.String(), err
}

func markdownTooLarge(format string, limit int) error {
	return diag.Errorf(diag.TooLarge, `"markdown" is too large: `+format+`; send it as "text", or attach it`, limit)
}

// mostTableCells counts each line as a row of the widest table, since a short row is filled up with empty cells.
func mostTableCells(markdown string) int {
	lines := 0
	width := 0
	for line := range strings.Lines(markdown) {
		lines++
		if isUnderHeader := strings.Trim(line, "|-:> \t\v\f\r\n") == ""; isUnderHeader {
			width = max(width, strings.Count(line, "|"))
		}
	}
	return lines * width
}

// linkBytes adds up the addresses and titles of all links, of which many may refer to one long definition.
func linkBytes(document ast.Node) int {
	total := 0
	_ = ast.Walk(document, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) { // It returns no error.
		if link, ok := node.(*ast.Link); ok && isEntering {
			total += len(link.Destination) + len(link.Title)
		}
		if image, ok := node.(*ast.Image); ok && isEntering {
			total += len(image.Destination) + len(image.Title)
		}
		return ast.WalkContinue, nil
	})
	return total
}
