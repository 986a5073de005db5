// Package contracts connects the checker to sources and stored artifacts: it
// finds what a draft names, pins that in an artifact, and judges drift.
//
// A contract is what a capability takes and gives. Package check knows nothing of
// sources or stores, and asks a check.Catalog for each name. This package has a
// catalog for each stage of a workflow's life, and a [Library] is the way to all of them:
//
//  1. [Library.Check] checks a draft against the sources as they are at that moment
//     (draft.go). A [Finder] resolves the names (find.go) among the sources' listings (offers.go),
//     and goes on without a source that is slow to start, if it can (search.go).
//  2. [Draft.Record] turns a valid draft into an artifact, which pins a copy of each
//     contract that it uses (pins.go).
//  3. [Library.Artifact] compiles a stored artifact against its own pins (artifact.go).
//     It asks no source, so a run sees the same program on every server and in every replay.
//  4. [Library.Judge] checks the artifact again with the live contracts in place of
//     the pinned ones (drift.go). What that check newly finds is drift, and changes.go
//     says which change has caused it.
//
// A recipe is a capability that is itself a workflow; recipes.go compiles those.
// The syntax of a draft's JavaScript is checked by a worker (code.go), and an artifact's never is.
// Two more jobs need the same listings: rank.go searches the capabilities, and
// shapes.go learns the shape of outputs that have no schema.
//
// # Invariants
//
//   - A stored artifact never changes, so its compiled form is cached and shared.
//   - An artifact that was valid when it was saved always compiles. A later limit or a
//     stricter check doesn't refuse it.
//   - An artifact that needs a feature which this wf lacks is never compiled, and neither
//     is a parent of it. Both give an error for which feature.IsMissing is true.
//   - The pins are part of an artifact's hash. A new key in them must be left out when
//     it is empty, or saving an unchanged workflow would make a new version.
package contracts
