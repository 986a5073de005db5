package workflow

import (
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/value"
)

// Kind says what a step does. It is also the name of the key that gives a step that kind.
type Kind string

// Description is all that the document's side of wf knows about one kind of step.
// It is not modified after it has been registered.
type Description struct {
	Kind Kind

	// key is the key that gives a step this kind. Its name is filled in from Kind.
	key key
	// otherKeys may stand beside key, in addition to the keys that any step may have.
	otherKeys []key
	// objects lists the objects that the schemas of these keys refer to.
	objects []*objectType
	// read fills in the step from its keys, and reports what is wrong with them.
	// What has no field in Step goes into Step.Settings.
	read func(p *parser, o *object, s *Step)

	// Blocks says where the step holds lists of steps. Each is a path from the step,
	// in which "*" stands for every item or member, as in "switch/*/steps".
	Blocks []string
	// Branches says that the blocks have names, and run at the same time.
	Branches bool

	// successes returns the outcomes with which a step succeeds. The default is only "ok".
	successes func(s *Step) []string
	// Failures lists the outcomes, besides "error", with which a step can fail.
	Failures []string
	// AlwaysFails says that the step fails its block, so that no route leads on from it.
	AlwaysFails bool
	// AsksPerson says that the step ends with a person's answer.
	AsksPerson bool

	// Title is the kind's name in the editor's search.
	Title string
	// Starter is the JSON of a new step of this kind. It is empty for a call, which starts from its capability.
	Starter string

	Look Look
	docs kindDocs
}

// CanTimeOut reports whether a step of this kind has the outcome "timeout".
func (d *Description) CanTimeOut() bool { return slices.Contains(d.Failures, TimedOut) }

// takes reports whether a key of that name may stand beside the kind's own.
func (d *Description) takes(name string) bool { return findKey(d.otherKeys, name) != nil }

// DetailMark stands for a step's detail in the texts of a Look.
const DetailMark = "{detail}"

// Look says how a graph shows a kind of step.
type Look struct {
	// Detail returns what the step works on, such as its capability or its list. It may be nil.
	Detail func(s *Step) string
	// Summary is the console's short line under the step's name. It may contain DetailMark.
	Summary string
	// BareSummary, if it is set, replaces Summary for a step that has no detail.
	BareSummary string
	// Purpose is the console's sentence about a step that has no description.
	Purpose string
	// Icon is an SVG path in a box of 16 by 16. The default is a square.
	Icon string
	// Caption is Mermaid's line under the step's name. The default is the kind, then the detail.
	// A caption that contains DetailMark is left out for a step that has no detail.
	Caption string
	// Shape is the outline of the step in Mermaid.
	Shape Shape
}

// Shape is the outline of a node in a flowchart.
type Shape int

// The shapes. The default is Rectangle.
const (
	Rectangle Shape = iota
	Rounded
	Diamond
	Slanted
	Framed
)

// kindDocs is what the pages in docs/ say about a kind, in Markdown.
type kindDocs struct {
	// guide is the kind's item in guide.md. Every agent reads that page, so keep it short.
	guide string
	// takes and output are for the table in language.md: the value of the kind's key, and the step's output.
	takes, output string
	// successes names the outcomes of success in that table. The default is "ok".
	successes string
}

// TemplateText returns a template as one line for people to read. A template that is
// one expression loses its "${" and "}". For nil it returns "".
func TemplateText(t *expr.Template) string {
	if t == nil {
		return ""
	}
	written := value.Text(t.Source)
	if t.Whole() != nil {
		written = strings.TrimSuffix(strings.TrimPrefix(written, "${"), "}")
	}
	return strings.Join(strings.Fields(written), " ")
}

// templateDetail is the Look.Detail of the kinds that work on Step.Template.
func templateDetail(s *Step) string { return TemplateText(s.Template) }
