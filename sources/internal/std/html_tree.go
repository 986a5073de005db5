package std

import (
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/wf/wf/core/diag"
)

// parse builds the tree as a browser does, so no HTML is malformed. It fails only at a limit.
func (r *pageReader) parse(text string) (*html.Node, error) {
	r.nodes += countNodes(text)
	if r.nodes > maxMarkupNodes {
		return nil, tooManyNodes()
	}
	source := &timedReader{text: strings.NewReader(text), limits: r}
	// wf runs no scripts, so a noscript element holds markup.
	document, err := html.ParseWithOptions(source, html.ParseOptionEnableScripting(false))
	if r.err != nil {
		return nil, r.err
	}
	if err != nil {
		return nil, diag.Errorf(diag.TooLarge, "the HTML is nested too deeply (%v)", err)
	}
	return document, nil
}

// timedReader stops the parser at the call's deadline. The parser takes quadratic time for some text.
type timedReader struct {
	text   io.Reader
	limits *pageReader
}

func (t *timedReader) Read(buffer []byte) (int, error) {
	const bytesBetweenChecks = 1024
	if !t.limits.mayGoOn() {
		return 0, t.limits.err
	}
	return t.text.Read(buffer[:min(len(buffer), bytesBetweenChecks)])
}

// firstElement returns the first HTML element of a kind below a node, or an empty node.
func firstElement(node *html.Node, kind atom.Atom) *html.Node {
	for below := range node.Descendants() {
		if below.DataAtom == kind && below.Namespace == "" {
			return below
		}
	}
	return &html.Node{}
}

// attribute returns "" for one that is absent.
func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// rawText returns the text below a node with its white space.
func rawText(node *html.Node) string {
	var text strings.Builder
	for below := range node.Descendants() {
		if below.Type == html.TextNode {
			text.WriteString(below.Data)
		}
		if below.DataAtom == atom.Br {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// isInvisible reports whether a browser shows nothing of an element as text.
func isInvisible(node *html.Node) bool {
	switch node.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Template, atom.Svg, atom.Iframe, atom.Noframes, atom.Noembed:
		return true
	}
	return slices.ContainsFunc(node.Attr, func(a html.Attribute) bool { return a.Key == "hidden" })
}

// lineBreaksAround returns 2 for an element that is a paragraph of its own, 1 for a line, and 0 for one within a line.
func lineBreaksAround(node *html.Node) int {
	switch node.DataAtom {
	case atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Option:
		return 1
	case atom.Ul, atom.Ol:
		if node.Parent.DataAtom == atom.Li {
			return 1
		}
		return 2
	case atom.P, atom.Div, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Pre, atom.Blockquote, atom.Hr,
		atom.Table, atom.Caption, atom.Dl, atom.Section, atom.Article, atom.Aside, atom.Nav, atom.Header, atom.Footer,
		atom.Main, atom.Form, atom.Fieldset, atom.Figure, atom.Figcaption, atom.Address, atom.Details, atom.Summary, atom.Center:
		return 2
	}
	return 0
}
