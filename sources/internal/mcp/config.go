package mcp

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/web"
)

const (
	stdio      = "stdio"
	streamable = "http"
	legacySSE  = "sse"

	defaultMaxSessions    = 4
	defaultConnectTimeout = 30 * time.Second
)

// config is a source's settings, with ${VAR} not yet expanded.
type config struct {
	kind    string
	program program
	server  server
	// perRun gives each run a session of its own, at most maxSessions at a time.
	perRun                      bool
	maxSessions                 int
	idleTimeout, connectTimeout time.Duration
}

type program struct {
	Kind    string            `json:"kind"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Cwd     string            `json:"cwd"`
	Env     map[string]string `json:"env"`
}

type server struct {
	Kind    string            `json:"kind"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

type problems []diag.Diagnostic

func (p *problems) add(path, format string, args ...any) {
	*p = append(*p, diag.Problem(diag.InvalidConfig, path, format, args...))
}

// decode reports whether raw, which stands at path, had the shape of into.
func (p *problems) decode(path string, raw json.RawMessage, into any) bool {
	found := jsonfile.Decode(raw, into)
	for _, d := range found {
		p.add(path+d.Path, "%s", d.Message)
	}
	return len(found) == 0
}

func parse(raw json.RawMessage) (c config, p problems) {
	var s struct {
		Transport      map[string]json.RawMessage `json:"transport"`
		Session        string                     `json:"session"`
		MaxSessions    *int                       `json:"max_sessions"`
		IdleTimeout    string                     `json:"idle_timeout"`
		ConnectTimeout string                     `json:"connect_timeout"`
	}
	wellFormed := p.decode("", raw, &s)
	c = config{
		perRun: s.Session == "run", maxSessions: *cmp.Or(s.MaxSessions, new(defaultMaxSessions)),
		idleTimeout:    p.duration("idle_timeout", s.IdleTimeout),
		connectTimeout: cmp.Or(p.duration("connect_timeout", s.ConnectTimeout), defaultConnectTimeout),
	}
	if s.Transport != nil {
		c.parseTransport(s.Transport, &p)
	} else if wellFormed {
		p.add("/transport", `an mcp source needs a "transport", such as {"kind": "stdio", "command": "npx", "args": […]}`)
	}
	if !wellFormed {
		return c, p // What was refused looks absent, and would be reported again.
	}
	switch {
	case s.Session != "" && s.Session != "shared" && !c.perRun:
		p.add("/session", `"session" must be "shared" or "run", not %q`, s.Session)
	case s.MaxSessions != nil && !c.perRun:
		p.add("/max_sessions", `"max_sessions" needs "session": "run"`)
	case c.maxSessions < 1:
		p.add("/max_sessions", `"max_sessions" must be at least 1`)
	}
	return c, p
}

func (p *problems) duration(key, text string) time.Duration {
	d, err := time.ParseDuration(text)
	if text != "" && (err != nil || d <= 0) {
		p.add("/"+key, `%q must be a duration such as "30s" or "10m", not %q`, key, text)
	}
	return d
}

func (c *config) parseTransport(fields map[string]json.RawMessage, p *problems) {
	raw, _ := json.Marshal(fields)
	_ = json.Unmarshal(fields["kind"], &c.kind)
	switch kinds := []string{stdio, streamable, legacySSE}; c.kind {
	case stdio:
		if p.decode("/transport", raw, &c.program) && c.program.Command == "" {
			p.add("/transport/command", `a stdio transport needs a "command"`)
		}
	case streamable, legacySSE:
		if !p.decode("/transport", raw, &c.server) || strings.Contains(c.server.URL, "${") {
			return
		}
		if _, err := web.ParseURL(c.server.URL); err != nil {
			p.add("/transport/url", `"url" %v`, err)
		}
	case "":
		p.add("/transport/kind", `a transport needs a "kind": %s`, strings.Join(kinds, ", "))
	default:
		p.add("/transport/kind", "unknown transport kind %q%s", c.kind, diag.Hint(c.kind, kinds))
	}
}

func (c *config) use() auth.Use {
	if c.kind == stdio {
		return auth.Program
	}
	return auth.HTTP
}
