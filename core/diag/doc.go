// Package diag holds what wf says when something is wrong: diagnostics,
// errors, and the actions that it suggests next.
//
// A [Diagnostic] is one problem in a workflow, an input, a source or a config. A
// check returns all that it finds, and only one of [SeverityError] refuses its
// subject. An [Error] says why an operation could not be done at all, and may
// carry diagnostics and a [NextAction].
//
// Both have a code and a message. Codes are stable, and docs/diagnostics.md lists
// them. Messages are for people and may change, so code must branch on the code
// or on another field, and never on the message.
//
// [Nearest] and [Hint] give a message about an unknown name its "did you mean".
package diag
