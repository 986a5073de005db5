package search

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/words"
)

// Filter selects runs. An empty field matches all.
type Filter struct {
	record.RunFilter
	Version   int
	ErrorCode string
	// A run's id must be at least FromID, and below BelowID.
	FromID, BelowID string
	// Query is text that a run's title or input must have, in any case, or the end of its id. OnlyTitles leaves inputs and ids out.
	Query      string
	OnlyTitles bool
}

// stored returns the part of the filter that a store can apply.
func (f Filter) stored() record.RunFilter {
	stored := f.RunFilter
	if f.ErrorCode != "" && stored.Status == "" {
		stored.Status = record.Failed
	}
	return stored
}

// matcher applies a filter to the runs of one page.
type matcher struct {
	Filter
	store record.Store
	// text is the folded query, and words its words.
	text  string
	words []string
}

// rowMatches applies all but the query and the bounds on ids.
func (m *matcher) rowMatches(ctx context.Context, run record.Run) (bool, error) {
	wanted := m.stored()
	fieldsMatch := allows(wanted.Deployment, run.Deployment) && allows(wanted.Status, run.Status) &&
		allows(wanted.Asking, run.Asking) && allows(wanted.Parent, run.Lineage.Parent) && allows(m.Version, run.Artifact.Version)
	if !fieldsMatch || m.ErrorCode == "" {
		return fieldsMatch, nil
	}
	code, err := m.errorCode(ctx, run)
	return code == m.ErrorCode, err
}

// allows reports whether a filter's field is empty, or has the actual value.
func allows[T comparable](wanted, actual T) bool {
	var empty T
	return wanted == empty || wanted == actual
}

// errorCode reads a failed run's whole row only if its brief lacks the code, as that of an older run does.
func (m *matcher) errorCode(ctx context.Context, run record.Run) (string, error) {
	if code := replay.BriefOf(run).ErrorCode; code != "" || run.Status != record.Failed {
		return code, nil
	}
	run, err := m.store.Runs.Get(ctx, run.ID)
	if err != nil {
		return "", unlessDeleted(err)
	}
	detail, _ := replay.DetailOf(run) // One damaged run must not hide the others.
	if detail.Error == nil {
		return "", nil
	}
	return detail.Error.Code, nil
}

func unlessDeleted(err error) error {
	if errors.Is(err, record.ErrNotFound) {
		return nil
	}
	return err
}

func (m *matcher) titleHasText(run record.Run) bool {
	return strings.Contains(words.Fold(run.Title), m.text)
}

// isFoundByIndex reports whether the title has the query's text, and no word of that is only a part of one of the title's.
func (m *matcher) isFoundByIndex(run record.Run) bool {
	if len(m.words) == 0 || !m.titleHasText(run) {
		return false
	}
	ofTitle := words.Of(run.Title)
	return !slices.ContainsFunc(m.words, func(word string) bool { return !slices.Contains(ofTitle, word) })
}

// inputHasText also returns how many bytes it has read.
func (m *matcher) inputHasText(ctx context.Context, run record.Run) (bool, int, error) {
	data, err := m.store.Search.FirstEntry(ctx, run.ID)
	if err != nil {
		return false, 0, unlessDeleted(err)
	}
	var input any
	// A run that is damaged, or that needs a newer wf, must not hide the others.
	if entry, err := replay.DecodeEntry(run.ID, data); err == nil && entry.Start != nil {
		input, _ = value.Decode(entry.Start.Input)
	}
	return m.valueHasText(input), len(data), nil
}

// valueHasText looks in strings and numbers. Keys are left out, since every run has the same.
func (m *matcher) valueHasText(v any) bool {
	switch v := v.(type) {
	case nil, bool:
		return false
	case []any:
		return slices.ContainsFunc(v, m.valueHasText)
	case map[string]any:
		for _, field := range v {
			if m.valueHasText(field) {
				return true
			}
		}
		return false
	}
	return strings.Contains(words.Fold(value.Text(v)), m.text)
}
