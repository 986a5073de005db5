// Package sandbox works on workflow files without touching the user's store or server.
//
// A [Sandbox] is an ordinary engine in this process, on a temporary store that Close removes. So a
// file goes through the same check as a draft does. The engine has the platform's sources, and
// stand-ins for all others, which have contracts and refuse every call.
//
// The contracts come from an [Upstream]. That is a [Lock], which is read from a file and reaches
// nothing, or a [Live], which asks a server. A Live notes what it has been asked for, and those notes
// are the next lock file.
//
// Workflows that are added to a sandbox can name each other. Nothing is saved in advance: where a check
// misses a subworkflow or a deployment, the sandbox saves that one and checks again (references.go).
//
// Start reading at [Open] in sandbox.go, and then at [Sandbox.Check] in references.go.
package sandbox
