package auth

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/web"
)

// Use is where a source puts its credential.
type Use int

const (
	// HTTP puts it in the headers of requests.
	HTTP Use = iota
	// Program puts it in a child's environment.
	Program
	// Password logs in with a user and a password, as a mail server asks.
	Password
)

// The kinds of Setting.
const (
	fromEnv    = "env"
	fromRecord = "record"
)

// Setting is a source's "auth".
type Setting struct {
	// Kind is "env", with the Name of a variable, or "record", with an ID.
	Kind string `json:"kind"`
	Name string `json:"name,omitempty"`
	ID   string `json:"id,omitempty"`
	// As is the variable, and Header the header, that gets a token.
	As     string `json:"as,omitempty"`
	Header string `json:"header,omitempty"`
}

// isInlineRecord reports whether an "auth" has a record's secret in it, where it should name the record.
func isInlineRecord(setting json.RawMessage) bool {
	var fields map[string]any
	_ = json.Unmarshal(setting, &fields) // What is no object has no keys.
	holdsSecret := func(key string) bool { return fields[key] != nil }
	isMapOfSecrets := func(key string) bool { return fields["kind"] == key && holdsSecret(key) }
	return slices.ContainsFunc([]string{"token", "password", "client_secret", "refresh_token"}, holdsSecret) ||
		slices.ContainsFunc([]string{"headers", "env"}, isMapOfSecrets)
}

// check returns the setting's first problem, if it has one.
func (s *Setting) check(use Use) []diag.Diagnostic {
	if problems := s.checkOrigin(); problems != nil {
		return problems
	}
	return s.checkDestination(use)
}

// checkOrigin checks the keys that say where the credential comes from.
func (s *Setting) checkOrigin() []diag.Diagnostic {
	switch s.Kind {
	case fromEnv:
		// A "$" is the likely mistake of writing ${NAME} for NAME.
		if !isVariable(s.Name) || strings.ContainsAny(s.Name, "$ ") {
			return settingProblem("name", `"auth" needs the "name" of an environment variable, such as "GITHUB_TOKEN"`)
		}
		if s.ID != "" {
			return settingProblem("id", `"id" is for the kind "record"`)
		}
	case fromRecord:
		if err := CheckID(s.ID); err != nil {
			return settingProblem("id", "%v", err)
		}
		if s.Name != "" {
			return settingProblem("name",
				`"name" is for the kind "env"; "as" names the variable that gets a record's token`)
		}
	default:
		return settingProblem("kind", `the kind of "auth" must be "env" or "record", not %q`, s.Kind)
	}
	return nil
}

// checkDestination checks the keys that say where a token goes.
func (s *Setting) checkDestination(use Use) []diag.Diagnostic {
	switch {
	case s.Header != "" && use == Password:
		return settingProblem("header", `"header" is for HTTP; this source logs in with a user and a password`)
	case s.As != "" && use == Password:
		return settingProblem("as", `"as" is for a program; this source logs in with a user and a password`)
	case s.Header != "" && use == Program:
		return settingProblem("header", `"header" is for HTTP; a program gets a variable, which "as" names`)
	case s.As != "" && use == HTTP:
		return settingProblem("as", `"as" is for a program; an HTTP server gets a header, which "header" names`)
	case s.Header != "" && !web.IsHeader(s.Header, ""):
		return settingProblem("header", `"header" must be the name of a header, such as "X-Api-Key"`)
	case s.As != "" && !isVariable(s.As):
		return settingProblem("as", `"as" must be the name of an environment variable`)
	}
	return nil
}

func settingProblem(key, format string, args ...any) []diag.Diagnostic {
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/auth/"+key, format, args...)}
}

// isVariable reports whether an environment can hold a variable of this name.
func isVariable(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00") }
