package std

import (
	"bytes"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// textWriter writes a tree as lines of text, with white space as a browser shows it. It holds back
// spaces, line breaks and opening marks until a word follows, so that an empty element leaves nothing.
// html_markdown.go adds the marks of Markdown.
type textWriter struct {
	*pageReader
	isMarkdown bool
	base       *url.URL
	out        []byte

	// These three are owed before the next word.
	lineBreaks int
	space      bool
	opening    string

	// indents has an entry for each list item and quote that is open.
	indents []indent
	// isOneLine turns line breaks into spaces, as in a heading, a link or a table's cell.
	isOneLine bool
}

// indent is what an open block puts before its first line, and before the others.
type indent struct {
	first, others string
	hasBegun      bool
}

// plainText returns the text in an element. That of a script, such as JSON, is kept as it is.
func (r *pageReader) plainText(node *html.Node) string {
	if node.DataAtom == atom.Script || node.DataAtom == atom.Style || node.DataAtom == atom.Pre {
		text := rawText(node)
		r.outputBytes += len(text)
		return text
	}
	w := textWriter{pageReader: r}
	w.children(node)
	return string(w.out)
}

// textOfHTML is plainText for HTML that has not been parsed.
func (r *pageReader) textOfHTML(text string) string {
	if text == "" || !r.mayGoOn() {
		return ""
	}
	document, err := r.parse(text)
	if err != nil {
		r.err = err
		return ""
	}
	return r.plainText(document)
}

func (w *textWriter) children(parent *html.Node) {
	for node := range parent.ChildNodes() {
		w.node(node)
	}
}

func (w *textWriter) node(node *html.Node) {
	if node.Type == html.TextNode {
		w.text(node.Data)
	}
	if node.Type != html.ElementNode || isInvisible(node) || !w.mayGoOn() {
		return
	}
	around := lineBreaksAround(node)
	w.breakLine(around)
	switch {
	case node.DataAtom == atom.Br:
		w.breakLine(min(w.lineBreaks+1, 2))
	case node.DataAtom == atom.Td || node.DataAtom == atom.Th:
		w.space = true
		w.children(node)
	case w.isMarkdown:
		w.markUp(node)
	default:
		w.children(node)
	}
	w.breakLine(around)
}

func (w *textWriter) breakLine(count int) {
	if w.isOneLine {
		w.space = w.space || count > 0
		return
	}
	w.lineBreaks = max(w.lineBreaks, count)
}

func (w *textWriter) text(text string) {
	for text != "" {
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		w.space = w.space || len(rest) < len(text)
		end := strings.IndexFunc(rest, unicode.IsSpace)
		if end < 0 {
			end = len(rest)
		}
		word := rest[:end]
		if w.isMarkdown {
			word = escapeMarkdown(word, w.isAtLineStart())
		}
		if word != "" {
			w.write(word)
		}
		text = rest[end:]
	}
}

func (w *textWriter) isAtLineStart() bool { return len(w.out) == 0 || w.lineBreaks > 0 }

// write adds what is owed, and then the text as it is.
func (w *textWriter) write(text string) {
	if w.outputBytes > maxPageOutputBytes {
		return
	}
	before := len(w.out)
	switch {
	case w.isAtLineStart():
		w.startLine()
	case w.space:
		w.out = append(w.out, ' ')
	case strings.HasPrefix(w.opening, "[") && bytes.HasSuffix(w.out, []byte("!")):
		w.out = append(w.out[:len(w.out)-1], `\!`...) // It would turn the link into an image.
	}
	w.out = append(w.out, w.opening...)
	w.out = append(w.out, text...)
	w.outputBytes += len(w.out) - before
	w.lineBreaks = 0
	w.space = false
	w.opening = ""
}

func (w *textWriter) startLine() {
	if len(w.out) > 0 {
		w.out = append(w.out, '\n')
	}
	if len(w.out) > 0 && w.lineBreaks > 1 {
		for _, level := range w.indents {
			if level.hasBegun {
				w.out = append(w.out, level.others...)
			}
		}
		w.out = append(bytes.TrimRight(w.out, " "), '\n')
	}
	for i, level := range w.indents {
		if level.hasBegun {
			w.out = append(w.out, level.others...)
		} else {
			w.out = append(w.out, level.first...)
		}
		w.indents[i].hasBegun = true
	}
}
