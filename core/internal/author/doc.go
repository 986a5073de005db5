// Package author writes what an author would otherwise type or look up:
//
//   - a capability's signature and short description (signature.go);
//   - a step that uses a capability, and a workflow of only that step (step.go);
//   - a first draft that repeats calls which have succeeded (calls.go).
//
// It only builds text from contracts and values, and calls nothing. The same
// arguments always give the same text.
package author
