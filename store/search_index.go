package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/wf/wf/internal/words"
)

// Titles have an index of our own, the table title_words. The full-text indexes of the two databases split
// words differently, and PostgreSQL's can't give the newest matches without reading them all.
//
// Each word of a title changes another page of that index, and SQLite writes whole pages. So a title first goes to
// the short table new_titles, and many are indexed together. A search reads both tables.

// titleBatch is how many titles are indexed together, and so the most that a search reads without the index.
const titleBatch = 256

// indexTitle makes a new run's title searchable.
func indexTitle(tx *tx, run, title string) error {
	ofTitle := words.Of(title)
	if len(ofTitle) == 0 {
		return nil
	}
	if tx.session.HasSharedWrites() {
		// All nodes would have to take turns for one new_titles.
		var rows args
		for _, word := range ofTitle {
			rows = append(rows, word, run)
		}
		return insertWordRows(tx, rows)
	}
	// Row numbers begin at 1 again when the table has been emptied.
	waiting, err := tx.insert(`INSERT INTO new_titles (run, words) VALUES ($1, $2)`, run, " "+strings.Join(ofTitle, " ")+" ")
	if err != nil || waiting < titleBatch {
		return err
	}
	return indexNewTitles(tx)
}

// indexNewTitles moves all of new_titles into the index. It inserts in the index's order, which is fastest.
func indexNewTitles(tx *tx) error {
	runsByWord := map[string][]string{}
	err := tx.each(`SELECT run, words FROM new_titles`, nil, func(r row) error {
		var run, ofTitle string
		if err := r.Scan(&run, &ofTitle); err != nil {
			return err
		}
		for word := range strings.FieldsSeq(ofTitle) {
			runsByWord[word] = append(runsByWord[word], run)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var rows args
	for _, word := range slices.Sorted(maps.Keys(runsByWord)) {
		for _, run := range runsByWord[word] {
			rows = append(rows, word, run)
		}
	}
	if err := insertWordRows(tx, rows); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM new_titles`)
}

// maxWordRows bounds the rows that one statement inserts.
const maxWordRows = 8

// insertWords returns the INSERT statement for each number of rows.
var insertWords = sync.OnceValue(func() (byCount [maxWordRows + 1]string) {
	var rows []string
	for i := range maxWordRows {
		rows = append(rows, fmt.Sprintf("($%d, $%d)", 2*i+1, 2*i+2))
		byCount[len(rows)] = "INSERT INTO title_words (word, run) VALUES " + strings.Join(rows, ", ")
	}
	return byCount
})

// insertWordRows takes two values for each row: the word and the run's id.
func insertWordRows(tx *tx, rows args) error {
	for values := range slices.Chunk(rows, 2*maxWordRows) {
		if err := tx.exec(insertWords()[len(values)/2], values...); err != nil {
			return err
		}
	}
	return nil
}

// forgetTitle removes a run's title from whichever table has it.
func forgetTitle(tx *tx, run, title string) error {
	if title == "" {
		return nil
	}
	for _, word := range words.Of(title) {
		if err := tx.exec(`DELETE FROM title_words WHERE word = $1 AND run = $2`, word, run); err != nil {
			return err
		}
	}
	return tx.exec(`DELETE FROM new_titles WHERE run = $1`, run)
}
