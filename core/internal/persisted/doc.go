// Package persisted keeps the state that a deployment has from run to run.
//
// The machine says what a run writes, and whether the result fits the schema. A [Keeper]
// applies that to the state as it is by the run's commit, and stores both together.
package persisted
