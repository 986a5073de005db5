// Package sqlite holds what the store needs of SQLite and of no other database.
// The tables of runs and definitions, and the statements on them, are in the
// package store.
//
// A file is opened in three steps. [Inspect] refuses one that is not a wf store,
// without changing it. [Create] makes one that is missing. [Open] returns a [File],
// which has a pool of readers and one connection that writes.
//
// These hold:
//
//   - A commit is synced before it returns. The file is in WAL mode, so readers
//     and the writer don't block each other.
//   - Several processes may use a file, and one at a time writes. [File.Begin]
//     reports whether another has written since, so that caches can be dropped.
//   - A process owns runs for exactly as long as it holds a file lock (locks.go).
//     The system frees the lock however the process ends, so there is no lease to wait for.
//   - The file of the runs keeps the disk space that it takes to delete some (space.go).
//   - Files and directories that this package makes are private to the user.
//
// Start with file.go, and then read statements.go.
package sqlite
