// Package file is wf.file, the platform's source that turns values into files and files into values.
// docs/files.md is the user's guide.
//
// Start at source.go, where New lists the capabilities. To add one, write a function like read in
// read.go, and add it to that list.
//
// # Invariants
//
//   - Every capability is local and idempotent. It touches only the store's files, and a file that
//     nothing refers to is deleted. So the engine commits no intent before a call, may repeat it
//     after a crash, and makes it for real in draft.test.
//   - A file's name, type and size come from the store, and not from the input's copy of them.
//   - A failure has the code call_failed, unless the error is a *diag.Error with a code of its own.
package file
