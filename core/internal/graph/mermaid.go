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

var shapes = map[string]string{
	start: `(["%s"])`, end: `(["%s"])`, string(workflow.Switch): `{"%s"}`,
	string(workflow.Interrupt): `[/"%s"/]`, string(workflow.Subworkflow): `[["%s"]]`,
}

// Mermaid writes the graph as a flowchart. Nodes are numbered, so the workflow's own text stands only in labels.
func (g Graph) Mermaid() string {
	names, children := map[string]string{}, map[string][]Node{}
	for i, n := range g.Nodes {
		names[n.ID], children[n.Parent] = "n"+strconv.Itoa(i), append(children[n.Parent], n)
	}
	var out strings.Builder
	var write func(parent, indent string)
	write = func(parent, indent string) {
		for _, n := range children[parent] {
			if len(children[n.ID]) == 0 {
				fmt.Fprintf(&out, "%s%s%s\n", indent, names[n.ID], n.mermaidShape())
				continue
			}
			fmt.Fprintf(&out, "%ssubgraph %s[\"%s\"]\n", indent, names[n.ID], strings.Join(n.lines(), ", "))
			write(n.ID, indent+"  ")
			fmt.Fprintf(&out, "%send\n", indent)
		}
	}
	out.WriteString("flowchart TD\n")
	write("", "  ")
	for _, e := range g.Edges {
		fmt.Fprintf(&out, "  %s %s %s\n", names[e.From], e.mermaidArrow(), names[e.To])
	}
	return out.String()
}

func (n Node) mermaidShape() string {
	shape, special := shapes[n.Kind]
	if !special {
		shape = `["%s"]`
	}
	return fmt.Sprintf(shape, strings.Join(n.lines(), "<br>"))
}

func (n Node) lines() []string {
	lines := []string{escape(n.Label)}
	switch kind := workflow.Kind(n.Kind); {
	case kind == workflow.Foreach:
		lines = append(lines, "for each of "+escape(n.Detail))
	case kind == workflow.Parallel:
		lines = append(lines, "in parallel")
	case n.Detail == "":
	case kind == workflow.Use || kind == workflow.Interrupt:
		lines = append(lines, escape(n.Detail))
	default:
		lines = append(lines, n.Kind+" "+escape(n.Detail))
	}
	if n.If != "" {
		lines = append(lines, "if "+escape(n.If))
	}
	return lines
}

func (e Edge) mermaidArrow() string {
	arrow := "-->"
	if e.Skip || e.Outcome == workflow.Error || e.Outcome == workflow.TimedOut || e.Outcome == workflow.InDoubt {
		arrow = "-.->"
	}
	if e.Label != "" {
		arrow += `|"` + escape(e.Label) + `"|`
	}
	return arrow
}

// escape writes as an entity whatever Mermaid, Markdown or HTML could take for its
// own. A character that doesn't print is spelt as in a Go string.
func escape(label string) string {
	runes := []rune(label)
	if len(runes) > maxLabelRunes {
		runes = append(runes[:maxLabelRunes-1], '…')
	}
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && unicode.In(runes[i], unicode.Letter, unicode.Number, unicode.Mark)
	}
	var out strings.Builder
	for i, r := range runes {
		switch {
		case !unicode.IsPrint(r):
			out.WriteString("#92;" + strings.Trim(strconv.QuoteRune(r), `'\`))
		case isWord(i), strings.ContainsRune(" ,?'/…", r), strings.ContainsRune("_-.", r) && isWord(i-1) && isWord(i+1):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	// Mermaid looks for this statement anywhere in a line, inside quotes too.
	return cmp.Or(strings.ReplaceAll(out.String(), "direction ", "direction#32;"), " ")
}
