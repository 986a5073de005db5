package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/wf/wf/core/record"
)

// search implements record.Search.
type search struct{ db *database }

// newestWithWord selects the highest $2 ids below $1 of the runs whose title has the word $3.
// Without the inner limit, PostgreSQL would read all of the word's rows. A word has no wildcard of LIKE in it.
const newestWithWord = `SELECT run FROM (
		SELECT run FROM title_words WHERE run < $1 AND word = $3 ORDER BY run DESC LIMIT CAST($2 AS BIGINT)) AS indexed
	UNION ALL SELECT run FROM new_titles WHERE run < $1 AND words LIKE '% ' || $3 || ' %'
	ORDER BY run DESC LIMIT CAST($2 AS BIGINT)`

// Titled lists the runs that have the rarest of the words.
func (s search) Titled(ctx context.Context, words []string, page record.Page) ([]record.Run, error) {
	const query = `SELECT ` + runColumns + ` FROM runs WHERE id IN (` + newestWithWord + `) ORDER BY id DESC`
	q := s.db.read(ctx)
	below := cmp.Or(page.After, aboveAllIDs)
	word, err := rarestWord(q, words, below, pageSize(page))
	if err != nil {
		return nil, err
	}
	return list(q, query, args{below, pageSize(page), word}, runFields)
}

// rarestWord returns the word whose page has the fewest runs, or else reaches furthest back.
func rarestWord(q querier, words []string, below string, size int64) (string, error) {
	if len(words) == 1 {
		return words[0], nil
	}
	type reach struct {
		word, oldest string
		runs         int
	}
	const query = `SELECT count(*), coalesce(min(run), '') FROM (` + newestWithWord + `) AS newest`
	var reaches []reach
	for _, word := range words {
		r := reach{word: word}
		if err := get(q, query, args{below, size, word}, &r.runs, &r.oldest); err != nil {
			return "", err
		}
		reaches = append(reaches, r)
	}
	rarest := slices.MinFunc(reaches, func(a, b reach) int {
		return cmp.Or(cmp.Compare(a.runs, b.runs), cmp.Compare(a.oldest, b.oldest))
	})
	return rarest.word, nil
}

func (s search) FirstEntry(ctx context.Context, run string) ([]byte, error) {
	const query = `SELECT data FROM journal WHERE run = (SELECT n FROM runs WHERE id = $1) ORDER BY traced, seq LIMIT 1`
	var data []byte
	err := get(s.db.read(ctx), query, args{run}, &data)
	return data, orNotFound(err, "run", run)
}
