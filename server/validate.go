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
// starting. It needs no server and makes no store, but reads the stored sources
// if a file has any; it reaches no database server. Paths point into the config as today's shape has it.
func Validate(ctx context.Context, cfg *config.Config) []diag.Diagnostic {
	cfg, err := cfg.Resolved()
	if err != nil {
		return diag.AsError(err).Diagnostics
	}
	_, unset := storeConfig(cfg)
	_, unprotected := protect(cfg, slog.Default())
	problems := slices.Concat(unprotected, unset, checkStore(cfg.Server.Store, "/server/store"))
	for _, role := range slices.Sorted(maps.Keys(cfg.Server.Stores)) {
		problems = append(problems, checkStore(cfg.Server.Stores[role], "/server/stores/"+role)...)
	}
	setup := sourceOptions(cfg)
	if location, at, exists := findRegistry(cfg); exists {
		stored, release, err := openRegistry(ctx, location)
		defer release()
		if err != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, at, "can't read the stored sources: %v", err))
		} else {
			setup.Registry = stored.Ports().Registry
		}
	}
	return append(problems, sources.Validate(ctx, setup)...)
}

func checkStore(s config.Store, at string) []diag.Diagnostic {
	if s.Kind == config.Postgres {
		return nil
	}
	path, key, wantDir, wrong := s.Root, "/root", true, "a file, not a directory"
	if s.Kind == config.SQLite {
		path, key, wantDir, wrong = s.URL, "/url", false, "a directory, not a file"
	}
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, at+key, "can't use the store: %v", err)}
	}
	if err == nil && info.IsDir() != wantDir {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, at+key, "can't use the store: %s is %s", path, wrong)}
	}
	return nil
}

// findRegistry returns the registry's store, and its pointer in the config.
func findRegistry(cfg *config.Config) (location config.Store, at string, exists bool) {
	location, at = cfg.Server.Store, "/server/store"
	if own, ok := cfg.Server.Stores[registryRole]; ok {
		location, at = own, "/server/stores/"+registryRole
	}
	file := location.URL
	if location.Kind == config.Filesystem {
		file = filepath.Join(location.Root, registryRole+".db")
	}
	info, err := os.Stat(file)
	return location, at, location.Kind != config.Postgres && err == nil && info.Mode().IsRegular()
}

// openRegistry puts the other roles in a temporary directory, so that the
// config's are neither made nor upgraded.
func openRegistry(ctx context.Context, location config.Store) (stored *store.Store, release func(), err error) {
	scratch, err := os.MkdirTemp("", "wf-validate-")
	if err != nil {
		return nil, func() {}, err
	}
	stored, err = store.Open(ctx, store.Config{
		Default: store.Location{Kind: config.Filesystem, Root: scratch},
		Roles:   map[string]store.Location{registryRole: {Kind: location.Kind, Root: location.Root, URL: location.URL}},
	})
	return stored, func() {
		if stored != nil {
			_ = stored.Close() // It was only read.
		}
		_ = os.RemoveAll(scratch)
	}, err
}
