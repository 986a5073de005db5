package schema

import (
	"regexp"
	"strings"
	"sync"

	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/lazy"
)

// Dialect says what the patterns of a schema mean. A run keeps the dialect that it
// started with, because a replay must accept and refuse the values that the run did.
type Dialect int

const (
	// ECMA lets \s match every space of Unicode, as ECMA-262 does. JSON Schema prescribes that.
	ECMA Dialect = iota
	// RE2 lets \s match only a space, a tab, a form feed and the two line ends.
	RE2

	dialectCount
)

// defaultsDialect decides which defaults apply, for runs of every dialect. So none of them gets other defaults in a replay.
const defaultsDialect = RE2

// forEachDialect returns a function that builds a value once for each dialect. It is safe for concurrent use.
func forEachDialect[T any](build func(Dialect) T) func(Dialect) T {
	var built [dialectCount]func() T
	for d := range dialectCount {
		built[d] = sync.OnceValue(func() T { return build(d) })
	}
	return func(d Dialect) T { return built[d]() }
}

// translate returns the source from which Go compiles a pattern of the dialect. The pattern must be one that Go can compile.
func (d Dialect) translate(source string) string {
	if d == RE2 {
		return source
	}
	translated := patternToken().ReplaceAllStringFunc(source, func(token string) string {
		if strings.HasPrefix(token, "[") {
			return patternEscape().ReplaceAllStringFunc(token, translateInClass)
		}
		if token == `\s` || token == `\S` {
			return "[" + translateInClass(token) + "]"
		}
		return token
	})
	if translated == source {
		return source
	}
	if _, err := regexp.Compile(translated); err != nil {
		return source // It has outgrown Go's limit on a pattern's size.
	}
	return translated
}

// patternToken matches quoted text, an escape, or a class such as [^a-z[:digit:]\]].
var patternToken = lazy.Regexp(`(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]])*\]`)

var patternEscape = lazy.Regexp(`(?s)\\.`)

// translateInClass returns what an escape becomes inside a class. That ends with
// a class or a range, so that a "-" after it stays a plain character.
func translateInClass(escape string) string {
	switch escape {
	case `\s`:
		return `\s\v\x{feff}\p{Z}`
	case `\S`:
		return `\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
			`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`
	}
	return escape
}

// translateAll returns a copy of a normalised schema with all of its patterns translated.
func (d Dialect) translateAll(doc map[string]any) map[string]any {
	copied, _ := value.Decode(value.Encode(doc))
	Walk(copied, "", func(s map[string]any, _ string) {
		if source, ok := s["pattern"].(string); ok {
			s["pattern"] = d.translate(source)
		}
		if schemas, ok := s["patternProperties"].(map[string]any); ok {
			translated := make(map[string]any, len(schemas))
			for source, inner := range schemas {
				translated[d.translate(source)] = inner
			}
			s["patternProperties"] = translated
		}
	})
	return copied.(map[string]any)
}
