// Package config reads wf's config file, which docs/config.md describes.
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

	text   string
	legacy bool
}

// Client is the part that the wf command reads.
type Client struct {
	Target Target `json:"target,omitzero"`
}

// Target is where a client sends operations: Local or RPCHTTP.
type Target struct {
	Kind           string  `json:"kind,omitempty"`
	URL            string  `json:"url,omitempty"`
	TimeoutSeconds float64 `json:"timeout_seconds,omitempty"`
}

// Server is what a server, or a Local client, is built from.
type Server struct {
	// Store serves every role that Stores leaves out.
	Store      Store             `json:"store,omitzero"`
	Stores     map[string]Store  `json:"stores,omitempty"`
	Transports []Transport       `json:"transports,omitempty"`
	Sources    []core.SourceSpec `json:"sources,omitempty"`
	Limits     core.Limits       `json:"limits,omitzero"`
	// Retention is how long an ended run is kept, such as "720h"; "" keeps it.
	Retention string `json:"retention,omitempty"`
	// OnAttention is a deployment that is started for each run that fails or is interrupted.
	OnAttention string `json:"on_attention,omitempty"`
	Access      Access `json:"access,omitzero"`
	TLS         TLS    `json:"tls,omitzero"`
	Log         Log    `json:"log,omitzero"`
}

// Log is how a server writes its log: Format "text" or "json", from Level
// "debug", "info", "warn" or "error" up.
type Log struct {
	Format string `json:"format,omitempty"`
	Level  string `json:"level,omitempty"`
}

// Store is a Filesystem store's Root, or an SQLite or Postgres store's URL.
type Store struct {
	Kind string `json:"kind,omitempty"`
	Root string `json:"root,omitempty"`
	URL  string `json:"url,omitempty"`
	// URLEnv names the variable that holds a Postgres store's URL, in place of URL.
	URLEnv string `json:"url_env,omitempty"`
}

// Transport is one front at one address and path.
type Transport struct {
	Kind string `json:"kind"`
	Host string `json:"host,omitempty"`
	// Port is 8765 if nil, and any free one if 0.
	Port *int   `json:"port,omitempty"`
	Path string `json:"path,omitempty"`
	// Admin offers the admin tools over MCP to callers whose role is admin.
	Admin bool `json:"admin,omitempty"`
	// Stateless serves MCP without sessions, so that any node can take any request.
	Stateless bool `json:"stateless,omitempty"`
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
	switch store.Kind {
	case SQLite:
		store.Root = filepath.Dir(store.URL)
	case Postgres:
		store.Root = r.absolute(defaultRoot, "")
	}
	return filepath.Join(store.Root, "admin.token")
}

// AdminToken returns the admin token, or "" if no server has made one or this
// user may not read it. A server with Access.Tokens has none.
func (c *Config) AdminToken() string {
	if len(c.Server.Access.Tokens) > 0 {
		return ""
	}
	token, _ := os.ReadFile(c.AdminTokenPath())
	return strings.TrimSpace(string(token))
}
