// Package record holds what wf stores, and the ports that a store implements.
// A port is a small interface for one kind of record, and [Store] is the set of them.
//
// These rules hold for every port:
//
//   - Every method is safe for concurrent use, also by several processes.
//   - A write that returns nil is on disk. One that returns an error changed
//     nothing, unless it says that a database on the network left that unknown.
//   - Processes don't lock records. A write names what it expects, such as a
//     revision or an epoch, and gives [ErrConflict] if another came first.
//   - Reading a record that doesn't exist gives [ErrNotFound].
//   - A field that is called opaque is stored and returned byte for byte. Its format is wf's own.
//
// The ports are public, so none ever gains a method. A new ability is a new
// interface, which a store may lack; its field of Store is then nil.
//
// Start reading at definitions.go, for drafts, artifacts and deployments. run.go
// and journal.go then show how a run is written, and how it passes between processes.
package record
