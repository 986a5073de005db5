package record

import "context"

// Search serves the query of run.list. A store that has this port also keeps Run.Title.
type Search interface {
	// Titled lists runs as Runs.List does. They include all whose title has each of the words, and may include
	// others. The words are as the package internal/words gives them, and at least one. The cost grows only with the page.
	Titled(ctx context.Context, words []string, page Page) ([]Run, error)
	// FirstEntry returns the Data of the first entry of a run's journal, or ErrNotFound.
	FirstEntry(ctx context.Context, run string) ([]byte, error)
}
