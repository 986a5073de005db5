// Package edit works on the text of a JSON or YAML file: it applies a patch and changes no other byte,
// and it finds a character of a string in the file.
//
// A file is parsed into a tree whose nodes know where their text is (tree.go). An operation of a patch
// proposes a few ways to write its change, the least intrusive first (proposals.go). [Apply] takes the first
// after which the file reads as the patched value, and otherwise refuses. So a proposal
// may be wrong for some corner of YAML, and a file is still never damaged.
//
// Start reading at Apply in apply.go.
package edit
