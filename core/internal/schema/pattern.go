package schema

import (
	"cmp"
	"regexp"

	"github.com/wf/wf/core/diag"
)

// stringRule is a pattern or a format.
type stringRule struct {
	// description is the keyword and its value.
	description string
	fits        func(s string, d Dialect) bool
	// message is for a string that doesn't fit. A schema may give that of a pattern in "x-pattern-message".
	message string
}

func patternsOf(parts []part) []stringRule {
	var rules []stringRule
	for _, p := range parts {
		source, hasPattern := p.schema["pattern"].(string)
		if !hasPattern || p.isChoice() {
			continue
		}
		message, _ := p.schema["x-pattern-message"].(string)
		rules = append(rules, stringRule{
			description: "pattern " + source,
			fits:        matcherOf(source),
			message:     cmp.Or(message, "must match "+source),
		})
	}
	return rules
}

// matcherOf compiles a pattern for each dialect at its first use. The normalizer has dropped those that don't compile.
func matcherOf(source string) func(string, Dialect) bool {
	compiled := forEachDialect(func(d Dialect) *regexp.Regexp { return regexp.MustCompile(d.translate(source)) })
	return func(s string, d Dialect) bool { return compiled(d).MatchString(s) }
}

// checkString appends to the issues.
func (t *Type) checkString(issues []Issue, s string, d Dialect) []Issue {
	for _, rule := range t.stringRules {
		if !rule.fits(s, d) {
			issues = append(issues, Issue{Code: diag.InvalidValue, Message: rule.message})
		}
	}
	return issues
}
