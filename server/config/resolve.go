package config

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

// Resolved checks the config, and returns a copy with every default filled in
// and every file's path absolute. It reads no environment variable. Resolving twice changes nothing.
func (c *Config) Resolved() (*Config, error) {
	r := resolver{dir: c.Dir}
	out := *c
	out.Dir = r.absolute(".", "")
	if out.Version = cmp.Or(c.Version, 1); out.Version != 1 {
		r.report("/version", `"version" is %d, and this wf reads only version 1`, c.Version)
	}
	out.Client.Target = r.target(c.Client.Target, "/client/target")
	out.Server.Store = r.store(c.Server.Store, "/server/store")
	out.Server.Stores = r.roles(c.Server.Stores, "/server/stores")
	out.Server.Transports = r.transports(c.Server.Transports, "/server/transports")
	out.Server.Limits = r.limits(c.Server.Limits, "/server/limits")
	out.Server.Access = r.access(c.Server.Access, "/server/access")
	out.Server.TLS = r.tls(c.Server.TLS, "/server/tls")
	out.Server.Log = r.log(c.Server.Log, "/server/log")
	r.retention(c.Server.Retention, "/server/retention")
	if len(r.problems) > 0 {
		return nil, c.Refusal(r.problems)
	}
	return &out, nil
}

// A resolver's methods take a value and its JSON Pointer, collect its problems,
// and return it with its defaults.
type resolver struct {
	dir      string
	problems []diag.Diagnostic
}

func (r *resolver) report(at, format string, args ...any) {
	r.problems = append(r.problems, diag.Problem(diag.InvalidConfig, at, format, args...))
}

func (r *resolver) kind(kind, at string, known ...string) bool {
	switch {
	case slices.Contains(known, kind):
		return true
	case kind == "":
		r.report(at, `"kind" is missing%s`, diag.Hint(kind, known))
	default:
		r.report(at+"/kind", "unknown kind %q%s", kind, diag.Hint(kind, known))
	}
	return false
}

func (r *resolver) target(t Target, at string) Target {
	if t.Kind == "" && t.URL != "" {
		t.Kind = RPCHTTP
	}
	t.Kind, t.TimeoutSeconds = cmp.Or(t.Kind, Local), cmp.Or(t.TimeoutSeconds, 30)
	r.kind(t.Kind, at, Local, RPCHTTP)
	if t.Kind == Local && t.URL != "" {
		r.report(at+"/url", `a local target has no "url"; the kind that calls a server is %q`, RPCHTTP)
	}
	if t.Kind == RPCHTTP {
		const defaultURL = "http://127.0.0.1:8765/rpc"
		t.URL = cmp.Or(t.URL, defaultURL)
		if u, err := url.Parse(t.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			r.report(at+"/url", `"url" must be an http or https URL, such as %q`, defaultURL)
		}
	}
	if t.TimeoutSeconds < 0 || t.TimeoutSeconds > 1e9 {
		r.report(at+"/timeout_seconds", `"timeout_seconds" must be between 0 and 1e9, not %v`, t.TimeoutSeconds)
	}
	return t
}

func (r *resolver) limits(limits core.Limits, at string) core.Limits {
	for field, value := range reflect.ValueOf(limits).Fields() {
		if value.Int() < 0 {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			r.report(at+"/"+key, "%q must be positive, not %d", key, value.Int())
		}
	}
	return limits.WithDefaults()
}

func (r *resolver) retention(retention, at string) {
	if d, _ := time.ParseDuration(retention); retention != "" && d <= 0 {
		r.report(at, `"retention" must be a positive duration in h, m or s, such as "720h" for 30 days, not %q`, retention)
	}
}
