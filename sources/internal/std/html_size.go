package std

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// HTML's parser copies a formatting element that was left open into each block that follows. So 100 kB
// of text can grow into a tree of gigabytes, and the size of the tree is estimated before it is built.

var (
	formattingElements = []atom.Atom{
		atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr,
		atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U,
	}
	// scopeElements keep an end tag within them from closing a formatting element around them.
	scopeElements = []atom.Atom{
		atom.Table, atom.Object, atom.Applet, atom.Marquee, atom.Template, atom.Select, atom.Svg, atom.Math,
	}
)

const (
	// maxAlike is how many open elements with the same tag the parser copies. Of links it copies only the last.
	maxAlike = 3
	// maxHTMLDepth is the parser's own limit.
	maxHTMLDepth = 512
)

// openTag is a formatting or scope element that has not been closed.
type openTag struct {
	kind   atom.Atom
	source string
	// copies is the nodes that it adds to each block.
	copies int
}

// openTags has the innermost last.
type openTags []openTag

// countNodes estimates the elements and attributes of a page's tree. It stops once they exceed maxMarkupNodes.
func countNodes(text string) int {
	var open openTags
	total := 0
	tokenizer := html.NewTokenizer(strings.NewReader(text))
	for total <= maxMarkupNodes && tokenizer.Next() != html.ErrorToken {
		token := tokenizer.Token()
		switch token.Type {
		case html.StartTagToken, html.SelfClosingTagToken:
			total += 1 + len(token.Attr)
			if !slices.Contains(formattingElements, token.DataAtom) {
				total += open.copies()
			}
			open = open.start(token)
		case html.EndTagToken:
			open = open.end(token.DataAtom)
			total += open.copies()
		case html.CommentToken:
			total++
		}
	}
	return total
}

func (open openTags) copies() int {
	sum := 0
	for _, tag := range open {
		sum += tag.copies
	}
	return sum
}

func (open openTags) start(token html.Token) openTags {
	kind := token.DataAtom
	if slices.Contains(scopeElements, kind) && len(open) < maxHTMLDepth {
		return append(open, openTag{kind: kind})
	}
	if !slices.Contains(formattingElements, kind) {
		return open
	}
	if kind == atom.A {
		open = open.end(kind)
	}
	source := token.String()
	alike := 0
	for _, tag := range open {
		if tag.source == source {
			alike++
		}
	}
	if alike >= maxAlike || len(open) >= 2*maxHTMLDepth {
		return open
	}
	return append(open, openTag{kind: kind, source: source, copies: 1 + len(token.Attr)})
}

// end closes the innermost element of a kind. The end of a table also closes what was left open in it.
func (open openTags) end(kind atom.Atom) openTags {
	for i, tag := range slices.Backward(open) {
		switch {
		case tag.kind == kind && kind == atom.Table:
			return open[:i]
		case tag.kind == kind:
			return slices.Delete(open, i, i+1)
		case slices.Contains(scopeElements, tag.kind) && kind != atom.Table:
			return open
		}
	}
	return open
}
