package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
)

// inEmptyDir gives the test a working directory and no $WF_CONFIG.
func inEmptyDir(t *testing.T) string {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("WF_CONFIG", "")
	return dir
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, path string) *config.Config {
	t.Helper()
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(config.Config{})); diff != "" {
		t.Error(diff)
	}
}

func TestDefaults(t *testing.T) {
	dir := inEmptyDir(t)
	same(t, &config.Config{
		Dir: dir, Version: 1,
		Client: config.Client{Target: config.Target{Kind: "local", TimeoutSeconds: 30}},
		Server: config.Server{
			Store: config.Store{Kind: "filesystem", Root: filepath.Join(dir, ".wf_store")},
			Transports: []config.Transport{
				{Kind: "rpc_http", Host: "127.0.0.1", Port: new(8765), Path: "/rpc"},
				{Kind: "mcp_http", Host: "127.0.0.1", Port: new(8765), Path: "/mcp"},
				{Kind: "ui_http", Host: "127.0.0.1", Port: new(8765), Path: "/ui"},
				{Kind: "webhook_http", Host: "127.0.0.1", Port: new(8765), Path: "/hooks"},
				{Kind: "metrics_http", Host: "127.0.0.1", Port: new(8765), Path: "/metrics"},
			},
			Log:    config.Log{Format: "text", Level: "info"},
			Limits: core.Limits{}.WithDefaults(),

			ShutdownGrace: "10s",
		},
	}, load(t, ""))
}

func TestWhichFile(t *testing.T) {
	inEmptyDir(t)
	write(t, "wf.config.json", "{}")
	same(t, "wf.config.json", load(t, "").Path)
	t.Setenv("WF_CONFIG", write(t, "env.json", "{}"))
	same(t, "env.json", load(t, "").Path)
	same(t, "flag.json", load(t, write(t, "flag.json", "{}")).Path)
	t.Setenv("WF_CONFIG", "gone.json")
	if _, err := config.Load(""); err == nil || !strings.Contains(err.Error(), "gone.json") {
		t.Errorf("a named file that is missing gave %v", err)
	}
}

func TestWholeFile(t *testing.T) {
	dir := filepath.Join(inEmptyDir(t), "my projé")
	cfg := load(t, write(t, "my projé/wf.json", "\ufeff{\r\n// A note.\r\n"+`
		"client": {"target": {"url": "http://127.0.0.1:9/rpc", "timeout_seconds": 0.5}},
		"server": {
			"store": {"root": "state"},
			"stores": {"catalog_cache": {"kind": "sqlite", "url": "cache.db"}},
			"transports": [{"kind": "rpc_http", "host": "LocalHost", "port": 0, "path": "api/"}, {"kind": "mcp_http", "host": "[::1]", "admin": true},],
			"sources": [{"kind": "python", "id": "a", "module": "${M}"}],
			"limits": {"max_depth": 5},
			"retention": "720h", "shutdown_grace": "5m", "on_attention": "alert.default", "log": {"format": "JSON"},
			"access": {"tokens": [{"name": "ci", "role": "operator", "token_env": "CI_TOKEN"}], "allowed_hosts": ["WF.example:8443"]},
			"tls": {"cert_file": "tls/cert.pem", "key_file": "tls/key.pem"},
		}}`))
	same(t, config.Target{Kind: "rpc_http", URL: "http://127.0.0.1:9/rpc", TimeoutSeconds: 0.5}, cfg.Client.Target)
	same(t, config.Server{
		Store:  config.Store{Kind: "filesystem", Root: filepath.Join(dir, "state")},
		Stores: map[string]config.Store{"catalog_cache": {Kind: "sqlite", URL: filepath.Join(dir, "cache.db")}},
		Transports: []config.Transport{
			{Kind: "rpc_http", Host: "127.0.0.1", Port: new(0), Path: "/api"},
			{Kind: "mcp_http", Host: "::1", Port: new(8765), Path: "/mcp", Admin: true},
		},
		Sources:   []core.SourceSpec{{ID: "a", Kind: "python", Settings: []byte(`{"module":"${M}"}`)}},
		Limits:    core.Limits{MaxDepth: 5}.WithDefaults(),
		Retention: "720h", ShutdownGrace: "5m", OnAttention: "alert.default", Log: config.Log{Format: "json", Level: "info"},
		Access: config.Access{Tokens: []config.Token{{Name: "ci", Role: "operator", TokenEnv: "CI_TOKEN"}}, AllowedHosts: []string{"wf.example:8443"}},
		TLS:    config.TLS{CertFile: filepath.Join(dir, "tls", "cert.pem"), KeyFile: filepath.Join(dir, "tls", "key.pem")},
	}, cfg.Server)
	again, err := cfg.Resolved()
	if err != nil {
		t.Fatal(err)
	}
	same(t, cfg, again)
}

func TestSQLiteURLs(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.ToSlash(t.TempDir())
	home, _ := os.UserHomeDir()
	for url, want := range map[string]string{
		"wf.db": dir + "/wf.db", "a b/100%?.db": dir + "/a b/100%?.db", "~/wf.db": home + "/wf.db",
		"file:a%20b.db": dir + "/a b.db", "sqlite://d/wf.db": dir + "/d/wf.db",
		"sqlite:///wf.db": dir + "/wf.db", "sqlite:///./d/wf.db": dir + "/d/wf.db",
		elsewhere + "/wf.db": elsewhere + "/wf.db", "file://" + elsewhere + "/wf.db": elsewhere + "/wf.db",
		"sqlite://" + elsewhere + "/wf.db": elsewhere + "/wf.db", "sqlite:///" + elsewhere + "/wf.db": elsewhere + "/wf.db",
	} {
		written := config.Config{Dir: dir, Server: config.Server{Store: config.Store{Kind: "sqlite", URL: url}}}
		if cfg, err := written.Resolved(); err != nil || cfg.Server.Store.URL != filepath.Clean(want) {
			t.Errorf("%s: got %+v, %v; want %s", url, cfg, err, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	inEmptyDir(t)
	server := func(text string) string { return "{\"server\":\n{" + text + "}}" }
	for text, want := range map[string]string{
		"{\n\"a\" 1}":                          `2: column 5: invalid character '1'`,
		"[]":                                   `1: the value must be an object, not a list`,
		"{\n\"sever\": {}}":                    `2: /sever: unknown key "sever"; did you mean "server"?`,
		`{"version": 2}`:                       `1: /version: "version" is 2`,
		`{"client":{"target":{"kind":"mcp"}}}`: `1: /client/target/kind: unknown kind "mcp"; known: local, rpc_http`,
		`{"client":{"target":{"url":"localhost:1"}}}`:                                                                          `1: /client/target/url: "url" must be an http or https URL`,
		`{"client":{"target":{"kind":"local","url":"x"}}}`:                                                                     `1: /client/target/url: a local target has no "url"`,
		`{"client":{"target":{"timeout_seconds":-1}}}`:                                                                         `1: /client/target/timeout_seconds: `,
		server(`"store": {"kind": "sqlight"}`):                                                                                 `2: /server/store/kind: unknown kind "sqlight"`,
		server(`"store": {"url": "a.db"}`):                                                                                     `2: /server/store/url: a filesystem store has a "root"`,
		server(`"store": {"kind": "sqlite", "root": "a"}`):                                                                     `2: /server/store/root: an sqlite store has a "url"`,
		server(`"store": {"kind": "sqlite"}`):                                                                                  `2: /server/store/url: "url" must name a file`,
		server(`"store": {"kind": "sqlite", "url": ":memory:"}`):                                                               `2: /server/store/url: "url" must name a file`,
		server(`"store": {"kind": "sqlite", "url": "file:a?mode=ro"}`):                                                         `2: /server/store/url: "url" must name a file`,
		server(`"store": {"kind": "sqlite", "url": "postgres://h/d"}`):                                                         `2: /server/store/url: "url" must name a file`,
		server(`"stores": {"workflows": {}}`):                                                                                  `2: /server/stores/workflows: unknown part of the store "workflows"; did you mean "workflow"?`,
		server(`"transports": [{}]`):                                                                                           `2: /server/transports/0: "kind" is missing`,
		server(`"transports": [{"kind": "rpc-http"}]`):                                                                         `2: /server/transports/0/kind: unknown kind "rpc-http"; did you mean "rpc_http"`,
		server(`"transports": [{"kind": "rpc_http", "port": "80"}]`):                                                           `2: /server/transports/0/port: "port" must be a whole number, not a string`,
		server(`"transports": [{"kind": "rpc_http", "port": 70000}]`):                                                          `2: /server/transports/0/port: "port" must be between`,
		server(`"transports": [{"kind": "rpc_http", "host": "localhost:1"}]`):                                                  `2: /server/transports/0/host: `,
		server(`"transports": [{"kind": "rpc_http", "path": "/healthz"}]`):                                                     `2: /server/transports/0/path: `,
		server(`"transports": [{"kind": "rpc_http", "path": "/a?b"}]`):                                                         `2: /server/transports/0/path: `,
		server(`"transports": [{"kind": "rpc_http", "admin": true}]`):                                                          `2: /server/transports/0/admin: `,
		server("\"transports\": [{\"kind\": \"rpc_http\"},\n" + `{"kind": "mcp_http", "host": "localhost", "path": "/rpc/"}]`): `3: /server/transports/1: 127.0.0.1:8765/rpc is already served by /server/transports/0`,
		server(`"sources": ["a"]`):                                                                                             `2: /server/sources/0: a source must be an object`,
		server(`"limits": {"max_memory": 512}`):                                                                                `2: /server/limits/max_memory: "max_memory" is in bytes`,
		server(`"limits": {"max_depth": -1}`):                                                                                  `2: /server/limits/max_depth: "max_depth" must be positive`,
		server(`"shutdown_grace": "-1s"`):                                                                                      `2: /server/shutdown_grace: "shutdown_grace" must be a duration`,
		server(`"shutdown_grace": "300"`):                                                                                      `2: /server/shutdown_grace: "shutdown_grace" must be a duration`,
		server(`"retention": "30 days"`):                                                                                       `2: /server/retention: "retention" must be a positive duration`,
		"{\"connections\": [{\"metadata\":\n{\"transport\": \"ws\"}}]}":                                                        `2: /connections/0/metadata/transport: unknown transport "ws"`,
		"{\"connections\": [{\"metadata\":\n{\"comand\": \"x\"}}]}":                                                            `2: /connections/0/metadata/comand: unknown key "comand"; did you mean "command"?`,
	} {
		_, err := config.Load(write(t, "c.json", text))
		refused, ok := errors.AsType[*diag.Error](err)
		if !ok || !strings.HasPrefix(refused.Message, "c.json:"+want) || len(refused.Diagnostics) != 1 || refused.Diagnostics[0].Code != diag.InvalidConfig {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestMistakesInAccessAndPostgresShowNoSecret(t *testing.T) {
	inEmptyDir(t)
	token := func(members string) string { return `"access": {"tokens": [{` + members + `}]}` }
	const good = `"name": "a", "role": "admin", "token_env": "A"`
	oidc := func(members string) string {
		return `"access": {"oidc": {"issuer": "https://id.example", "audience": "wf", ` + members + `}}`
	}
	hosts := func(host string) string {
		return `"access": {"tokens": [{` + good + `}], "allowed_hosts": ["` + host + `"]}`
	}
	for _, c := range [][2]string{
		{token(`"role": "admin", "token_env": "A"`), `access/tokens/0: "name" is missing`},
		{token(`"name": "a", "token_env": "A"`), `access/tokens/0: "role" is missing`},
		{token(`"name": "a", "role": "none", "token_env": "A"`), `access/tokens/0/role: unknown role "none"; known: viewer, operator, author, admin`},
		{token(`"name": "a", "role": "admin"`), `access/tokens/0: "token_env" is missing`},
		{token(`"name": "a", "role": "admin", "token_env": "my-secret"`), `access/tokens/0/token_env: "token_env" must be the name`},
		{token(good + `, "token": "secret"`), `access/tokens/0/token: unknown key "token"`},
		{token(good + `}, {` + good), `access/tokens/1/name: two tokens are named "a"`},
		{`"access": {"allowed_hosts": ["wf.example"]}`, `access/allowed_hosts: "allowed_hosts" needs "tokens"`},
		{`"access": {"oidc": {"audience": "wf"}}`, `access/oidc: "issuer" is missing`},
		{`"access": {"oidc": {"issuer": "https://id.example"}}`, `access/oidc: "audience" is missing`},
		{`"access": {"oidc": {"issuer": "http://id.example", "audience": "wf"}}`, `access/oidc/issuer: "issuer" must be an https URL`},
		{oidc(`"default_role": "authr"`), `access/oidc/default_role: unknown role "authr"; did you mean "author"?`},
		{oidc(`"roles": {"claim": "groups", "map": {"/ops": "root"}}`), `access/oidc/roles/map/~1ops: unknown role "root"`},
		{oidc(`"roles": {"map": {"ops": "admin"}}`), `access/oidc/roles: "claim" is missing`},
		{oidc(`"scopes": ["openid email"]`), `access/oidc/scopes: a scope is one word`},
		{oidc(`"client_secret_env": "A"`), `access/oidc: "client_secret_env" needs "client_id"`},
		{hosts("https://wf.example"), `access/allowed_hosts/0: a host is`},
		{hosts("*.example"), `access/allowed_hosts/0: a host is`},
		{hosts(""), `access/allowed_hosts/0: a host is`},
		{`"tls": {"cert_file": "a"}`, `tls: "tls" needs both`},
		{`"log": {"level": "warning"}`, `log/level: unknown level "warning"`},
		{`"log": {"format": "xml"}`, `log/format: unknown format "xml"`},
		{`"transports": [{"kind": "ui_http", "stateless": true}]`, `transports/0/stateless: `},
		{`"transports": [{"kind": "rpc_http", "toolset": "core"}]`, `transports/0/toolset: `},
		{`"transports": [{"kind": "mcp_http", "toolset": "small"}]`, `transports/0/toolset: `},
		{`"transports": [{"kind": "mcp_http", "toolset": "core", "admin": true}]`, `transports/0/toolset: `},
		{`"store": {"kind": "postgres"}`, `store: a postgres store needs one of`},
		{`"store": {"kind": "postgres", "url": "postgres://u:secret@h/d", "url_env": "A"}`, `store: a postgres store needs one of`},
		{`"store": {"kind": "postgres", "url_env": "postgres://u:secret@h/d"}`, `store/url_env: "url_env" must be the name`},
		{`"store": {"kind": "postgres", "url": "${A}"}`, `store/url: "url" is taken as written`},
		{`"store": {"kind": "postgres", "root": "a"}`, `store/root: a postgres store has`},
		{`"store": {"url": "postgres://u:secret@h/d"}`, `store/url: a filesystem store has`},
		{`"store": {"url_env": "A"}`, `store/url_env: only a store whose "kind" is "postgres"`},
	} {
		_, err := config.Load(write(t, "c.json", `{"server": {`+c[0]+`}}`))
		if err == nil || !strings.HasPrefix(err.Error(), "c.json:1: /server/"+c[1]) || regexp.MustCompile(`\bsecret\b`).MatchString(err.Error()) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s:\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestAdminToken(t *testing.T) {
	for text, file := range map[string]string{
		`{"server": {"store": {"kind": "postgres", "url_env": "A"}}}`: ".wf_store/admin.token",
		`{}`: ".wf_store/admin.token",
		`{"server": {"store": {"kind": "sqlite", "url": "db/wf.db"}}}`: "db/admin.token",
		`{"server": {"stores": {"workflow": {"root": "flows"}}}}`:      "flows/admin.token",
	} {
		inEmptyDir(t)
		cfg := load(t, write(t, "c.json", text))
		same(t, "", cfg.AdminToken())
		if _, err := os.Stat(filepath.Dir(file)); err == nil {
			t.Errorf("asking for the token made %s", filepath.Dir(file))
		}
		write(t, file, "secret\r\n")
		same(t, "secret", cfg.AdminToken())
	}
}
