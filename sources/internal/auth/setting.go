package auth

import (
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/web"
)

// Use is where a source puts its credential.
type Use int

const (
	// HTTP is in requests.
	HTTP Use = iota
	// Program is in a child's environment.
	Program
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

const (
	fromEnv    = "env"
	fromRecord = "record"
)

func (s *Setting) check(use Use) []diag.Diagnostic {
	problem := func(key, format string, args ...any) []diag.Diagnostic {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/auth/"+key, format, args...)}
	}
	switch {
	case s == nil:
	case s.Kind != fromEnv && s.Kind != fromRecord:
		return problem("kind", `the kind of "auth" must be "env" or "record", not %q`, s.Kind)
	case s.Kind == fromEnv && (!isVariable(s.Name) || strings.ContainsAny(s.Name, "$ ")):
		return problem("name", `"auth" needs the "name" of an environment variable, such as "GITHUB_TOKEN"`)
	case s.Kind == fromEnv && s.ID != "":
		return problem("id", `"id" is for the kind "record"`)
	case s.Kind == fromRecord && CheckID(s.ID) != nil:
		return problem("id", "%v", CheckID(s.ID))
	case s.Kind == fromRecord && s.Name != "":
		return problem("name", `"name" is for the kind "env"; "as" names the variable that gets a record's token`)
	case s.Header != "" && use == Program:
		return problem("header", `"header" is for HTTP; a program gets a variable, which "as" names`)
	case s.As != "" && use == HTTP:
		return problem("as", `"as" is for a program; an HTTP server gets a header, which "header" names`)
	case s.Header != "" && !web.IsHeader(s.Header, ""):
		return problem("header", `"header" must be the name of a header, such as "X-Api-Key"`)
	case s.As != "" && !isVariable(s.As):
		return problem("as", `"as" must be the name of an environment variable`)
	}
	return nil
}

func isVariable(name string) bool { return name != "" && !strings.ContainsAny(name, "=\x00") }
