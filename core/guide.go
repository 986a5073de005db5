package core

import (
	"context"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

func guideOperations() []Operation {
	// The description names the recipes, so that an agent's first call can ask for them.
	const description = "Read this first: the workflow language on one page. In the same call, get the recipes that your job needs: " +
		"paging, polling, errors, undo, dates_and_money, approval, files, memory, webhook, model, agents, repair."
	return []Operation{operation("guide", Viewer, reads, description, (*WorkflowApi).guide)}
}

type guideRequest struct {
	Topics []string `json:"topics,omitzero" jsonschema:"To add to the page"`
	Topic  string   `json:"topic,omitzero" wf:"positional" jsonschema:"Without the page: topics or diagnostic codes, with commas"`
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
	var out guideReply
	var texts, unknown []string
	if r.Topic == "" {
		texts = append(texts, pages.guide)
	}
	if len(r.names()) == 0 {
		out.Topics = pages.topics()
	}
	for _, name := range r.names() {
		text := pages.find(guideTopicOf(name))
		if text == "" {
			unknown = append(unknown, pages.describeUnknown(name))
		} else if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) == 0 {
		return guideReply{}, diag.Errorf(diag.NotFound, "%s", strings.Join(unknown, "\n"))
	}
	// One wrong name doesn't cost the caller the rest.
	out.Text = strings.Join(slices.Concat(texts, unknown), "\n\n")
	return out, nil
}

// names returns the topics that are asked for, as the caller has typed them.
func (r guideRequest) names() []string {
	if r.Topic == "" {
		return r.Topics
	}
	return slices.Concat(strings.Split(r.Topic, ","), r.Topics)
}
