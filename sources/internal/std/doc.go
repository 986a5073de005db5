// Package std is wf.std, the source that every wf has. Its capabilities do what expressions
// can't or shouldn't: read the clock, make an id, parse or write JSON, CSV and times,
// and read HTML, XML and feeds.
//
// Start at std.go, where New lists the capabilities. Each is a builtin.Function that holds a name,
// a description, two schemas and the code. To add one, write a function like parseJSON in json.go,
// and add it to that list.
//
// # Invariants
//
//   - Every capability is local and idempotent: it is quick, and changes nothing outside this
//     process. So the engine commits no intent before it, and may call it again after a crash.
//   - The engine checks an input against its schema before the call, so the code checks only
//     what a schema can't say.
//   - Users' artifacts pin the descriptions and the schemas. Changing either, even its wording,
//     changes a released contract.
//   - A small input can't grow into an output that exhausts memory: see maxTableBytes in the package table.
//   - A failure has the code call_failed, unless the error is a *diag.Error with a code of its own.
package std
