package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/words"
)

// Titles have an index of our own, the table title_words. The full-text indexes of the two databases split
// words differently, and PostgreSQL's can't give the newest matches without reading them all.

// search implements record.Search.
type search struct{ db *database }

// newestWithWord selects the highest $2 ids below $1 of the runs whose title has the word $3.
const newestWithWord = `SELECT run FROM title_words WHERE run < $1 AND word = $3 ORDER BY run DESC LIMIT CAST($2 AS BIGINT)`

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

// maxBatchWords bounds the words that one statement inserts.
const maxBatchWords = 8

// insertWords returns the INSERT statement for each number of words.
var insertWords = sync.OnceValue(func() (byCount [maxBatchWords + 1]string) {
	var rows []string
	for i := range maxBatchWords {
		rows = append(rows, fmt.Sprintf("($%d, $%d)", 2*i+1, 2*i+2))
		byCount[len(rows)] = "INSERT INTO title_words (word, run) VALUES " + strings.Join(rows, ", ")
	}
	return byCount
})

func insertTitleWords(tx *tx, id, title string) error {
	for batch := range slices.Chunk(words.Of(title), maxBatchWords) {
		values := make(args, 0, 2*len(batch))
		for _, word := range batch {
			values = append(values, word, id)
		}
		if err := tx.exec(insertWords()[len(batch)], values...); err != nil {
			return err
		}
	}
	return nil
}

func deleteTitleWords(tx *tx, id, title string) error {
	for _, word := range words.Of(title) {
		if err := tx.exec(`DELETE FROM title_words WHERE word = $1 AND run = $2`, word, id); err != nil {
			return err
		}
	}
	return nil
}
