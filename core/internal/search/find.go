package search

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/words"
)

// Hit is a run that matches, without its Detail.
type Hit struct {
	record.Run
	// Cursor leads to the hits that follow this one.
	Cursor string
}

// Page has hits, newest first.
type Page struct {
	Hits []Hit
	// Next leads to the rest, and is empty if there is none. A page without hits may have it too.
	Next string
}

// positionSeparator stands between a cursor's positions.
const positionSeparator = "."

// shortIDLength is how much of an id's end the console shows, and the least that finds a run.
const shortIDLength = 6

var wholeID = regexp.MustCompile(`^run_[0-9a-z]+$`)

// Find returns up to page.Limit hits that follow the cursor page.After. The limit must be positive.
func Find(ctx context.Context, store record.Store, filter Filter, page record.Page) (Page, error) {
	if filter.Query != "" && store.Search == nil {
		return Page{}, diag.Errorf(diag.Unavailable, "this store can't search runs")
	}
	m := &matcher{Filter: filter, store: store, text: words.Fold(filter.Query), words: words.Of(filter.Query)}
	scans := m.scans()
	positions := make([]string, len(scans))
	if page.After != "" {
		positions = strings.SplitN(page.After, positionSeparator, len(scans))
	}
	if len(positions) != len(scans) {
		return Page{}, diag.Errorf(diag.InvalidParams, "the cursor %q is not one that this search gave", page.After)
	}
	for i, s := range scans {
		if err := s.read(ctx, m, positions[i], page.Limit); err != nil {
			return Page{}, err
		}
	}
	return merge(scans, page.Limit), nil
}

// scans returns the scans that together find every match once.
func (m *matcher) scans() []*scan {
	all := &scan{list: func(ctx context.Context, page record.Page) ([]record.Run, error) {
		return m.store.Runs.List(ctx, m.stored(), page)
	}}
	if m.Query == "" {
		return []*scan{all}
	}
	all.hasQuery = func(ctx context.Context, run record.Run) (bool, error) {
		if hasText := m.titleHasText(run); hasText || m.OnlyTitles {
			return hasText && !m.isFoundByIndex(run), nil
		}
		if run.ID == m.text {
			return false, nil // The scan for the id finds it.
		}
		if len(m.text) >= shortIDLength && strings.HasSuffix(run.ID, m.text) {
			return true, nil
		}
		hasText, bytes, err := m.inputHasText(ctx, run)
		all.cost += inputCost + bytes/bytesPerCost
		return hasText, err
	}
	if len(m.words) == 0 { // A query such as "#" has nothing to look up.
		return []*scan{all}
	}

	indexed := &scan{
		list: func(ctx context.Context, page record.Page) ([]record.Run, error) {
			return m.store.Search.Titled(ctx, m.words, page)
		},
		hasQuery: func(_ context.Context, run record.Run) (bool, error) { return m.isFoundByIndex(run), nil },
	}
	if m.OnlyTitles {
		return []*scan{indexed}
	}
	if !wholeID.MatchString(m.text) {
		return []*scan{indexed, all}
	}
	identified := &scan{
		list:     m.runWithID,
		hasQuery: func(_ context.Context, run record.Run) (bool, error) { return !m.titleHasText(run), nil },
	}
	return []*scan{indexed, all, identified}
}

// runWithID lists the run whose id is the query, if there is one.
func (m *matcher) runWithID(ctx context.Context, page record.Page) ([]record.Run, error) {
	if page.After != "" && page.After <= m.text {
		return nil, nil
	}
	run, err := m.store.Runs.Get(ctx, m.text)
	if err != nil {
		return nil, unlessDeleted(err)
	}
	run.Detail = nil
	return []record.Run{run}, nil
}

// merge takes the newest hits of the scans.
func merge(scans []*scan, limit int) Page {
	var page Page
	for len(page.Hits) < limit {
		var newest *scan
		for _, s := range scans {
			if len(s.hits) > 0 && (newest == nil || s.hits[0].ID > newest.hits[0].ID) {
				newest = s
			}
		}
		if newest == nil {
			break
		}
		run := newest.take()
		page.Hits = append(page.Hits, Hit{Run: run, Cursor: cursorOf(scans)})
	}
	if slices.ContainsFunc(scans, func(s *scan) bool { return s.position() != exhausted }) {
		page.Next = cursorOf(scans)
	}
	return page
}

func cursorOf(scans []*scan) string {
	positions := make([]string, len(scans))
	for i, s := range scans {
		positions[i] = s.position()
	}
	return strings.Join(positions, positionSeparator)
}
