package mcp

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/internal/duration"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/web"
)

// The kinds of transport.
const (
	kindStdio      = "stdio"
	kindStreamable = "http"
	kindSSE        = "sse"
)

const (
	defaultMaxSessions    = 4
	defaultConnectTimeout = 30 * time.Second
)

// config is a source's settings, with ${VAR} not yet expanded.
type config struct {
	// kind is that of the transport. It says which of program and server is set.
	kind    string
	program program
	server  server
	// perRun gives each run a session of its own, at most maxSessions at a time.
	perRun      bool
	maxSessions int
	// idleTimeout closes a session that nobody has used for so long. Zero means never.
	idleTimeout time.Duration
	// connectTimeout bounds the handshake, a listing and a ping.
	connectTimeout time.Duration
}

// rawConfig is the settings as a user writes them.
type rawConfig struct {
	Transport      map[string]json.RawMessage `json:"transport"`
	Session        string                     `json:"session"`
	MaxSessions    *int                       `json:"max_sessions"`
	IdleTimeout    string                     `json:"idle_timeout"`
	ConnectTimeout string                     `json:"connect_timeout"`
}

// program is the "transport" of the kind stdio.
type program struct {
	Kind    string            `json:"kind"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Cwd     string            `json:"cwd"`
	Env     map[string]string `json:"env"`
}

// server is the "transport" of the kinds http and sse.
type server struct {
	Kind    string            `json:"kind"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

// parseConfig reports every mistake that shows without expanding a variable.
func parseConfig(setup family.Setup) (config, problems) {
	var raw rawConfig
	found := problems(setup.Decode(&raw))
	wellFormed := len(found) == 0

	c := config{perRun: raw.Session == "run", maxSessions: defaultMaxSessions}
	if raw.MaxSessions != nil {
		c.maxSessions = *raw.MaxSessions
	}
	c.idleTimeout = found.duration("idle_timeout", raw.IdleTimeout)
	c.connectTimeout = cmp.Or(found.duration("connect_timeout", raw.ConnectTimeout), defaultConnectTimeout)
	if raw.Transport != nil {
		c.parseTransport(raw.Transport, &found)
	}
	if !wellFormed {
		return c, found // What was refused looks absent, and would be reported again.
	}

	if raw.Transport == nil {
		found.add("/transport",
			`an mcp source needs a "transport", such as {"kind": "stdio", "command": "npx", "args": […]}`)
	}
	shared := raw.Session == "" || raw.Session == "shared"
	switch {
	case !shared && !c.perRun:
		found.add("/session", `"session" must be "shared" or "run", not %q`, raw.Session)
	case raw.MaxSessions != nil && !c.perRun:
		found.add("/max_sessions", `"max_sessions" needs "session": "run"`)
	case c.maxSessions < 1:
		found.add("/max_sessions", `"max_sessions" must be at least 1`)
	}
	return c, found
}

func (c *config) parseTransport(fields map[string]json.RawMessage, found *problems) {
	kinds := []string{kindStdio, kindStreamable, kindSSE}
	raw, _ := json.Marshal(fields)
	_ = json.Unmarshal(fields["kind"], &c.kind) // A kind that is no string counts as absent.
	switch c.kind {
	case kindStdio:
		if found.decode("/transport", raw, &c.program) && c.program.Command == "" {
			found.add("/transport/command", `a stdio transport needs a "command"`)
		}
	case kindStreamable, kindSSE:
		if !found.decode("/transport", raw, &c.server) {
			return
		}
		if strings.Contains(c.server.URL, "${") {
			return // It is checked once it has been expanded.
		}
		if _, err := web.ParseURL(c.server.URL); err != nil {
			found.add("/transport/url", `"url" %v`, err)
		}
	case "":
		found.add("/transport/kind", `a transport needs a "kind": %s`, strings.Join(kinds, ", "))
	default:
		found.add("/transport/kind", "unknown transport kind %q%s", c.kind, diag.Hint(c.kind, kinds))
	}
}

// authUse says where the transport puts a credential.
func (c *config) authUse() auth.Use {
	if c.kind == kindStdio {
		return auth.Program
	}
	return auth.HTTP
}

// problems collects the mistakes in a source's settings. Its paths point into them.
type problems []diag.Diagnostic

func (p *problems) add(path, format string, args ...any) {
	*p = append(*p, diag.Problem(diag.InvalidConfig, path, format, args...))
}

// decode reports whether raw, which stands at path, had the shape of into.
func (p *problems) decode(path string, raw json.RawMessage, into any) bool {
	found := jsonfile.Decode(raw, into)
	for _, problem := range found {
		problem.Path = path + problem.Path
		*p = append(*p, problem)
	}
	return len(found) == 0
}

// duration parses the setting key. It returns zero if the setting is absent.
func (p *problems) duration(key, text string) time.Duration {
	if text == "" {
		return 0
	}
	d, err := duration.Parse(text)
	if err != nil || d <= 0 {
		p.add("/"+key, `%q must be a duration such as "30s" or "10m", not %q`, key, text)
	}
	return d
}
