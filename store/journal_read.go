package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

// A journal is read in pages, so that a slow caller holds neither a connection
// nor the log. They start small, because most callers want one slice of a trace.
const (
	firstPageEntries = 32
	maxPageEntries   = 1024
	maxPageBytes     = 1 << 20
)

// Read gives ErrNotFound for a run that doesn't exist, or is deleted meanwhile.
func (j journal) Read(ctx context.Context, run string, from int, yield func(record.Entry) bool) error {
	last := record.Entry{Traced: from, Seq: -1}
	for size := firstPageEntries; ; {
		page, full, err := readPage(j.db.read(ctx), run, last, size)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return named(get(j.db.read(ctx), `SELECT 1 FROM runs WHERE id = $1`, args{run}, new(int)), "run", run)
		}
		for _, last = range page {
			if !yield(last) {
				return nil
			}
		}
		if !full {
			return nil
		}
		size = min(2*len(page), maxPageEntries) // PostgreSQL sends even the rows that a page has no room for.
	}
}

func readPage(q querier, run string, after record.Entry, size int) (page []record.Entry, full bool, err error) {
	bytes := 0
	err = q.each(`SELECT traced, seq, data FROM journal
		WHERE run = (SELECT n FROM runs WHERE id = $1) AND (traced, seq) > ($2, $3) ORDER BY traced, seq LIMIT CAST($4 AS BIGINT)`,
		args{run, after.Traced, after.Seq, size}, func(rows row) error {
			var e record.Entry
			if err := rows.Scan(&e.Traced, &e.Seq, &e.Data); err != nil {
				return err
			}
			page, bytes = append(page, e), bytes+len(e.Data)
			if full = len(page) == size || bytes >= maxPageBytes; full {
				return errEnough
			}
			return nil
		})
	return page, full, err
}
