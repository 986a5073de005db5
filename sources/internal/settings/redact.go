package settings

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Hidden takes the place of a text that may be a secret. No real value looks like it.
const Hidden = "[hidden]"

// plainSettings are those that are shown as they are written, with all that is inside them.
// Any other text is hidden, so a new setting is safe before anyone has thought about it.
var plainSettings = strings.Fields(`
	/kind /id /description /server /account /limits
	/auth/kind /auth/name /auth/id /auth/as /auth/header
	/transport/kind /transport/cwd /session /idle_timeout /connect_timeout
	/path /module /registry /python
	/spec_path /overlay /security_scheme /allow
	/api /model /host /tls /from`)

var urlSettings = []string{"/transport/url", "/base_url", "/spec_url"}

// harmless has the patterns of what can be shown of the other texts. They are compiled at first use.
var harmless = sync.OnceValue(func() (patterns struct{ value, argument, option, address, segment *regexp.Regexp }) {
	const variable = `\$\{[A-Za-z_]\w*\}`
	patterns.value = regexp.MustCompile(`^((?i:bearer|basic|token) )?(` + variable + `)*$`)
	// A flag's name, a script, or a scoped npm package.
	patterns.argument = regexp.MustCompile(`^(-[A-Za-z]|--[a-z][a-z-]*|[\w./-]+\.(py|js|mjs)|@[a-z-]+/[a-z-]+(@[\d.]+|@latest)?)$`)
	patterns.option = regexp.MustCompile(`^(--[a-z][a-z-]*=)((?s).*)$`)
	// The parts are the scheme, the user, the host, the path, and the query with the fragment.
	patterns.address = regexp.MustCompile(`^(?:((?i)https?://)(.*@)?([^/?#]*)|(` + variable + `))(/[^?#]*)?([?#].*)?$`)
	patterns.segment = regexp.MustCompile(`^(api|mcp|sse|rest|v\d{1,2}|(openapi|swagger)\.(json|ya?ml))$`)
	return patterns
})

// Redact returns a copy of a source's decoded spec without the texts that may be secrets. A ${VAR} stays as it is written.
func Redact(spec any) any { return MapTexts(spec, redactText) }

func redactText(path, text string) string {
	isPlain := func(plain string) bool { return path == plain || strings.HasPrefix(path, plain+"/") }
	switch {
	case slices.ContainsFunc(plainSettings, isPlain):
		return text
	case slices.Contains(urlSettings, path):
		return redactURL(text)
	case path == "/transport/command" && !strings.ContainsAny(text, " ="):
		return text
	case strings.HasPrefix(path, "/transport/args/"):
		return redactArgument(text)
	}
	return redactValue(text)
}

func redactValue(text string) string {
	if harmless().value.MatchString(text) {
		return text
	}
	return Hidden
}

func redactArgument(text string) string {
	if harmless().argument.MatchString(text) {
		return text
	}
	if option := harmless().option.FindStringSubmatch(text); option != nil {
		return option[1] + redactValue(option[2])
	}
	return redactValue(text)
}

// redactURL keeps the scheme, the host and the commonest segments of the path. Many services put a token in the path.
func redactURL(text string) string {
	parts := harmless().address.FindStringSubmatch(text)
	if parts == nil {
		return redactValue(text)
	}
	scheme, user, host, path, query := parts[1], parts[2], parts[3]+parts[4], parts[5], parts[6]
	if strings.ContainsAny(user, "/?#") {
		return scheme + Hidden // The "@" is in the path or in a password, so what follows it may be no host.
	}
	if user != "" {
		user = Hidden + "@"
	}
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if !harmless().segment.MatchString(segment) {
			segments[i] = redactValue(segment)
		}
	}
	if query != "" {
		query = query[:1] + Hidden
	}
	return scheme + user + host + strings.Join(segments, "/") + query
}

// MapTexts returns a copy of decoded JSON in which each string is what replace makes of it, given its JSON Pointer.
func MapTexts(value any, replace func(path, text string) string) any {
	return mapTexts("", value, replace)
}

func mapTexts(path jsontext.Pointer, value any, replace func(path, text string) string) any {
	switch value := value.(type) {
	case string:
		return replace(string(path), value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = mapTexts(path.AppendToken(strconv.Itoa(i)), item, replace)
		}
		return items
	case map[string]any:
		members := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			members[key] = mapTexts(path.AppendToken(key), value[key], replace)
		}
		return members
	}
	return value
}
