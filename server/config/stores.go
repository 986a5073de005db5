package config

import (
	"cmp"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/wf/wf/core/diag"
)

const defaultRoot = ".wf_store"

var storeRoles = []string{"workflow", "auth", "source_registry", "catalog_cache"}

func (r *resolver) roles(written map[string]Store, at jsontext.Pointer) map[string]Store {
	resolved := maps.Clone(written)
	for _, role := range slices.Sorted(maps.Keys(written)) {
		at := string(at.AppendToken(role))
		if !slices.Contains(storeRoles, role) {
			r.report(at, "unknown role %q%s", role, diag.Hint(role, storeRoles))
		}
		resolved[role] = r.store(written[role], at)
	}
	return resolved
}

func (r *resolver) store(s Store, at string) Store {
	s.Kind = cmp.Or(s.Kind, Filesystem)
	switch {
	case !r.kind(s.Kind, at, Filesystem, SQLite, Postgres):
	case s.Kind == Postgres:
		r.postgres(s, at)
	case s.URLEnv != "":
		r.report(at+"/url_env", `only a store whose "kind" is %q has a "url_env"`, Postgres)
	case s.Kind == Filesystem && s.URL != "":
		r.report(at+"/url", `a filesystem store has a "root"; the kinds that have a "url" are %q and %q`, SQLite, Postgres)
	case s.Kind == Filesystem:
		s.Root = r.absolute(cmp.Or(s.Root, defaultRoot), at+"/root")
	case s.Root != "":
		r.report(at+"/root", `an sqlite store has a "url"; the kind that has a "root" is %q`, Filesystem)
	default:
		s.URL = r.absolute(r.sqliteFile(s.URL, at+"/url"), at+"/url")
	}
	return s
}

// postgres never repeats the URL, which may hold a password.
func (r *resolver) postgres(s Store, at string) {
	switch {
	case s.Root != "":
		r.report(at+"/root", `a postgres store has a "url" or a "url_env"; the kind that has a "root" is %q`, Filesystem)
	case (s.URL == "") == (s.URLEnv == ""):
		r.report(at, `a postgres store needs one of "url" and "url_env"`)
	case s.URL == "":
		r.variable(s.URLEnv, at, "url_env", "WF_DATABASE_URL")
	case strings.HasPrefix(s.URL, "$"):
		r.report(at+"/url", `"url" is taken as written; to read it from the environment, give the variable's name as "url_env"`)
	}
}

// sqliteFile returns the path in a plain path, or an sqlite: or file: URL.
func (r *resolver) sqliteFile(written, at string) string {
	path := written
	scheme, rest, _ := strings.Cut(written, ":")
	if scheme == "sqlite" || scheme == "file" {
		path, _ = url.PathUnescape(strings.TrimPrefix(rest, "//"))
		// SQLAlchemy writes a relative path after three slashes. What can't be
		// meant as a path from the root is taken its way, as is "/C:/wf.db".
		after := strings.TrimPrefix(path, "/")
		if !strings.Contains(after, "/") || strings.HasPrefix(after, ".") || filepath.IsAbs(after) {
			path = after
		}
	}
	if path == "" || path == ":memory:" || strings.Contains(path, "://") || path != written && strings.Contains(rest, "?") {
		r.report(at, `"url" must name a file and have no options, such as "wf.db" or "sqlite:///var/lib/wf/wf.db"`)
	}
	return path
}

func (r *resolver) absolute(path, at string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			r.report(at, "can't resolve %q: %v", path, err)
		}
		path = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		r.report(at, "can't resolve %q: %v", path, err)
	}
	return absolute
}
