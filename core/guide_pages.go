package core

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// diagnosticsTopic gives the whole of diagnostics.md.
const diagnosticsTopic = "diagnostics"

// topicsByKey has the keys of the language that another section quotes more often than their own does.
var topicsByKey = map[string]string{"next": "routing", "switch": "routing", "fail": "errors"}

// guidePages is the part of the manual that the guide operation serves.
type guidePages struct {
	guide, diagnostics string
	// recipes are the pages of the folder recipes, and sections the parts of language.md.
	recipes, sections []guideSection
	// codes holds what diagnostics.md says of each code.
	codes map[string]string
}

// guideSection is the text of one topic, which is made from a recipe's file name or a section's heading.
type guideSection struct{ topic, text string }

func readGuidePages(manual fs.FS) (*guidePages, error) {
	recipeFiles, err := fs.Glob(manual, "recipes/*.md")
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, name := range append([]string{"guide.md", "language.md", "diagnostics.md"}, recipeFiles...) {
		data, err := fs.ReadFile(manual, name)
		if err != nil {
			return nil, err
		}
		texts[name] = strings.ReplaceAll(string(data), "\r\n", "\n") // A checkout on Windows has CRLF.
	}
	pages := &guidePages{
		guide:       texts["guide.md"],
		diagnostics: texts["diagnostics.md"],
		sections:    splitGuideSections(texts["language.md"]),
		codes:       explainCodes(texts["diagnostics.md"]),
	}
	for _, name := range recipeFiles {
		pages.addRecipe(name, texts[name])
	}
	return pages, nil
}

// addRecipe leaves out the page's closing links, which only a person can follow.
// A section with the recipe's name gives way, and becomes the topic <name>_reference.
func (p *guidePages) addRecipe(file, page string) {
	topic := guideTopicOf(strings.TrimSuffix(path.Base(file), ".md"))
	text, _, _ := strings.Cut(page, "\n## See also\n")
	p.recipes = append(p.recipes, guideSection{topic: topic, text: strings.TrimSpace(text)})
	for i, section := range p.sections {
		if section.topic == topic {
			p.sections[i].topic += "_reference"
		}
	}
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
	for _, section := range slices.Concat(p.recipes, p.sections) {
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
	topic = cmp.Or(topicsByKey[topic], topic)
	best := ""
	bestScore := 0
	// Of two that are as relevant, the first wins. So a key of the language leads to its reference.
	for _, section := range slices.Concat(p.sections, p.recipes) {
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

func (p *guidePages) describeUnknown(name string) string {
	return fmt.Sprintf("there is no topic %q%s", name, p.hint(guideTopicOf(name)))
}

// hint names the nearest topics or codes. If none is near it lists the topics, since the codes are too many.
func (p *guidePages) hint(topic string) string {
	known := slices.AppendSeq(p.topics(), maps.Keys(p.codes))
	if len(diag.Nearest(topic, known)) > 0 {
		return diag.Hint(topic, known)
	}
	return diag.Hint("", p.topics())
}
