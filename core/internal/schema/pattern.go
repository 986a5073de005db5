package schema

import (
	"cmp"
	"regexp"

	"github.com/wf/wf/core/diag"
)

// pattern is a rule for a string.
type pattern struct {
	*regexp.Regexp
	// message is for a string that doesn't match. A schema may give it in "x-pattern-message".
	message string
}

func patternsOf(parts []part) []pattern {
	var patterns []pattern
	for _, p := range parts {
		source, hasPattern := p.schema["pattern"].(string)
		if !hasPattern || p.isChoice() {
			continue
		}
		message, _ := p.schema["x-pattern-message"].(string)
		patterns = append(patterns, pattern{
			Regexp:  regexp.MustCompile(source), // The normalizer has dropped those that don't compile.
			message: cmp.Or(message, "must match "+source),
		})
	}
	return patterns
}

// checkPatterns appends to the issues.
func (t *Type) checkPatterns(issues []Issue, s string) []Issue {
	for _, p := range t.patterns {
		if !p.MatchString(s) {
			issues = append(issues, Issue{Code: diag.InvalidValue, Message: p.message})
		}
	}
	return issues
}
