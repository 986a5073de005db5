package workflow

import "github.com/wf/wf/core/internal/expr"

// The variables that the templates of Pages read: the last call's output, and its number from 0.
const (
	PageVariable      = "page"
	PageIndexVariable = "page_index"
)

// LinkField is the field of Pages.Next that sends an HTTP call to a whole address.
const LinkField = "url"

// ReplacedByLink lists the fields of an HTTP call's input that LinkField takes the place of.
var ReplacedByLink = []string{"path", "params", "query"}

// Pages says how a call is repeated to fetch a long list. A template is nil only in a document with errors.
type Pages struct {
	// Items gives a page's part of the list, and While says whether another page follows.
	Items *expr.Template
	While *expr.Template
	// Next gives the JSON Merge Patch that turns a page's input into that of the next.
	Next *expr.Template
	// Max is the number of pages beyond which the step fails.
	Max int
}

const defaultMaxPages = 1000

var pagesObject = newObjectType("pages", `"pages"`, []key{
	{
		name:     "items",
		doc:      `The list in "page", which is the last call's output. The step's output has those of all pages.`,
		schema:   `{"type": ["string", "array"]}`,
		form:     formField{control: expressionControl},
		required: true,
		aliases:  []string{"results", "data", "list", "collect", "output"},
	},
	{
		name:     "while",
		doc:      `A condition on "page": whether another page follows.`,
		schema:   conditionSchema,
		form:     formField{label: "Go on while"},
		required: true,
		aliases:  []string{"if", "when", "has_more", "more"},
	},
	{
		name:   "next",
		doc:    `What changes in the input for the next page, as a JSON Merge Patch. It reads "page" and "page_index".`,
		schema: `{"type": ["string", "object"]}`,
		form: formField{
			label:   "Input of the next page",
			hint:    "Only what changes. It can read page and page_index.",
			control: expressionControl,
		},
		required: true,
		aliases:  []string{"input", "next_input"},
	},
	{
		name:    "max",
		doc:     "The step fails if there are more pages than this. Default: 1000.",
		schema:  countSchema,
		aliases: []string{"max_pages", "limit"},
	},
})

// pagesExamples shows each required key in the message about its absence.
var pagesExamples = map[string]string{
	"items": `the list in a page, such as "${page.body.data}"`,
	"while": `which says whether another page follows, such as "${page.body.has_more}"`,
	"next":  `what changes in the input, such as {"query": {"page": "${page_index + 2}"}}`,
}

// readPages returns nil for a step that makes one call.
func readPages(p *parser, step *object) *Pages {
	if !step.has("pages") {
		return nil
	}
	o := step.child("pages", pagesObject)
	if o == nil {
		return &Pages{}
	}
	for _, k := range pagesObject.keys {
		if k.required && !o.has(k.name) && !o.hasUnknownKey {
			p.problem(o.path, `"pages" needs %q, %s`, k.name, pagesExamples[k.name])
		}
	}
	return &Pages{
		Items: o.template("items"),
		While: o.template("while"),
		Next:  o.template("next"),
		Max:   o.count("max", defaultMaxPages),
	}
}
