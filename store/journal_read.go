package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

// A journal is read in pages, so that a slow caller holds neither a connection
// nor SQLite's log. They start small, because most callers want one slice of a trace.
const (
	firstPageEntries = 32
	maxPageEntries   = 1024
	maxPageBytes     = 1 << 20
)

// Read gives ErrNotFound for a run that doesn't exist, or is deleted meanwhile.
func (j journal) Read(ctx context.Context, run string, from int, yield func(record.Entry) bool) error {
	q := j.db.read(ctx)
	after := record.Entry{Traced: from, Seq: -1}
	size := firstPageEntries
	for {
		page, full, err := readPage(q, run, after, size)
		if err != nil {
			return err
		}
		if len(page) == 0 {
			return requireRun(q, run)
		}
		for _, entry := range page {
			if !yield(entry) {
				return nil
			}
		}
		if !full {
			return nil
		}
		after = page[len(page)-1]
		// The size follows what did fit, because PostgreSQL also sends the rows beyond maxPageBytes.
		size = min(2*len(page), maxPageEntries)
	}
}

// readPage returns up to size entries that follow after. If the page is full, there may be more.
func readPage(q querier, run string, after record.Entry, size int) (page []record.Entry, full bool, err error) {
	const query = `SELECT traced, seq, data FROM journal
		WHERE run = (SELECT n FROM runs WHERE id = $1) AND (traced, seq) > ($2, $3)
		ORDER BY traced, seq LIMIT CAST($4 AS BIGINT)`
	bytes := 0
	err = q.each(query, args{run, after.Traced, after.Seq, size}, func(r row) error {
		var entry record.Entry
		if err := r.Scan(&entry.Traced, &entry.Seq, &entry.Data); err != nil {
			return err
		}
		page = append(page, entry)
		bytes += len(entry.Data)
		full = len(page) == size || bytes >= maxPageBytes
		if full {
			return errStop
		}
		return nil
	})
	if err != nil {
		return nil, false, err
	}
	return page, full, nil
}

func requireRun(q querier, id string) error {
	err := get(q, `SELECT 1 FROM runs WHERE id = $1`, args{id}, new(int))
	return orNotFound(err, "run", id)
}
