package graph

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/wf/wf/core/internal/workflow"
)

const maxLabelRunes = 60

// shapeFormats gives Mermaid's syntax for each shape, around the label.
var shapeFormats = map[workflow.Shape]string{
	workflow.Rectangle: `["%s"]`,
	workflow.Rounded:   `(["%s"])`,
	workflow.Diamond:   `{"%s"}`,
	workflow.Slanted:   `[/"%s"/]`,
	workflow.Framed:    `[["%s"]]`,
}

type mermaidWriter struct {
	out strings.Builder
	// names gives each node's name in the flowchart, and children the nodes inside it, by id.
	names    map[string]string
	children map[string][]Node
}

// Mermaid writes the graph as a flowchart. Nodes are numbered, so the workflow's own text stands only in labels.
func (g Graph) Mermaid() string {
	w := mermaidWriter{names: map[string]string{}, children: map[string][]Node{}}
	for i, n := range g.Nodes {
		w.names[n.ID] = "n" + strconv.Itoa(i)
		w.children[n.Parent] = append(w.children[n.Parent], n)
	}
	w.out.WriteString("flowchart TD\n")
	w.writeChildren("", "  ")
	for _, e := range g.Edges {
		fmt.Fprintf(&w.out, "  %s %s %s\n", w.names[e.From], e.mermaidArrow(), w.names[e.To])
	}
	return w.out.String()
}

func (w *mermaidWriter) writeChildren(parent, indent string) {
	for _, n := range w.children[parent] {
		name := w.names[n.ID]
		if len(w.children[n.ID]) == 0 {
			shape := fmt.Sprintf(shapeFormats[n.look.Shape], strings.Join(n.mermaidLines(), "<br>"))
			fmt.Fprintf(&w.out, "%s%s%s\n", indent, name, shape)
			continue
		}
		fmt.Fprintf(&w.out, "%ssubgraph %s[\"%s\"]\n", indent, name, strings.Join(n.mermaidLines(), ", "))
		w.writeChildren(n.ID, indent+"  ")
		fmt.Fprintf(&w.out, "%send\n", indent)
	}
}

// mermaidLines returns the escaped lines of a node's label.
func (n Node) mermaidLines() []string {
	lines := []string{escape(n.Label)}
	caption := cmp.Or(n.look.Caption, n.Kind+" "+workflow.DetailMark)
	lacksDetail := n.Detail == "" && strings.Contains(caption, workflow.DetailMark)
	if !lacksDetail {
		lines = append(lines, strings.ReplaceAll(caption, workflow.DetailMark, escape(n.Detail)))
	}
	if n.If != "" {
		lines = append(lines, "if "+escape(n.If))
	}
	return lines
}

func (e Edge) mermaidArrow() string {
	arrow := "-->"
	if e.Skip || workflow.IsFailure(e.Outcome) {
		arrow = "-.->"
	}
	if e.Label != "" {
		arrow += `|"` + escape(e.Label) + `"|`
	}
	return arrow
}

// escape shortens a label, and writes as an entity whatever Mermaid, Markdown or HTML could
// take for its own. A character that doesn't print is spelt as in a Go string.
func escape(label string) string {
	if label == "" {
		return " " // Mermaid refuses an empty label.
	}
	runes := []rune(label)
	if len(runes) > maxLabelRunes {
		runes = append(runes[:maxLabelRunes-1], '…')
	}
	var out strings.Builder
	for i, r := range runes {
		switch {
		case !unicode.IsPrint(r):
			out.WriteString("#92;" + strings.Trim(strconv.QuoteRune(r), `'\`))
		case isHarmless(runes, i):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	// Mermaid looks for this statement anywhere in a line, inside quotes too.
	return strings.ReplaceAll(out.String(), "direction ", "direction#32;")
}

// isHarmless reports whether the character at i needs no escape. Some are harmless only inside a word.
func isHarmless(runes []rune, i int) bool {
	isWordAt := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.Letter, unicode.Number, unicode.Mark)
	}
	if strings.ContainsRune("_-.", runes[i]) {
		return isWordAt(i-1) && isWordAt(i+1)
	}
	return isWordAt(i) || strings.ContainsRune(" ,?'/…", runes[i])
}
