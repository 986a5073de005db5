package core

import (
	"context"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

func guideOperations() []Operation {
	return []Operation{operation("guide", Viewer, reads, "Read this first: the workflow language on one page.", (*WorkflowApi).guide)}
}

type guideRequest struct {
	Topic string `json:"topic,omitzero" wf:"positional" jsonschema:"One that the page lists, or a diagnostic's code"`
}

type guideReply struct {
	Text   string   `json:"text"`
	Topics []string `json:"topics,omitzero"`
}

// section is a topic: a part of language.md, named after its heading.
type section struct{ name, text string }

var notInTopic = regexp.MustCompile(`[^a-z0-9]+`)

func sections(page string) []section {
	var found []section
	for _, text := range strings.Split(page, "\n## ")[1:] {
		heading, _, _ := strings.Cut(text, "\n")
		found = append(found, section{strings.Trim(notInTopic.ReplaceAllString(strings.ToLower(heading), "_"), "_"), "## " + strings.TrimSpace(text)})
	}
	return found
}

// codeRows returns what each row of diagnostics.md says, by its code.
func codeRows(page string) (codes []string, texts map[string]string) {
	texts = map[string]string{}
	for line := range strings.Lines(page) {
		if row, isRow := strings.CutPrefix(line, "| `"); isRow {
			code, rest, _ := strings.Cut(row, "` | ")
			where, meaning, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(rest), " |"), " | ")
			codes, texts[code] = append(codes, code), texts[code]+code+" ("+where+"): "+meaning+"\n"
		}
	}
	return codes, texts
}

func (a *WorkflowApi) guide(_ context.Context, r guideRequest) (guideReply, error) {
	if a.manual == nil {
		return guideReply{}, diag.Errorf(diag.Unavailable, "this server was built without its manual")
	}
	pages := map[string]string{}
	for _, name := range []string{"guide", "language", "diagnostics"} {
		data, err := fs.ReadFile(a.manual, name+".md")
		if err != nil {
			return guideReply{}, err
		}
		pages[name] = strings.ReplaceAll(string(data), "\r\n", "\n") // A checkout on Windows has CRLF.
	}
	parts := append(sections(pages["language"]), section{"diagnostics", pages["diagnostics"]})
	var topics []string
	for _, part := range parts {
		topics = append(topics, part.name)
	}
	if r.Topic == "" {
		return guideReply{pages["guide"], topics}, nil
	}
	topic := strings.Trim(notInTopic.ReplaceAllString(strings.ToLower(r.Topic), "_"), "_")
	codes, texts := codeRows(pages["diagnostics"])
	if texts[topic] != "" {
		return guideReply{Text: texts[topic]}, nil
	}
	if part, ok := bestSection(parts, topic); ok {
		return guideReply{Text: part.text}, nil
	}
	hint := diag.Hint("", topics)
	if near := slices.Concat(topics, codes); len(diag.Nearest(topic, near)) > 0 {
		hint = diag.Hint(topic, near)
	}
	return guideReply{}, diag.Errorf(diag.NotFound, "there is no topic %q%s", r.Topic, hint)
}

// bestSection takes the topic's own section, else one with the word in its name, else the one that quotes it most.
func bestSection(parts []section, topic string) (best section, found bool) {
	most := 0
	for _, part := range parts[:len(parts)-1] {
		score := strings.Count(part.text, "`"+topic+"`")
		if topic != "" && strings.Contains(part.name, topic) {
			score += 1000
		}
		if score > most {
			best, most = part, score
		}
	}
	if i := slices.IndexFunc(parts, func(s section) bool { return s.name == topic }); i >= 0 {
		return parts[i], true
	}
	return best, most > 0
}
