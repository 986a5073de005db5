package main

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"time"
)

// awaitingDocument waits for the event with the key input.n, and gives its payload.
const awaitingDocument = `{"name": "awaits", "input_schema": ` + numberSchema + `,
	"steps": [{"id": "paid", "wait": {"event": "payment", "key": "${input.n}", "timeout": "3d"}}]}`

// eventWakes checks that an event finds its run as quickly among many waiting runs as among few.
func eventWakes(b *bench) error {
	wakes := b.scaled(50, 2)
	sizes := []int{b.scaled(1_000_000, 20*b.rounds*wakes), b.scaled(1000, 2*b.rounds*wakes)}
	var stores []*waitingStore
	for i, size := range sizes {
		store, err := b.startWaitingStore(fmt.Sprint("waiting", i), size)
		if err != nil {
			return err
		}
		stores = append(stores, store)
	}

	medians := make([]sample, len(stores))
	for range b.rounds {
		each := make([]sample, len(stores))
		for range wakes {
			for i, store := range stores {
				took, err := store.wakeOne()
				if err != nil {
					return err
				}
				each[i] = append(each[i], milliseconds(took))
			}
		}
		for i := range stores {
			medians[i] = append(medians[i], each[i].median())
		}
	}
	b.report.ratio("an event wakes one of "+formatCount(sizes[0])+" waiting runs", " ms", medians[0],
		"of "+formatCount(sizes[1]), medians[1], atMost(1.5))
	return nil
}

// waitingStore is a server whose runs all wait, each for its own key.
type waitingStore struct {
	*pollingServer
	// unwoken has the keys of the copied runs that still wait, in a random order.
	unwoken []int
}

func (b *bench) startWaitingStore(name string, runs int) (*waitingStore, error) {
	s := spec{Kind: kindWF, Name: name, Serve: true}
	server, err := b.serveWithClient(s)
	if err != nil {
		return nil, err
	}
	if err := server.call(nil, "publish", `{"workflow": %s, "input": {"n": 1}, "wait_seconds": 0}`, awaitingDocument); err != nil {
		return nil, err
	}
	if err := server.stop(); err != nil {
		return nil, err
	}
	err = fillStore(server.worker.spec.Dir, func(db *sql.DB) error { return b.copyWaitingRun(db, runs) })
	if err != nil {
		return nil, err
	}
	server, err = b.serveWithClient(s)
	if err != nil {
		return nil, err
	}
	store := &waitingStore{pollingServer: server}
	for _, i := range rand.Perm(runs - 1) {
		store.unwoken = append(store.unwoken, i+2)
	}
	return store, nil
}

// wakeOne returns the time from sending an event until its run is seen to have completed.
func (s *waitingStore) wakeOne() (time.Duration, error) {
	key := s.unwoken[0]
	s.unwoken = s.unwoken[1:]
	var sent struct{ Woke int }
	var run struct {
		Status string
		Output struct{ N int }
	}
	began := time.Now()
	if err := s.call(&sent, "event.send", `{"name": "payment", "key": %d, "payload": {"n": %[1]d}}`, key); err != nil {
		return 0, err
	}
	if err := s.call(&run, "run.inspect", `{"id": %q, "wait_seconds": 60}`, copiedRunID(key)); err != nil {
		return 0, err
	}
	took := time.Since(began)
	if sent.Woke != 1 || run.Status != "completed" || run.Output.N != key {
		return 0, fmt.Errorf("the event %d woke %d runs, and its run is %+v", key, sent.Woke, run)
	}
	return took, nil
}

// copyWaitingRunSQL copies the store's one run, whose key is 1, and gives each copy its number as its key.
// Its arguments are the number of runs wanted, and the columns that are copied unchanged.
const copyWaitingRunSQL = `BEGIN;
	CREATE TEMP TABLE seed_runs AS SELECT * FROM runs;
	CREATE TEMP TABLE seed_journal AS SELECT * FROM journal;
	CREATE TEMP TABLE copies AS
		WITH RECURSIVE c (k) AS (SELECT 2 UNION ALL SELECT k + 1 FROM c WHERE k < %[1]d)
		SELECT k, printf('run_%%020d', k) AS copy FROM c;
	INSERT INTO runs (n, id, %[2]s) SELECT k, copy, %[2]s FROM copies CROSS JOIN seed_runs;
	INSERT INTO journal (run, traced, seq, data)
		SELECT k, traced, seq, CAST(replace(CAST(data AS TEXT), '{"n":1}', printf('{"n":%%d}', k)) AS BLOB) FROM copies CROSS JOIN seed_journal;
	INSERT INTO event_waits (run, name, key, woken) SELECT copy, 'payment', CAST(CAST(k AS TEXT) AS BLOB), FALSE FROM copies;
	INSERT INTO event_holders (run, name, after_seq) SELECT copy, 'payment', 0 FROM copies;
	COMMIT;
	PRAGMA journal_mode = WAL`

func (b *bench) copyWaitingRun(db *sql.DB, want int) error {
	columns, err := copiedColumns(db)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(b.ctx, fmt.Sprintf(copyWaitingRunSQL, want, columns))
	return err
}
