package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
)

// durableOptions are the SQLite options with which wf opens its store. Every side uses them.
const durableOptions = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)" +
	"&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"

// floor is bare group commit, which is the least that a durable run can cost. One goroutine
// appends all the entries that wait to a journal, with prepared statements, in one synced transaction.
type floor struct {
	begin  *sql.Stmt
	insert *sql.Stmt
	commit *sql.Stmt
	// queue has more space than there are callers, so sending to it never blocks.
	queue chan floorEntry
	// written counts the entries that were answered. Only the writing goroutine uses it.
	written int
}

// floorEntry is one row to write. done gets the result of its transaction.
type floorEntry struct {
	run  int
	seq  int
	data []byte
	done chan error
}

func openFloor(s spec) (*side, error) {
	f, stop, err := startFloor(s.Dir)
	if err != nil {
		return nil, err
	}
	data := make([]byte, s.EntryBytes)
	run := func(_ context.Context, n int) error { return f.run(n, data) }
	return &side{operations: map[string]operation{"run": run}, close: stop}, nil
}

// startFloor starts the writing goroutine. The function that it returns stops that, and verifies what it wrote.
func startFloor(dir string) (*floor, func() error, error) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "floor.db")+durableOptions)
	if err != nil {
		return nil, nil, err
	}
	// The statements of a transaction must all use the same connection.
	db.SetMaxOpenConns(1)
	f, err := newFloor(db)
	if err != nil {
		return nil, nil, err
	}
	stopped := make(chan error)
	go func() {
		f.writeQueue()
		err := f.verify(db)
		stopped <- errors.Join(err, db.Close())
	}()
	stop := func() error {
		close(f.queue)
		return <-stopped
	}
	return f, stop, nil
}

func newFloor(db *sql.DB) (*floor, error) {
	_, err := db.Exec(`CREATE TABLE journal (run INTEGER, seq INTEGER, data BLOB, PRIMARY KEY (run, seq))`)
	if err != nil {
		return nil, err
	}
	begin, err := db.Prepare(`BEGIN IMMEDIATE`)
	if err != nil {
		return nil, err
	}
	insert, err := db.Prepare(`INSERT INTO journal VALUES (?, ?, ?)`)
	if err != nil {
		return nil, err
	}
	commit, err := db.Prepare(`COMMIT`)
	if err != nil {
		return nil, err
	}
	return &floor{begin: begin, insert: insert, commit: commit, queue: make(chan floorEntry, 1024)}, nil
}

// run writes the entries of one run. Each is on disk before the next is queued.
func (f *floor) run(n int, data []byte) error {
	commit := f.journal(n)
	for range commits {
		if err := commit(data); err != nil {
			return err
		}
	}
	return nil
}

// journal returns a function that writes the next entry of run n, and waits until that is on disk.
func (f *floor) journal(n int) func(data []byte) error {
	done := make(chan error, 1)
	seq := 0
	return func(data []byte) error {
		f.queue <- floorEntry{run: n, seq: seq, data: data, done: done}
		seq++
		return <-done
	}
}

// writeQueue writes groups of entries until the queue is closed.
func (f *floor) writeQueue() {
	for first := range f.queue {
		group, err := f.writeGroup(first)
		f.written += len(group)
		for _, entry := range group {
			entry.done <- err
		}
	}
}

// writeGroup writes an entry in one transaction with all that arrive meanwhile. It returns the
// entries that it took from the queue even after an error, because each needs its answer.
func (f *floor) writeGroup(first floorEntry) ([]floorEntry, error) {
	group := []floorEntry{first}
	if _, err := f.begin.Exec(); err != nil {
		return group, err
	}
	// The group grows while it is written, so this can't be a range loop.
	for i := 0; i < len(group); i++ {
		entry := group[i]
		if _, err := f.insert.Exec(entry.run, entry.seq, entry.data); err != nil {
			return group, err
		}
		for len(f.queue) > 0 {
			group = append(group, <-f.queue)
		}
	}
	_, err := f.commit.Exec()
	return group, err
}

// verify checks that every entry that was answered is in the table.
func (f *floor) verify(db *sql.DB) error {
	var rows int
	if err := db.QueryRow(`SELECT count(*) FROM journal`).Scan(&rows); err != nil {
		return err
	}
	if rows != f.written {
		return fmt.Errorf("%d entries were acknowledged, and %d stored", f.written, rows)
	}
	return nil
}
