// Package postgres holds what the store needs of PostgreSQL and of no other
// database. The tables of runs and definitions, and the statements on them, are
// in the package store.
//
// A node is a process that has the database open, and a [DB] is one node's use of
// it. A node that has called [DB.Serve] is a server.
//
// These hold:
//
//   - A node writes through one connection (writer.go). Each transaction takes one
//     advisory lock, either shared or exclusive. So the commits of all nodes run
//     at once, and any other write runs alone, as it would on SQLite.
//     A statement whose result isn't needed goes out with the next one, or with
//     the COMMIT, so most transactions take two round trips.
//   - An error of [DB.Commit] means that nothing was written, even if the connection
//     dropped, because the node then asks the database (lost_commit.go). Only if it
//     can't ask in time does the outcome stay unknown.
//   - A node keeps its runs while it renews its lease (lease.go). One that loses
//     them learns so at the start of its next transaction, before it writes.
//   - Every connection is a session of its own (pooler.go), on a server that takes
//     writes (failover.go).
//   - River's jobs (queue.go) and the notices (notices.go) only make things prompt.
//     The table runs says what is due, so a job or a notice may be lost or repeated.
//   - The turns of sources (turns.go) have a connection of their own, and wait neither
//     for that lock nor for a sync. A node's turns count only while it holds its lease.
//
// Start with db.go, and then read writer.go.
package postgres
