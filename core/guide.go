package core

import (
	"context"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

func guideOperations() []Operation {
	return []Operation{
		operation("guide", Viewer, reads, "Read this first: the workflow language on one page.", (*WorkflowApi).guide),
	}
}

type guideRequest struct {
	Topic string `json:"topic,omitzero" wf:"positional" jsonschema:"One that the page lists, or a diagnostic's code"`
}

type guideReply struct {
	Text   string   `json:"text"`
	Topics []string `json:"topics,omitzero"`
}

func (a *WorkflowApi) guide(_ context.Context, r guideRequest) (guideReply, error) {
	if a.manual == nil {
		return guideReply{}, diag.Errorf(diag.Unavailable, "this server was built without its manual")
	}
	pages, err := readGuidePages(a.manual)
	if err != nil {
		return guideReply{}, err
	}
	if r.Topic == "" {
		return guideReply{Text: pages.guide, Topics: pages.topics()}, nil
	}
	topic := guideTopicOf(r.Topic)
	if text := pages.find(topic); text != "" {
		return guideReply{Text: text}, nil
	}
	return guideReply{}, diag.Errorf(diag.NotFound, "there is no topic %q%s", r.Topic, pages.hint(topic))
}

// diagnosticsTopic gives the whole of diagnostics.md.
const diagnosticsTopic = "diagnostics"

// guidePages is the part of the manual that the guide operation serves.
type guidePages struct {
	guide, diagnostics string
	sections           []guideSection
	// codes holds what diagnostics.md says of each code.
	codes map[string]string
}

// guideSection is a part of language.md. Its topic is made from its heading.
type guideSection struct{ topic, text string }

func readGuidePages(manual fs.FS) (*guidePages, error) {
	texts := map[string]string{}
	for _, name := range []string{"guide.md", "language.md", "diagnostics.md"} {
		data, err := fs.ReadFile(manual, name)
		if err != nil {
			return nil, err
		}
		texts[name] = strings.ReplaceAll(string(data), "\r\n", "\n") // A checkout on Windows has CRLF.
	}
	return &guidePages{
		guide:       texts["guide.md"],
		diagnostics: texts["diagnostics.md"],
		sections:    splitGuideSections(texts["language.md"]),
		codes:       explainCodes(texts["diagnostics.md"]),
	}, nil
}

var notInTopic = regexp.MustCompile(`[^a-z0-9]+`)

// guideTopicOf turns a heading, or what a caller has typed, into lower-case words joined by "_".
func guideTopicOf(text string) string {
	return strings.Trim(notInTopic.ReplaceAllString(strings.ToLower(text), "_"), "_")
}

func splitGuideSections(page string) []guideSection {
	var sections []guideSection
	for _, text := range strings.Split(page, "\n## ")[1:] {
		heading, _, _ := strings.Cut(text, "\n")
		sections = append(sections, guideSection{topic: guideTopicOf(heading), text: "## " + strings.TrimSpace(text)})
	}
	return sections
}

// explainCodes reads the table rows "| `code` | where | meaning |". A code that has several rows gets a line for each.
func explainCodes(page string) map[string]string {
	texts := map[string]string{}
	for line := range strings.Lines(page) {
		row, isRow := strings.CutPrefix(line, "| `")
		if !isRow {
			continue
		}
		code, cells, _ := strings.Cut(row, "` | ")
		cells = strings.TrimSuffix(strings.TrimSpace(cells), " |")
		where, meaning, _ := strings.Cut(cells, " | ")
		texts[code] += code + " (" + where + "): " + meaning + "\n"
	}
	return texts
}

func (p *guidePages) topics() []string {
	var topics []string
	for _, section := range p.sections {
		topics = append(topics, section.topic)
	}
	return append(topics, diagnosticsTopic)
}

// find returns the text for a code or a topic, else the section that is most about the word, else "".
func (p *guidePages) find(topic string) string {
	if text, isCode := p.codes[topic]; isCode {
		return text
	}
	if topic == diagnosticsTopic {
		return p.diagnostics
	}
	best := ""
	bestScore := 0
	for _, section := range p.sections {
		if section.topic == topic {
			return section.text
		}
		if score := section.relevance(topic); score > bestScore {
			best = section.text
			bestScore = score
		}
	}
	return best
}

// relevance counts how often the section quotes a word. The word in its heading outweighs any count.
func (s guideSection) relevance(word string) int {
	const inHeading = 1000
	score := strings.Count(s.text, "`"+word+"`")
	if word != "" && strings.Contains(s.topic, word) {
		score += inHeading
	}
	return score
}

// hint names the nearest topics or codes. If none is near it lists the topics, since the codes are too many.
func (p *guidePages) hint(topic string) string {
	known := slices.AppendSeq(p.topics(), maps.Keys(p.codes))
	if len(diag.Nearest(topic, known)) > 0 {
		return diag.Hint(topic, known)
	}
	return diag.Hint("", p.topics())
}
