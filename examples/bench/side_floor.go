package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
)

const (
	steps = 10
	// commits is what a run needs: its start, and each step's result.
	commits = steps + 1
	// durable is how wf opens its store.
	durable = "?_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
)

// floor is bare group commit: one goroutine appends all the rows that wait to a
// journal, with prepared statements, in one synced transaction.
type floor struct {
	begin, insert, commit *sql.Stmt
	queue                 chan write
	written               int
}

type write struct {
	run, seq int
	data     []byte
	done     chan error
}

func openFloor(_ context.Context, s spec) (*side, error) {
	db, err := sql.Open("sqlite", filepath.Join(s.Dir, "floor.db")+durable)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	f := &floor{queue: make(chan write, 1024)}
	if err := f.prepare(db); err != nil {
		return nil, err
	}
	stopped := make(chan error)
	go func() {
		f.serve()
		stopped <- errors.Join(f.verify(db), db.Close())
	}()
	data := make([]byte, s.EntryBytes)
	return &side{
		operations: map[string]operation{"run": func(_ context.Context, n int) error { return f.run(n, data) }},
		close: func() error {
			close(f.queue)
			return <-stopped
		},
	}, nil
}

func (f *floor) prepare(db *sql.DB) error {
	var errs [4]error
	_, errs[0] = db.Exec(`CREATE TABLE journal (run INTEGER, seq INTEGER, data BLOB, PRIMARY KEY (run, seq))`)
	f.begin, errs[1] = db.Prepare(`BEGIN IMMEDIATE`)
	f.insert, errs[2] = db.Prepare(`INSERT INTO journal VALUES (?, ?, ?)`)
	f.commit, errs[3] = db.Prepare(`COMMIT`)
	return errors.Join(errs[:]...)
}

func (f *floor) run(n int, data []byte) (err error) {
	done := make(chan error, 1)
	for seq := 0; seq < commits && err == nil; seq++ {
		f.queue <- write{n, seq, data, done}
		err = <-done
	}
	return err
}

func (f *floor) serve() {
	for first := range f.queue {
		group := []write{first}
		_, err := f.begin.Exec()
		for i := 0; i < len(group) && err == nil; i++ {
			_, err = f.insert.Exec(group[i].run, group[i].seq, group[i].data)
			for len(f.queue) > 0 {
				group = append(group, <-f.queue)
			}
		}
		if err == nil {
			_, err = f.commit.Exec()
		}
		f.written += len(group)
		for _, w := range group {
			w.done <- err
		}
	}
}

func (f *floor) verify(db *sql.DB) error {
	var rows int
	if err := db.QueryRow(`SELECT count(*) FROM journal`).Scan(&rows); err != nil || rows == f.written {
		return err
	}
	return fmt.Errorf("%d entries were acknowledged, and %d stored", f.written, rows)
}
