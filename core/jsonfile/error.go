package jsonfile

import "fmt"

// Error is a mistake in the text of a file. [ToJSON] returns no other error, and [Warnings] lists likely ones.
type Error struct {
	// File is the name that ToJSON was given.
	File string
	// Line counts from 1.
	Line int
	// Column counts bytes from 1. It is 0 if only the line is known.
	Column int
	// Cause says what is wrong. It may quote the file.
	Cause string
	// SafeToShow says that Cause quotes no value, so that it can be shown even
	// if the file holds secrets.
	SafeToShow bool
}

// Error returns "file:line: cause", with "column N: " before the cause if the column is known.
func (e *Error) Error() string {
	if e.Column > 0 {
		return fmt.Sprintf("%s:%d: column %d: %s", e.File, e.Line, e.Column, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// errorAt returns an Error that may quote the file. ToJSON adds the file's name.
func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// safeErrorAt is errorAt for a cause that quotes no value.
func safeErrorAt(line int, cause string) error {
	return &Error{Line: line, Cause: cause, SafeToShow: true}
}

func duplicateKey(line int, key string) error {
	return safeErrorAt(line, fmt.Sprintf("duplicate key %q", key))
}

func tooDeep(line int) error {
	return errorAt(line, "values are nested more than %d deep", maxDepth)
}

func emptyFile() error { return safeErrorAt(1, "the file is empty") }
