package server

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/store"
)

// storeConfig says where each store is. It reads each url_env here rather than
// in the Config, so that a Config never holds a password and can be shown.
func storeConfig(cfg *config.Config) (store.Config, []diag.Diagnostic) {
	fallback, problems := locateStore(cfg.Server.Store, "/server/store")
	located := store.Config{Default: fallback, Roles: map[string]store.Location{}}
	for _, role := range slices.Sorted(maps.Keys(cfg.Server.Stores)) {
		location, unset := locateStore(cfg.Server.Stores[role], "/server/stores/"+role)
		located.Roles[role] = location
		problems = append(problems, unset...)
	}
	return located, problems
}

// locateStore takes a store, and its JSON Pointer in the config.
func locateStore(s config.Store, at string) (store.Location, []diag.Diagnostic) {
	location := store.Location{Kind: s.Kind, Root: s.Root, URL: s.URL}
	if s.URLEnv == "" {
		return location, nil
	}
	location.URL = strings.TrimSpace(os.Getenv(s.URLEnv))
	if location.URL == "" {
		return location, configProblem(at+"/url_env", "$%s is not set; it must hold the database's URL", s.URLEnv)
	}
	return location, nil
}

// configProblem returns a list of one problem.
func configProblem(at, format string, args ...any) []diag.Diagnostic {
	return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, at, format, args...)}
}
