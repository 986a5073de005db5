// Package store implements the ports of core/record in SQL, on embedded SQLite
// or on PostgreSQL. [Open] returns a [Store], and [Store.Ports] gives the core
// its view of it.
//
// A store has four roles: workflow, auth, source_registry and catalog_cache.
// [Config] puts each in an SQLite file or a PostgreSQL database, which several
// roles may share. Each port has a file of its name, such as drafts.go.
// A fifth role, files, has only the bytes of files, in a directory or in PostgreSQL: see files.go.
//
// # Where a commit goes
//
// Journal.Commit is the busiest path in wf, and the place to start reading:
//
//  1. journal.go turns the commit into a change, which is a function of a transaction.
//  2. database.go submits the change to the database's one writer.
//  3. writer.go runs it in a transaction, together with the changes that wait.
//  4. tx.go passes its statements to the backend. tx_journal.go checks the run's
//     epoch from memory and inserts the entries of many commits in one statement.
//  5. The backend commits and syncs. Only then does Commit return.
//
// Reads don't go through the writer. They use a pool of their own, and see only
// what is committed.
//
// # The group commit
//
// A sync costs far more than a statement, so concurrent writes share a
// transaction. Each still applies whole or not at all, without savepoints. That
// puts two rules on a change:
//
//   - Make every check that may refuse it before its first write. A change that
//     fails before it writes costs the group nothing. One that fails later rolls
//     the group back, and each member is then tried in a transaction of its own.
//   - Be safe to run again, and on another goroutine. Results go into variables
//     that each run sets afresh.
//
// # Epochs and owners
//
// A run is advanced by at most one process, its owner. Each claim raises the
// run's epoch, and a commit is refused unless the run is owned and at the
// commit's epoch. So a process that was wrongly taken for dead can write nothing
// more to the runs that it lost. See owners.go.
//
// A run also lists the features that a process needs to read it. The store never
// hands it to a process that lacks one. See features.go.
//
// # What differs between the databases
//
// The shared code never asks which database it has. It uses the SQL that both
// understand, and reaches the rest through the interfaces in backend.go.
// sqlite.go and postgres.go implement them, on the packages of those names in
// internal.
//
//	                SQLite                    PostgreSQL
//	writers         one process at a time     the commits of all nodes at once
//	a live owner    holds a file lock         renews a lease
//	a due run       is found by polling       is delivered by a River job
//	a migration     runs as a write           runs under a lock, before the node joins
//	an upgrade      locks the whole file      waits until no node has a lease
//	a backup        copies the file           copies the rows into new SQLite files
//
// To change the schema, add a script of the same name for each database under
// migrations. Never edit one that has been released. A new script for the workflow
// role makes users stop every process before they upgrade: see upgrade.go.
package store
