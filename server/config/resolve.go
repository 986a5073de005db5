package config

import (
	"cmp"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/duration"
	"github.com/wf/wf/internal/weburl"
)

const (
	defaultTargetURL      = "http://127.0.0.1:8765/rpc"
	defaultTimeoutSeconds = 30
	defaultShutdownGrace  = "10s"
)

// Resolved checks the config, and returns a copy with every default filled in
// and every file's path absolute. It reads none of the variables that the config
// names. Resolving twice changes nothing.
func (c *Config) Resolved() (*Config, error) {
	r := resolver{dir: c.Dir}
	out := *c
	out.Dir = r.absolute(".", "")
	out.Version = cmp.Or(c.Version, 1)
	if out.Version != 1 {
		r.report("/version", `"version" is %d, and this wf reads only version 1`, c.Version)
	}
	out.Client.Target = r.target(c.Client.Target, "/client/target")
	out.Server.Store = r.store(c.Server.Store, "/server/store")
	out.Server.Stores = r.roles(c.Server.Stores, "/server/stores")
	out.Server.Transports = r.transports(c.Server.Transports, c.port, "/server/transports")
	out.Server.Limits = r.limits(c.Server.Limits, "/server/limits")
	out.Server.Access = r.access(c.Server.Access, "/server/access")
	out.Server.TLS = r.tls(c.Server.TLS, "/server/tls")
	out.Server.Log = r.log(c.Server.Log, "/server/log")
	out.Server.ShutdownGrace = r.shutdownGrace(c.Server.ShutdownGrace, "/server/shutdown_grace")
	out.Server.PublicURL = r.publicURL(c.Server.PublicURL, "/server/public_url")
	r.retention(c.Server.Retention, "retention")
	r.retention(c.Server.EventRetention, "event_retention")
	if len(r.problems) > 0 {
		return nil, c.Refusal(r.problems)
	}
	return &out, nil
}

// resolver collects the problems of one config. Each of its methods takes a value
// and that value's JSON Pointer (at), and returns the value with its defaults.
type resolver struct {
	dir      string
	problems []diag.Diagnostic
}

func (r *resolver) report(at, format string, args ...any) {
	r.problems = append(r.problems, diag.Problem(diag.InvalidConfig, at, format, args...))
}

// kind reports whether an object's "kind" is a known one, and notes a problem if not.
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
	t.Kind = cmp.Or(t.Kind, Local)
	t.TimeoutSeconds = cmp.Or(t.TimeoutSeconds, defaultTimeoutSeconds)
	r.kind(t.Kind, at, Local, RPCHTTP)
	if t.Kind == Local && t.URL != "" {
		r.report(at+"/url", `a local target has no "url"; the kind that calls a server is %q`, RPCHTTP)
	}
	if t.Kind == RPCHTTP {
		t.URL = cmp.Or(t.URL, defaultTargetURL)
		if !isHTTPURL(t.URL) {
			r.report(at+"/url", `"url" must be an http or https URL, such as %q`, defaultTargetURL)
		}
	}
	if t.TimeoutSeconds < 0 || t.TimeoutSeconds > 1e9 {
		r.report(at+"/timeout_seconds", `"timeout_seconds" must be between 0 and 1e9, not %v`, t.TimeoutSeconds)
	}
	return t
}

func isHTTPURL(written string) bool {
	u, err := url.Parse(written)
	return err == nil && u.Host != "" && weburl.IsHTTP(u)
}

func (r *resolver) publicURL(written, at string) string {
	if written != "" && (!isHTTPURL(written) || strings.ContainsAny(written, "?#@ ")) {
		r.report(at, `"public_url" must be an http or https URL with no user or query, such as "https://wf.example.com"`)
	}
	return strings.TrimRight(written, "/")
}

// limits goes through the fields by reflection, so that a new limit is checked too. All are integers.
func (r *resolver) limits(limits core.Limits, at string) core.Limits {
	for field, value := range reflect.ValueOf(limits).Fields() {
		if value.Int() < 0 {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			r.report(at+"/"+key, "%q must be positive, not %d", key, value.Int())
		}
	}
	r.memoryLimit(limits.MaxMemory, "max_memory", at)
	r.memoryLimit(limits.MaxRunMemory, "max_run_memory", at)
	return limits.WithDefaults()
}

// memoryLimit refuses a number so small that megabytes must have been meant.
func (r *resolver) memoryLimit(bytes int, key, at string) {
	const least = 1_000_000
	if 0 < bytes && bytes < least {
		r.report(at+"/"+key, "%q is in bytes, and must be at least %d, not %d", key, least, bytes)
	}
}

func (r *resolver) shutdownGrace(grace, at string) string {
	grace = cmp.Or(grace, defaultShutdownGrace)
	if length, err := duration.Parse(grace); err != nil || length < 0 {
		r.report(at, `"shutdown_grace" must be a duration that is not negative, such as "5m", not %q`, grace)
	}
	return grace
}

func (r *resolver) retention(retention, key string) {
	if retention == "" {
		return
	}
	if length, err := duration.Parse(retention); err != nil || length <= 0 {
		r.report("/server/"+key, `%q must be a positive duration, such as "12h" or "30d", not %q`, key, retention)
	}
}
