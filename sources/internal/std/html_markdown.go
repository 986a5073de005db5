package std

import (
	"net/url"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/wf/wf/internal/lazy"
)

const (
	// maxEmphasisNodes is how far into a bold or italic element wf looks for a block. A longer one gets no marks.
	maxEmphasisNodes = 20
	// maxColumnSpan bounds the empty cells that stand for one wide cell.
	maxColumnSpan = 100
)

// markdown returns a page's text as Markdown, with GitHub's tables.
func (r *pageReader) markdown(document *html.Node, base *url.URL) string {
	w := textWriter{pageReader: r, isMarkdown: true, base: base}
	w.children(document)
	return string(w.out)
}

// markUp writes an element's content with its marks.
func (w *textWriter) markUp(node *html.Node) {
	switch node.DataAtom {
	case atom.A:
		w.link(node)
	case atom.Img:
		w.image(node)
	case atom.B, atom.Strong:
		w.emphasize(node, "**")
	case atom.I, atom.Em:
		w.emphasize(node, "*")
	case atom.S, atom.Del, atom.Strike:
		w.emphasize(node, "~~")
	case atom.Sup, atom.Sub: // Without its tags, 2<sup>7</sup> would read as 27.
		w.enclose(node, "<"+node.Data+">", "</"+node.Data+">")
	case atom.Code:
		w.code(node)
	default:
		w.markUpBlock(node)
	}
}

func (w *textWriter) markUpBlock(node *html.Node) {
	if w.isOneLine {
		w.children(node)
		return
	}
	switch node.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		level := int(node.Data[1] - '0')
		w.enclose(node, strings.Repeat("#", level)+" ", "")
	case atom.Ul, atom.Ol:
		w.list(node)
	case atom.Blockquote:
		w.indented(node, indent{first: "> ", others: "> "})
	case atom.Pre:
		w.codeBlock(node)
	case atom.Hr:
		w.write("---")
	case atom.Table:
		w.table(node)
	default:
		w.children(node)
	}
}

// enclose writes an element's content on one line between two marks, or nothing if it has no content.
func (w *textWriter) enclose(node *html.Node, opening, closing string) {
	wasOneLine := w.isOneLine
	owed := w.opening
	before := len(w.out)
	w.isOneLine = true
	w.opening += opening
	w.children(node)
	w.isOneLine = wasOneLine
	if len(w.out) == before {
		w.opening = owed
		return
	}
	w.out = append(w.out, closing...)
	w.outputBytes += len(closing)
}

// emphasize leaves out the marks around blocks and line breaks, which Markdown's can't span.
func (w *textWriter) emphasize(node *html.Node, mark string) {
	seen := 0
	for below := range node.Descendants() {
		seen++
		if seen > maxEmphasisNodes || lineBreaksAround(below) > 0 || below.DataAtom == atom.Br {
			w.children(node)
			return
		}
	}
	w.enclose(node, mark, mark)
}

func (w *textWriter) link(node *html.Node) {
	address := w.resolve(w.base, attribute(node, "href"))
	if !leadsSomewhere(address) {
		w.children(node)
		return
	}
	w.enclose(node, "[", "]("+addressEscaper().Replace(address)+")")
}

func (w *textWriter) image(node *html.Node) {
	description := attribute(node, "alt")
	address := w.resolve(w.base, attribute(node, "src"))
	if !leadsSomewhere(address) {
		w.text(description)
		return
	}
	w.write("![" + escapeMarkdown(oneLine(description), false) + "](" + addressEscaper().Replace(address) + ")")
}

func (w *textWriter) code(node *html.Node) {
	text := oneLine(rawText(node))
	if text == "" {
		return
	}
	// A table's cell ends at a bar even in code.
	if w.isOneLine && strings.Contains(text, "|") {
		w.text(text)
		return
	}
	fence := fenceFor(text, 1)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	w.write(fence + text + fence)
}

func (w *textWriter) codeBlock(node *html.Node) {
	text := strings.TrimRight(rawText(node), "\n")
	fence := fenceFor(text, 3)
	w.write(fence)
	for line := range strings.SplitSeq(text+"\n"+fence, "\n") {
		w.breakLine(1)
		w.write(line)
	}
}

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, atLeast int) string {
	length := atLeast
	for run := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '`' }) {
		length = max(length, len(run)+1)
	}
	return strings.Repeat("`", length)
}

func (w *textWriter) list(list *html.Node) {
	number, _ := strconv.Atoi(attribute(list, "start"))
	number = max(number, 1)
	for item := range list.ChildNodes() {
		if item.DataAtom != atom.Li || isInvisible(item) {
			w.node(item)
			continue
		}
		marker := "- "
		if list.DataAtom == atom.Ol {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		w.breakLine(1)
		w.indented(item, indent{first: marker, others: strings.Repeat(" ", len(marker))})
	}
}

func (w *textWriter) indented(node *html.Node, level indent) {
	w.indents = append(w.indents, level)
	w.children(node)
	w.indents = w.indents[:len(w.indents)-1]
}

// table writes the first row as the header. A table with one column, or with another in it, only lays the page out.
func (w *textWriter) table(table *html.Node) {
	if firstElement(table, atom.Table).Type == html.ElementNode {
		w.children(table)
		return
	}
	var rows [][]string
	width := 0
	for node := range table.Descendants() {
		if node.DataAtom == atom.Tr && !isInvisible(node) {
			cells := w.cells(node)
			rows = append(rows, cells)
			width = max(width, len(cells))
		}
	}
	if width < 2 {
		w.children(table)
		return
	}
	w.node(firstElement(table, atom.Caption))
	for i, cells := range rows {
		w.breakLine(1)
		w.write("| " + strings.Join(cells, " | ") + " |")
		if i == 0 {
			// Cells beyond the header's would be dropped.
			w.write(strings.Repeat(" |", width-max(len(cells), 1)))
			w.breakLine(1)
			w.write("|" + strings.Repeat(" --- |", width))
		}
	}
}

func (w *textWriter) cells(row *html.Node) []string {
	var cells []string
	for node := range row.ChildNodes() {
		if node.Type != html.ElementNode || isInvisible(node) || !w.mayGoOn() {
			continue
		}
		cell := textWriter{pageReader: w.pageReader, isMarkdown: true, base: w.base, isOneLine: true}
		cell.children(node)
		span, _ := strconv.Atoi(attribute(node, "colspan"))
		padding := min(max(span, 1), maxColumnSpan) - 1
		cells = append(cells, string(cell.out))
		cells = append(cells, make([]string, padding)...)
		w.outputBytes += padding * len(" | ")
	}
	return cells
}

var (
	markEscaper = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "`", "\\`", "[", `\[`, "]", `\]`, "<", `\<`, "|", `\|`, "~", `\~`)
	})
	addressEscaper = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(" ", "%20", "(", "%28", ")", "%29", "<", "%3C", ">", "%3E", "|", "%7C", `\`, "%5C")
	})
	// blockMark matches a word that would start a block. It ends with the character to escape.
	blockMark = lazy.Regexp(`^(>|(#+|-+|=+|\+|\d+[.)])$)`)
)

// escapeMarkdown makes a page's own text stay text.
func escapeMarkdown(word string, startsLine bool) string {
	word = markEscaper().Replace(word)
	if strings.Contains(word, "&") {
		word = entityPattern().ReplaceAllString(word, `\$0`)
	}
	if !startsLine {
		return word
	}
	mark := blockMark().FindString(word)
	if mark == "" {
		return word
	}
	return word[:len(mark)-1] + `\` + word[len(mark)-1:]
}
