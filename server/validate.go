package server

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/sources"
	"github.com/wf/wf/store"
)

const registryRole = "source_registry"

// Validate reports what would keep a server, or one of its sources, from
// starting. It needs no server, makes no store and connects to no database
// server, but it reads the stored sources if they are in a file. The problems'
// paths point into the current shape of the config, also for a legacy file.
func Validate(ctx context.Context, cfg *config.Config) []diag.Diagnostic {
	cfg, err := cfg.Resolved()
	if err != nil {
		return diag.AsError(err).Diagnostics
	}
	_, unset := storeConfig(cfg)
	_, unprotected := loadSecurity(cfg, slog.Default())
	problems := slices.Concat(unprotected, unset, checkStore(cfg.Server.Store, "/server/store"))
	if o := cfg.Server.Access.OIDC; o != nil && o.Roles == nil && o.DefaultRole == "" {
		problems = append(problems, diag.Warning(diag.InvalidConfig, "/server/access/oidc",
			`everyone who signs in will be refused; give them a role with "roles" or "default_role"`))
	}
	for _, role := range slices.Sorted(maps.Keys(cfg.Server.Stores)) {
		problems = append(problems, checkStore(cfg.Server.Stores[role], "/server/stores/"+role)...)
	}
	setup := sourceOptions(cfg)
	if location, at, exists := findRegistry(cfg); exists {
		stored, release, err := openRegistry(ctx, location)
		if err != nil {
			problems = append(problems, configProblem(at, "can't read the stored sources: %v", err)...)
		} else {
			defer release()
			setup.Registry = stored.Ports().Registry
		}
	}
	return append(problems, sources.Validate(ctx, setup)...)
}

// checkStore looks at the path of a store, if it has one. A path that doesn't exist yet is fine.
func checkStore(s config.Store, at string) []diag.Diagnostic {
	switch s.Kind {
	case config.Filesystem:
		return checkStorePath(s.Root, at+"/root", true)
	case config.SQLite:
		return checkStorePath(s.URL, at+"/url", false)
	}
	return nil
}

func checkStorePath(path, at string, wantDir bool) []diag.Diagnostic {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return configProblem(at, "can't use the store: %v", err)
	case wantDir && !info.IsDir():
		return configProblem(at, "can't use the store: %s is a file, not a directory", path)
	case !wantDir && info.IsDir():
		return configProblem(at, "can't use the store: %s is a directory, not a file", path)
	}
	return nil
}

// findRegistry returns the store of the stored sources, its pointer in the
// config, and whether it is a file that exists.
func findRegistry(cfg *config.Config) (location config.Store, at string, exists bool) {
	location = cfg.Server.Store
	at = "/server/store"
	if own, ok := cfg.Server.Stores[registryRole]; ok {
		location = own
		at = "/server/stores/" + registryRole
	}
	switch location.Kind {
	case config.Filesystem:
		exists = isRegularFile(filepath.Join(location.Root, registryRole+".db"))
	case config.SQLite:
		exists = isRegularFile(location.URL)
	}
	return location, at, exists
}

func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// openRegistry puts the other roles in a temporary directory, so that the
// config's are neither made nor upgraded. release closes the store and removes the directory.
func openRegistry(ctx context.Context, location config.Store) (stored *store.Store, release func(), err error) {
	scratch, err := os.MkdirTemp("", "wf-validate-")
	if err != nil {
		return nil, nil, err
	}
	registry := store.Location{Kind: location.Kind, Root: location.Root, URL: location.URL}
	stored, err = store.Open(ctx, store.Config{
		Default: store.Location{Kind: config.Filesystem, Root: scratch},
		Roles:   map[string]store.Location{registryRole: registry},
	})
	if err != nil {
		_ = os.RemoveAll(scratch)
		return nil, nil, err
	}
	release = func() {
		_ = stored.Close() // It was only read.
		_ = os.RemoveAll(scratch)
	}
	return stored, release, nil
}
