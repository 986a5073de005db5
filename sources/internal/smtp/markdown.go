package smtp

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
)

// renderMarkdown turns GitHub's Markdown into HTML. It has no parsers for HTML, so a tag in
// the text is shown as written: data that is put into a mail can neither add markup nor vanish.
func renderMarkdown(markdown string) string {
	isHTMLParser := func(p util.PrioritizedValue) bool {
		return p.Value == parser.NewHTMLBlockParser() || p.Value == parser.NewRawHTMLParser()
	}
	withoutHTML := parser.NewParser(
		parser.WithBlockParsers(slices.DeleteFunc(parser.DefaultBlockParsers(), isHTMLParser)...),
		parser.WithInlineParsers(slices.DeleteFunc(parser.DefaultInlineParsers(), isHTMLParser)...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
	converter := goldmark.New(goldmark.WithParser(withoutHTML), goldmark.WithExtensions(extension.GFM))
	var html strings.Builder
	_ = converter.Convert([]byte(markdown), &html) // Only a failed write is an error.
	return html.String()
}
