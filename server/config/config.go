package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/wf/wf/core"
)

// The kinds of a Target, a Transport and a Store.
const (
	Local       = "local"
	RPCHTTP     = "rpc_http"
	MCPHTTP     = "mcp_http"
	UIHTTP      = "ui_http"
	WebhookHTTP = "webhook_http"
	MetricsHTTP = "metrics_http"
	Filesystem  = "filesystem"
	SQLite      = "sqlite"
	Postgres    = "postgres"
)

// Config is a config file. Its zero value stands for the defaults.
type Config struct {
	// Path is the file as it was named, or "" if there is none.
	Path string `json:"-"`
	// Dir is what relative paths are relative to; "" is the working directory.
	Dir string `json:"-"`

	// Schema is for editors: where the file's JSON Schema is.
	Schema  string `json:"$schema,omitempty"`
	Version int    `json:"version"`
	Client  Client `json:"client,omitzero"`
	Server  Server `json:"server,omitzero"`

	// text is the file as it was written, for finding the line of a problem.
	text string
	// legacy says that text is in the legacy shape.
	legacy bool
	// port, if not nil, replaces that of every transport.
	port *int
}

// Client is the part that the wf command reads.
type Client struct {
	Target Target `json:"target,omitzero"`
}

// Target is where a client sends operations: Local or RPCHTTP.
type Target struct {
	// Kind defaults to Local, or to RPCHTTP if there is a URL.
	Kind string `json:"kind,omitempty"`
	// URL is the server's JSON-RPC endpoint; the default is http://127.0.0.1:8765/rpc.
	URL string `json:"url,omitempty"`
	// TimeoutSeconds is how long a call may take beyond its wait_seconds; the default is 30.
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"`
}

// Server is what a server, or a Local client, is built from.
type Server struct {
	// Store holds every part that Stores leaves out.
	Store Store `json:"store,omitzero"`
	// Stores gives a part of the store a place of its own. Its keys are
	// "workflow", "auth", "source_registry", "catalog_cache" and "files", which by default is where "workflow" is.
	Stores map[string]Store `json:"stores,omitempty"`
	// Transports defaults to one of each kind, on 127.0.0.1:8765.
	Transports []Transport       `json:"transports,omitempty"`
	Sources    []core.SourceSpec `json:"sources,omitempty"`
	Limits     core.Limits       `json:"limits,omitzero"`
	// Retention is how long an ended run is kept, such as "720h"; "" keeps it.
	Retention string `json:"retention,omitempty"`
	// EventRetention is how long an event is kept that no unfinished run could take; "" is 30 days.
	EventRetention string `json:"event_retention,omitempty"`
	// ShutdownGrace is how long calls in flight may go on once the server stops; the default is "10s".
	ShutdownGrace string `json:"shutdown_grace,omitempty"`
	// OnAttention is a deployment that is started for each run that fails or is interrupted.
	OnAttention string `json:"on_attention,omitempty"`
	// PublicURL is where senders and people reach the webhook transport's listener, such as
	// "https://wf.example.com". The default is that listener's own address.
	PublicURL string `json:"public_url,omitempty"`
	Access    Access `json:"access,omitzero"`
	TLS       TLS    `json:"tls,omitzero"`
	Log       Log    `json:"log,omitzero"`
}

// Log is how a server writes its log: Format "text" or "json", from Level
// "debug", "info", "warn" or "error" up.
type Log struct {
	Format string `json:"format,omitempty"`
	Level  string `json:"level,omitempty"`
}

// Store is a Filesystem store's Root, or an SQLite or Postgres store's URL.
type Store struct {
	// Kind defaults to Filesystem.
	Kind string `json:"kind,omitempty"`
	// Root defaults to .wf_store in the config's Dir.
	Root string `json:"root,omitempty"`
	URL  string `json:"url,omitempty"`
	// URLEnv names the variable that holds a Postgres store's URL, in place of URL.
	URLEnv string `json:"url_env,omitempty"`
}

// Transport is one front at one address and path.
type Transport struct {
	Kind string `json:"kind"`
	// Host defaults to 127.0.0.1. One that is not loopback needs Access.Tokens or Access.OIDC.
	Host string `json:"host,omitempty"`
	// Port is 8765 if nil, and any free one if 0.
	Port *int `json:"port,omitempty"`
	// Path defaults to the kind's own, such as "/rpc".
	Path string `json:"path,omitempty"`
	// Admin offers the admin tools over MCP to callers whose role is admin.
	Admin bool `json:"admin,omitempty"`
	// Stateless serves MCP without sessions, so that any node can take any request.
	Stateless bool `json:"stateless,omitempty"`
	// Toolset is "core" to offer over MCP only what writing and running a workflow needs. The default is "default".
	Toolset string `json:"toolset,omitempty"`
}

// AdminTokenPath returns the file where a server keeps its admin token, in the
// directory of the workflow role's store; for Postgres, in .wf_store.
func (c *Config) AdminTokenPath() string {
	r := resolver{dir: c.Dir}
	store, overridden := c.Server.Stores["workflow"]
	if !overridden {
		store = c.Server.Store
	}
	store = r.store(store, "")
	dir := store.Root
	switch store.Kind {
	case SQLite:
		dir = filepath.Dir(store.URL)
	case Postgres:
		dir = r.absolute(defaultRoot, "")
	}
	return filepath.Join(dir, "admin.token")
}

// AdminToken returns the admin token, or "" if no server has made one or this
// user may not read it. A server with Access.Tokens or Access.OIDC has none.
func (c *Config) AdminToken() string {
	if c.Server.Access.needsToken() {
		return ""
	}
	token, _ := os.ReadFile(c.AdminTokenPath())
	return strings.TrimSpace(string(token))
}
