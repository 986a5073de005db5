package std

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/builtin"
)

// Nested elements repeat their text, and a selector may look at the whole page for each element.
const (
	maxPageOutputBytes = 32 << 20
	maxPageTime        = 10 * time.Second
)

func parseHTML() builtin.Function {
	return builtin.Function{
		Name:        "parse_html",
		Description: "Read a web page: its title, its text as Markdown, its links, and the elements that CSS selectors pick. Scripts are not run.",
		Input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"A page, or a part of one."},
			"select":{"type":"object","additionalProperties":{"type":"string"},"description":"A CSS selector for each name, such as {\"prices\": \"td.price\"}."},
			"base_url":{"type":"string","description":"The page's address, which makes relative links whole."}}}`,
		Output: `{"type":"object","required":["title","markdown","links","selected"],"properties":{
			"title":{"type":"string"},
			"markdown":{"type":"string"},
			"links":{"type":"array","items":{"type":"object","required":["text","url"],"properties":{
				"text":{"type":"string"},"url":{"type":"string"}}}},
			"selected":{"type":"object","x-wf-keys-of":"select","description":"For each name in select, the elements that match, in the page's order.",
				"additionalProperties":{"type":"array","items":{"type":"object","required":["text","attributes"],"properties":{
					"text":{"type":"string"},"attributes":{"type":"object","additionalProperties":{"type":"string"}}}}}}}}`,
		Run: builtin.Typed(readPage),
	}
}

type pageInput struct {
	Text    string
	Select  map[string]string
	BaseURL string `json:"base_url"`
}

type page struct {
	Title    string                 `json:"title"`
	Markdown string                 `json:"markdown"`
	Links    []link                 `json:"links"`
	Selected map[string][]selection `json:"selected"`
}

type link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

type selection struct {
	Text       string            `json:"text"`
	Attributes map[string]string `json:"attributes"`
}

// pageReader keeps one call within its limits. Once err is set, its methods return early with partial results.
type pageReader struct {
	deadline    time.Time
	outputBytes int
	nodes       int
	err         error
}

func newPageReader() *pageReader { return &pageReader{deadline: time.Now().Add(maxPageTime)} }

// mayGoOn reports whether the call is within its limits.
func (r *pageReader) mayGoOn() bool {
	switch {
	case r.err != nil:
	case r.outputBytes > maxPageOutputBytes:
		r.err = diag.Errorf(diag.TooLarge, "the output would be larger than %d MiB", maxPageOutputBytes>>20)
	case time.Now().After(r.deadline):
		r.err = diag.Errorf(diag.TooLarge, "the HTML takes more than %v to parse and search", maxPageTime)
	}
	return r.err == nil
}

func readPage(in pageInput) (any, error) {
	base, err := parseBaseURL(in.BaseURL)
	if err != nil {
		return nil, err
	}
	text, err := checkMarkup(in.Text)
	if err != nil {
		return nil, err
	}
	r := newPageReader()
	document, err := r.parse(text)
	if err != nil {
		return nil, err
	}
	base = rebase(base, attribute(firstElement(document, atom.Base), "href"))
	result := page{Selected: map[string][]selection{}}
	for _, name := range slices.Sorted(maps.Keys(in.Select)) {
		selector, err := cascadia.ParseGroup(in.Select[name])
		if err != nil {
			return nil, fmt.Errorf("select.%.80s: %.200q is not a CSS selector: %.200s", name, in.Select[name], err.Error())
		}
		result.Selected[name] = r.selectAll(document, selector, base)
	}
	result.Title = oneLine(rawText(firstElement(document, atom.Title)))
	result.Markdown = r.markdown(document, base)
	result.Links = r.links(document, base)
	if !r.mayGoOn() {
		return nil, r.err
	}
	return result, nil
}

func (r *pageReader) selectAll(document *html.Node, selector cascadia.Matcher, base *url.URL) []selection {
	selections := []selection{}
	for node := range document.Descendants() {
		if !r.mayGoOn() {
			break
		}
		if node.Type != html.ElementNode || !selector.Match(node) {
			continue
		}
		attributes := map[string]string{}
		for _, a := range node.Attr {
			attributes[a.Key] = a.Val
			if a.Key == "href" || a.Key == "src" {
				attributes[a.Key] = r.resolve(base, a.Val)
			}
			r.outputBytes += len(a.Key) + len(a.Val)
		}
		r.outputBytes += len(`{"text":"","attributes":{}},`)
		selections = append(selections, selection{Text: r.plainText(node), Attributes: attributes})
	}
	return selections
}

func (r *pageReader) links(document *html.Node, base *url.URL) []link {
	links := []link{}
	for node := range document.Descendants() {
		if node.DataAtom != atom.A || !r.mayGoOn() {
			continue
		}
		if address := r.resolve(base, attribute(node, "href")); leadsSomewhere(address) {
			links = append(links, link{Text: oneLine(r.plainText(node)), URL: address})
		}
	}
	return links
}

// leadsSomewhere is false for an address that is empty, a script, or the content itself.
func leadsSomewhere(address string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(address), ":")
	return address != "" && scheme != "javascript" && scheme != "vbscript" && scheme != "data"
}

// parseBaseURL returns nil for "".
func parseBaseURL(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	base, err := url.Parse(strings.TrimSpace(text))
	if err != nil || base.Host == "" || base.Scheme == "" {
		return nil, errors.New("base_url must be a whole address, such as https://example.com/news/")
	}
	return base, nil
}

// rebase returns the base that a document names for itself, else the given one. Either may be nil.
func rebase(base *url.URL, own string) *url.URL {
	named, err := url.Parse(strings.TrimSpace(own))
	switch {
	case err != nil || own == "":
		return base
	case base != nil:
		return base.ResolveReference(named)
	case named.IsAbs():
		return named
	}
	return nil
}

// resolve makes a relative address whole. Without a base, or if it is malformed, it stays as it is.
func (r *pageReader) resolve(base *url.URL, address string) string {
	// Browsers drop tabs and line breaks anywhere in an address.
	address = strings.Join(strings.FieldsFunc(address, func(c rune) bool { return c < ' ' }), "")
	address = strings.TrimSpace(address)
	if base == nil || address == "" || !r.mayGoOn() {
		return address
	}
	relative, err := url.Parse(address)
	if err != nil || relative.IsAbs() {
		return address
	}
	whole := base.ResolveReference(relative).String()
	r.outputBytes += len(whole)
	return whole
}
