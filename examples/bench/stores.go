package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// This file reaches into wf's SQLite store, and so depends on its tables "runs", "journal", "title_words" and "new_titles".

// seedRuns is the number of real runs that a large store is copied from.
const seedRuns = 100

func storeFile(dir string) string { return filepath.Join(dir, ".wf_store", "workflow.db") }

// storeAfter applies a load to a new embedded wf, and returns its directory once it has stopped.
func (b *bench) storeAfter(name string, l load) (string, error) {
	w, err := b.start(spec{Kind: kindWF, Name: name})
	if err != nil {
		return "", err
	}
	if err := w.applyAndStop(l); err != nil {
		return "", err
	}
	return w.spec.Dir, nil
}

// meanEntryBytes returns the mean size of the entries that wf writes for a ten-step run, so that
// the floor can write as much. It is measured at the first call.
func (b *bench) meanEntryBytes() (int, error) {
	if b.entryBytes > 0 {
		return b.entryBytes, nil
	}
	dir, err := b.storeAfter("sizing", load{Operation: "run", Callers: 1, Count: 1})
	if err != nil {
		return 0, err
	}
	db, err := sql.Open("sqlite", storeFile(dir))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var entries, mean int
	err = db.QueryRow(`SELECT count(*), sum(length(data)) / count(*) FROM journal`).Scan(&entries, &mean)
	if err != nil {
		return 0, err
	}
	if entries != commits {
		return 0, fmt.Errorf("wf wrote %d entries for a run, and the floor writes %d", entries, commits)
	}
	b.entryBytes = mean
	return mean, nil
}

// journalKB returns the size of all entries in the store of a wf that has stopped.
func journalKB(dir string) (float64, error) {
	db, err := sql.Open("sqlite", storeFile(dir))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var size float64
	err = db.QueryRow(`SELECT sum(length(data)) / 1000.0 FROM journal`).Scan(&size)
	return size, err
}

// copiedRunID returns the id that copyRunsSQL gives to run number n. It sorts before the ids of
// real runs, as an older run's would.
func copiedRunID(n int) string { return fmt.Sprintf("run_%020d", n) }

// filledStore makes a store of ended runs, and returns its directory. A million real runs would
// take too long, so all but the seed runs are copies of their rows and journals.
func (b *bench) filledStore(name string, runs int) (string, error) {
	dir, err := b.storeAfter(name, load{Operation: "seed", Callers: 1, Count: seedRuns})
	if err != nil {
		return "", err
	}
	return dir, fillStore(dir, func(db *sql.DB) error { return b.copyRuns(db, runs) })
}

// fillStore lets fill write to the store of a wf that has stopped.
func fillStore(dir string, fill func(*sql.DB) error) error {
	// Nothing needs this file until it is whole, so it is written without a log and synced once.
	const fast = "?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=temp_store(MEMORY)"
	db, err := sql.Open("sqlite", storeFile(dir)+fast)
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	fillErr := fill(db)
	if err := errors.Join(fillErr, db.Close()); err != nil {
		return err
	}
	// Otherwise the system would write the file back while the store is being timed.
	return syncFile(storeFile(dir))
}

func syncFile(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	err = file.Sync()
	return errors.Join(err, file.Close())
}

// copyRunsSQL copies the seed runs with their numbers shifted by each multiple of their count. Its
// arguments are that count, the number of runs wanted, and the columns that are copied unchanged.
const copyRunsSQL = `BEGIN;
	CREATE TEMP TABLE seed_runs AS SELECT * FROM runs;
	CREATE TEMP TABLE seed_journal AS SELECT * FROM journal;
	CREATE TEMP TABLE shifts AS
		WITH RECURSIVE s (shift) AS (SELECT %[1]d UNION ALL SELECT shift + %[1]d FROM s WHERE shift + %[1]d < %[2]d)
		SELECT shift FROM s;
	INSERT INTO runs (n, id, %[3]s)
		SELECT n + shift, printf('run_%%020d', n + shift), %[3]s FROM shifts CROSS JOIN seed_runs;
	INSERT INTO journal (run, traced, seq, data)
		SELECT run + shift, traced, seq, data FROM shifts CROSS JOIN seed_journal;
	COMMIT;
	PRAGMA journal_mode = WAL`

// copiedColumns lists the columns of runs that a copy has unchanged.
func copiedColumns(db *sql.DB) (columns string, err error) {
	err = db.QueryRow(`SELECT group_concat(name) FROM pragma_table_info('runs') WHERE name NOT IN ('n', 'id', 'title')`).Scan(&columns)
	return columns, err
}

// copyRuns copies the seed runs until the store has the wanted number, which is a multiple of theirs.
func (b *bench) copyRuns(db *sql.DB, want int) error {
	columns, err := copiedColumns(db)
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(b.ctx, fmt.Sprintf(copyRunsSQL, seedRuns, want, columns)); err != nil {
		return err
	}
	var stored int
	if err := db.QueryRow(`SELECT count(*) FROM runs`).Scan(&stored); err != nil {
		return err
	}
	if stored != want {
		return fmt.Errorf("the store has %d runs, and should have %d", stored, want)
	}
	return nil
}

// copyTitledRunSQL copies the store's one run, with the first entry of its journal, and gives each copy the
// order number firstStoredOrder plus its row's. Its arguments are the number of runs wanted, the
// columns that are copied unchanged, and firstStoredOrder. Half a batch of titles waits to be indexed, as on average.
const copyTitledRunSQL = `BEGIN;
	CREATE TEMP TABLE seed_run AS SELECT * FROM runs;
	CREATE TEMP TABLE seed_entry AS SELECT * FROM journal WHERE seq = 0;
	CREATE TEMP TABLE seed_words AS SELECT column1 AS word FROM (VALUES ('order'), ('a'), ('for'), ('ada'));
	CREATE TEMP TABLE copies AS
		WITH RECURSIVE c (copy) AS (SELECT 2 UNION ALL SELECT copy + 1 FROM c WHERE copy < %[1]d)
		SELECT copy, printf('run_%%020d', copy) AS copy_id, CAST(%[3]d + copy AS TEXT) AS number,
			copy <= %[1]d - 128 AS is_indexed FROM c;
	INSERT INTO runs (n, id, title, %[2]s)
		SELECT copy, copy_id, 'Order A-' || number || ' for Ada', %[2]s FROM copies CROSS JOIN seed_run;
	INSERT INTO journal (run, traced, seq, data) SELECT copy, traced, seq, data FROM copies CROSS JOIN seed_entry;
	INSERT INTO title_words (word, run) SELECT number, copy_id FROM copies WHERE is_indexed;
	INSERT INTO title_words (word, run) SELECT word, copy_id FROM seed_words CROSS JOIN copies WHERE is_indexed;
	INSERT INTO new_titles (run, words) SELECT copy_id, ' ' || number || ' a ada for order ' FROM copies WHERE NOT is_indexed;
	COMMIT;
	PRAGMA journal_mode = WAL`

// titledStore makes a store of ended runs that each have a title of their own, and returns its directory.
func (b *bench) titledStore(name string, runs int) (string, error) {
	dir, err := b.storeAfter(name, load{Operation: "titled", Callers: 1, Count: 1})
	if err != nil {
		return "", err
	}
	return dir, fillStore(dir, func(db *sql.DB) error {
		columns, err := copiedColumns(db)
		if err != nil {
			return err
		}
		_, err = db.ExecContext(b.ctx, fmt.Sprintf(copyTitledRunSQL, runs, columns, firstStoredOrder))
		return err
	})
}
