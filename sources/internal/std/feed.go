package std

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/wf/wf/internal/timetext"
	"github.com/wf/wf/sources/internal/builtin"
)

func parseFeed() builtin.Function {
	return builtin.Function{
		Name:        "parse_feed",
		Description: "Parse an RSS or Atom feed into its items, in the feed's order.",
		Input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":"string","description":"The feed's XML."},
			"base_url":{"type":"string","description":"The feed's address, which makes relative links whole."}}}`,
		Output: `{"type":"object","required":["title","items"],"properties":{
			"title":{"type":"string"},
			"items":{"type":"array","items":{"type":"object","required":["id","title","link","published","summary"],"properties":{
				"id":{"type":"string","description":"The item's id, else its link, else a hash of its text."},
				"title":{"type":"string"},
				"link":{"type":"string"},
				"published":{"type":["string","null"],"format":"date-time","description":"RFC 3339 in UTC. Null if the item has no date that can be read."},
				"summary":{"type":"string","description":"Its summary, else its content, as plain text."}}}}}}`,
		Run: builtin.Typed(readFeed),
	}
}

type feedInput struct {
	Text    string
	BaseURL string `json:"base_url"`
}

type feed struct {
	Title string     `json:"title"`
	Items []feedItem `json:"items"`
}

type feedItem struct {
	ID        string  `json:"id"`
	Title     string  `json:"title"`
	Link      string  `json:"link"`
	Published *string `json:"published"`
	Summary   string  `json:"summary"`
}

// feedReader reads one feed. Its items share the limits of one page.
type feedReader struct {
	*pageReader
	// atom is the prefix of Atom's elements with its colon, or "".
	atom string
}

func readFeed(in feedInput) (any, error) {
	base, err := parseBaseURL(in.BaseURL)
	if err != nil {
		return nil, err
	}
	root, err := readXML(in.Text, true)
	if err != nil {
		return nil, err
	}
	r := feedReader{pageReader: newPageReader()}
	var result feed
	switch root.name[strings.IndexByte(root.name, ':')+1:] {
	case "rss":
		result = r.readRSS(root.child("channel"), root.child("channel"), base)
	case "RDF": // RSS 1.0 has its items beside the channel.
		result = r.readRSS(root.child("channel"), root, base)
	case "feed":
		r.atom = strings.TrimSuffix(root.name, "feed")
		result = r.readAtom(root, base)
	default:
		return nil, fmt.Errorf("the text is not an RSS or Atom feed: its root element is <%.80s>", root.name)
	}
	if !r.mayGoOn() {
		return nil, r.err
	}
	return result, nil
}

func (r *feedReader) readRSS(channel, itemParent *xmlElement, base *url.URL) feed {
	result := feed{Title: rssTitle(channel), Items: []feedItem{}}
	for _, e := range itemParent.children {
		if e.name != "item" {
			continue
		}
		guid := e.child("guid")
		link := e.child("link").trimmedText()
		isPermalink := guid.attribute("isPermaLink") != "false" && strings.HasPrefix(guid.trimmedText(), "http")
		if link == "" && isPermalink {
			link = guid.trimmedText()
		}
		item := feedItem{
			ID:        cmp.Or(guid.trimmedText(), e.attribute("rdf:about")),
			Title:     rssTitle(e),
			Link:      r.resolve(base, cmp.Or(link, e.child("enclosure").attribute("url"))),
			Published: firstTime(e.child("pubDate"), e.child("dc:date")),
			Summary:   r.textOfHTML(cmp.Or(markupOf(e.child("description")), markupOf(e.child("content:encoded")))),
		}
		result.Items = append(result.Items, item.withID())
	}
	return result
}

// rssTitle keeps what looks like a tag, as in "Vec<T>", and reads entities that were escaped twice.
func rssTitle(parent *xmlElement) string {
	return oneLine(entityPattern().ReplaceAllStringFunc(parent.child("title").trimmedText(), html.UnescapeString))
}

// markupOf returns the HTML that an element holds, whether escaped or written as its children.
func markupOf(e *xmlElement) string {
	if len(e.children) > 0 {
		return e.inner
	}
	return e.trimmedText()
}

func (r *feedReader) readAtom(root *xmlElement, base *url.URL) feed {
	result := feed{Title: oneLine(r.atomText(root.child(r.atom + "title"))), Items: []feedItem{}}
	base = rebase(base, root.attribute("xml:base"))
	for _, e := range root.children {
		if e.name != r.atom+"entry" {
			continue
		}
		item := feedItem{
			ID:        e.child(r.atom + "id").trimmedText(),
			Title:     oneLine(r.atomText(e.child(r.atom + "title"))),
			Link:      r.resolve(rebase(base, e.attribute("xml:base")), r.atomLink(e)),
			Published: firstTime(e.child(r.atom+"published"), e.child(r.atom+"updated")),
			Summary:   r.atomText(e.child(r.atom + "summary")),
		}
		if item.Summary == "" {
			item.Summary = r.atomText(e.child(r.atom + "content"))
		}
		result.Items = append(result.Items, item.withID())
	}
	return result
}

// atomText returns an element's plain text. Its type says whether it holds HTML.
func (r *feedReader) atomText(e *xmlElement) string {
	if strings.Contains(e.attribute("type"), "html") {
		return r.textOfHTML(markupOf(e))
	}
	return e.trimmedText()
}

// atomLink returns the address of the entry's own page, among those of its comments, files and so on.
func (r *feedReader) atomLink(entry *xmlElement) string {
	for _, e := range entry.children {
		if e.name == r.atom+"link" && cmp.Or(e.attribute("rel"), "alternate") == "alternate" {
			return e.attribute("href")
		}
	}
	return ""
}

// firstTime returns the first time that can be read, or nil. One bad date must not lose the whole feed.
func firstTime(elements ...*xmlElement) *string {
	for _, e := range elements {
		if t, err := timetext.Parse(withEuropeanOffset(e.trimmedText()), time.UTC); err == nil {
			return new(t.UTC().Format(time.RFC3339))
		}
	}
	return nil
}

// europeanOffsets has the zones that feeds name although RFC 5322 lacks them.
var europeanOffsets = map[string]string{"CET": "+0100", "CEST": "+0200", "BST": "+0100"}

// withEuropeanOffset replaces such a name at the end of a time, unless an offset stands before it.
func withEuropeanOffset(text string) string {
	words := strings.Fields(text)
	last := len(words) - 1
	if last < 1 || europeanOffsets[words[last]] == "" {
		return text
	}
	if _, err := timetext.Parse(text, time.UTC); err == nil {
		return text
	}
	words[last] = europeanOffsets[words[last]]
	return strings.Join(words, " ")
}

// withID gives an item without an id one that stays the same, so that a workflow can remember what it has seen.
func (item feedItem) withID() feedItem {
	item.ID = cmp.Or(item.ID, item.Link)
	if item.ID == "" {
		item.ID = fmt.Sprintf("%x", sha256.Sum256([]byte(item.Title+"\n"+item.Summary)))
	}
	return item
}
