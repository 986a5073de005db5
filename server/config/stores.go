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

// storeRoles are the parts of the store that can each have a place of their own.
var storeRoles = []string{"workflow", "auth", "source_registry", "catalog_cache", "files"}

func (r *resolver) roles(written map[string]Store, at jsontext.Pointer) map[string]Store {
	resolved := maps.Clone(written)
	for _, role := range slices.Sorted(maps.Keys(written)) {
		at := string(at.AppendToken(role))
		if !slices.Contains(storeRoles, role) {
			r.report(at, "unknown part of the store %q%s", role, diag.Hint(role, storeRoles))
		}
		resolved[role] = r.store(written[role], at)
	}
	return resolved
}

func (r *resolver) store(s Store, at string) Store {
	s.Kind = cmp.Or(s.Kind, Filesystem)
	if !r.kind(s.Kind, at, Filesystem, SQLite, Postgres) {
		return s
	}
	if s.Kind == Postgres {
		r.postgres(s, at)
		return s
	}
	if s.URLEnv != "" {
		r.report(at+"/url_env", `only a store whose "kind" is %q has a "url_env"`, Postgres)
		return s
	}
	if s.Kind == Filesystem {
		return r.filesystem(s, at)
	}
	return r.sqlite(s, at)
}

func (r *resolver) filesystem(s Store, at string) Store {
	if s.URL != "" {
		r.report(at+"/url",
			`a filesystem store has a "root"; the kinds that have a "url" are %q and %q`, SQLite, Postgres)
		return s
	}
	s.Root = r.absolute(cmp.Or(s.Root, defaultRoot), at+"/root")
	return s
}

// sqlite replaces the store's URL with the absolute path of its file.
func (r *resolver) sqlite(s Store, at string) Store {
	if s.Root != "" {
		r.report(at+"/root", `an sqlite store has a "url"; the kind that has a "root" is %q`, Filesystem)
		return s
	}
	path, ok := sqlitePath(s.URL)
	if !ok {
		r.report(at+"/url",
			`"url" must name a file and have no options, such as "wf.db" or "sqlite:///var/lib/wf/wf.db"`)
	}
	s.URL = r.absolute(path, at+"/url")
	return s
}

// postgres never repeats the URL, which may hold a password.
func (r *resolver) postgres(s Store, at string) {
	hasURL := s.URL != ""
	hasURLEnv := s.URLEnv != ""
	switch {
	case s.Root != "":
		r.report(at+"/root",
			`a postgres store has a "url" or a "url_env"; the kind that has a "root" is %q`, Filesystem)
	case hasURL == hasURLEnv:
		r.report(at, `a postgres store needs one of "url" and "url_env"`)
	case hasURLEnv:
		r.variable(s.URLEnv, at, "url_env", "WF_DATABASE_URL")
	case strings.HasPrefix(s.URL, "$"):
		r.report(at+"/url",
			`"url" is taken as written; to read it from the environment, give the variable's name as "url_env"`)
	}
}

// sqlitePath returns the file that a plain path, an sqlite: URL or a file: URL
// names. ok is false if it names none, or has options.
func sqlitePath(written string) (path string, ok bool) {
	scheme, rest, _ := strings.Cut(written, ":")
	if scheme != "sqlite" && scheme != "file" {
		return written, namesFile(written)
	}
	path, _ = url.PathUnescape(strings.TrimPrefix(rest, "//")) // A bad escape gives "", which names no file.

	// SQLAlchemy writes a relative path after three slashes. So the first slash is
	// dropped where a path from the root can't be meant: "/wf.db", "/./a/wf.db", "/C:/wf.db".
	unrooted := strings.TrimPrefix(path, "/")
	isRelative := !strings.Contains(unrooted, "/") || strings.HasPrefix(unrooted, ".")
	if isRelative || filepath.IsAbs(unrooted) {
		path = unrooted
	}
	hasOptions := strings.Contains(rest, "?")
	return path, namesFile(path) && !hasOptions
}

func namesFile(path string) bool {
	return path != "" && path != ":memory:" && !strings.Contains(path, "://")
}

// absolute resolves a path from the config's directory, or with ~/ from the home directory.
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
