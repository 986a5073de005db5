// Package testfile reads the files of wf test, judges a reply of draft.test by a case, and writes the report.
//
// It runs nothing. A case's input, vars, state, run and mocks are the parameters of draft.test, which checks them.
//
// Start reading at Read in file.go. compare.go holds a reply to a case's "expect",
// find.go finds the files, and report.go and junit.go write what came of them.
package testfile
