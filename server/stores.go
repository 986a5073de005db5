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

// storeConfig reads each url_env. Only here is a URL from the environment
// held, so that a Config can be shown.
func storeConfig(cfg *config.Config) (located store.Config, problems []diag.Diagnostic) {
	locate := func(s config.Store, at string) store.Location {
		if s.URLEnv != "" {
			if s.URL = strings.TrimSpace(os.Getenv(s.URLEnv)); s.URL == "" {
				problems = append(problems, diag.Problem(diag.InvalidConfig, at+"/url_env", "$%s is not set; it must hold the database's URL", s.URLEnv))
			}
		}
		return store.Location{Kind: s.Kind, Root: s.Root, URL: s.URL}
	}
	located = store.Config{Default: locate(cfg.Server.Store, "/server/store"), Roles: map[string]store.Location{}}
	for _, role := range slices.Sorted(maps.Keys(cfg.Server.Stores)) {
		located.Roles[role] = locate(cfg.Server.Stores[role], "/server/stores/"+role)
	}
	return located, problems
}
