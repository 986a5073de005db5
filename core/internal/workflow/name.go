package workflow

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/wf/wf/core/internal/schema"
)

// maxNameLength bounds a name and a step's id, in characters.
const maxNameLength = 128

// NameRule says what IsName accepts.
const NameRule = `up to 128 letters, digits, "_", "-" and ".", starting with a letter, a digit or "_"`

// idRule says what isID accepts.
const idRule = `a step's id is up to 128 of A-Z, a-z, 0-9, "_" and "-", and starts with a letter or "_"`

// IsName reports whether s can be the id of a draft, an artifact or a deployment.
func IsName(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	if !isWordRune(first) || unicode.IsMark(first) {
		return false
	}
	isForbidden := func(r rune) bool { return !isWordRune(r) && r != '.' && r != '-' }
	return utf8.RuneCountInString(s) <= maxNameLength && !strings.ContainsFunc(s, isForbidden)
}

// DefaultDeployment returns the id under which a workflow is deployed unless the caller chooses another.
func DefaultDeployment(workflowName string) string {
	return workflowName + ".default"
}

func isWordRune(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.M, unicode.N) }

// joinWords joins the words of a text with underscores, which may make a name of it.
func joinWords(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !isWordRune(r) })
	return strings.Join(words, "_")
}

// isID reports whether s can be the id of a step, or the name of a branch.
func isID(s string) bool {
	if len(s) > maxNameLength || strings.HasPrefix(s, "-") {
		return false
	}
	return schema.IsName(strings.ReplaceAll(s, "-", "_"))
}
