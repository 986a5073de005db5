// Package persisted keeps the state that a deployment has from run to run.
//
// The machine says what a run writes, and whether the result fits the schema. A [Keeper]
// applies that to the state as it is by the run's commit, and stores both together.
//
// # Small and large states
//
// A small state is JSON in the deployment's row. A run copies it into its start, and
// changes it inside the commit's transaction, so the commits of many runs share one sync.
//
// A state that exceeds maxInlineBytes is a chain of immutable rows: the whole state, and then
// each change (change.go). The deployment's row has only a head, which names the latest version
// (head.go). A run's start names a version too, and the store keeps the chain while the run
// is stored. Once a chain's changes outweigh its first row, the next write begins a new chain.
//
// All the work on a large state is done before the commit (write.go), so it holds up no other
// writer. The transaction only makes sure that the head has not moved. If it has, the work is done again.
//
// Decoded versions are shared between runs (versions.go), and must never be modified.
package persisted
