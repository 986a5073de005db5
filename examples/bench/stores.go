package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// seeds is the number of real runs that a large store is copied from.
const seeds = 100

func storeFile(dir string) string { return filepath.Join(dir, ".wf_store", "workflow.db") }

// ranIn applies a load to a new embedded wf, and returns its directory once it has stopped.
func (b *bench) ranIn(name string, l load) (string, error) {
	w, err := b.start(spec{Kind: "wf", Name: name})
	if err != nil {
		return "", err
	}
	return w.Dir, errors.Join(errOf(w.apply(l)), w.stop())
}

// sizeEntries finds the mean size of the entries that wf writes for a ten-step run.
func (b *bench) sizeEntries() error {
	if b.entryBytes > 0 {
		return nil
	}
	dir, err := b.ranIn("sizing", load{Operation: "run", Callers: 1, Count: 1})
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", storeFile(dir))
	if err != nil {
		return err
	}
	defer db.Close()
	var entries int
	err = db.QueryRow(`SELECT count(*), sum(length(data)) / count(*) FROM journal`).Scan(&entries, &b.entryBytes)
	if err == nil && entries != commits {
		return fmt.Errorf("wf wrote %d entries for a run, and the floor writes %d", entries, commits)
	}
	return err
}

// copyID is the id of a copied run. It sorts before those of real runs, as an older one's would.
func copyID(n int) string { return fmt.Sprintf("run_%020d", n) }

// filledStore makes a store of ended runs: real ones, and copies of their rows and journals.
func (b *bench) filledStore(name string, runs int) (string, error) {
	dir, err := b.ranIn(name, load{Operation: "seed", Callers: 1, Count: seeds})
	if err != nil {
		return "", err
	}
	// Nothing needs this file until it is whole, so it is written without a log and synced once.
	db, err := sql.Open("sqlite", storeFile(dir)+"?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=temp_store(MEMORY)")
	if err != nil {
		return "", err
	}
	db.SetMaxOpenConns(1)
	if err := errors.Join(b.multiply(db, runs), db.Close()); err != nil {
		return "", err
	}
	file, err := os.OpenFile(storeFile(dir), os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	return dir, errors.Join(file.Sync(), file.Close())
}

func (b *bench) multiply(db *sql.DB, runs int) error {
	var columns string
	err := db.QueryRow(`SELECT group_concat(name) FROM pragma_table_info('runs') WHERE name NOT IN ('n', 'id')`).Scan(&columns)
	if err != nil {
		return err
	}
	_, err = db.ExecContext(b.ctx, fmt.Sprintf(`BEGIN;
		CREATE TEMP TABLE seed_runs AS SELECT * FROM runs;
		CREATE TEMP TABLE seed_journal AS SELECT * FROM journal;
		CREATE TEMP TABLE shifts AS
			WITH RECURSIVE s (shift) AS (SELECT %[1]d UNION ALL SELECT shift + %[1]d FROM s WHERE shift + %[1]d < %[2]d) SELECT shift FROM s;
		INSERT INTO runs (n, id, %[3]s) SELECT n + shift, printf('run_%%020d', n + shift), %[3]s FROM shifts CROSS JOIN seed_runs;
		INSERT INTO journal (run, traced, seq, data) SELECT run + shift, traced, seq, data FROM shifts CROSS JOIN seed_journal;
		COMMIT; PRAGMA journal_mode = WAL`, seeds, runs, columns))
	if err != nil {
		return err
	}
	var stored int
	if err := db.QueryRow(`SELECT count(*) FROM runs`).Scan(&stored); err != nil || stored == runs {
		return err
	}
	return fmt.Errorf("the store has %d runs, and should have %d", stored, runs)
}
