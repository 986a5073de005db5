// Package store implements the ports of core/record on SQL, with embedded
// SQLite or with PostgreSQL.
package store

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// Store is an open store. Each one is an owner of runs of its own, also beside
// another in the same process.
type Store struct {
	kind, location string
	// dbs has the database of each role. Roles in one file share one, and a
	// catalog cache that could not be opened has none.
	dbs map[string]*database
	// locks is nil where the workflow role is on PostgreSQL.
	locks *sqlite.Locks
	cache *cache

	closeOnce sync.Once
	closeErr  error
}

// Open opens a store, and makes or upgrades it as needed. Several processes may
// do so at once. A store of a newer version, or a file that is no store, is
// refused and left as it is.
func Open(ctx context.Context, config Config) (*Store, error) {
	s, err := openAny(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := refuseMoved(s.dbs[roleWorkflow]); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// openAny also opens a store that has been copied.
func openAny(ctx context.Context, config Config) (*Store, error) {
	paths, err := config.paths()
	if err != nil {
		return nil, err
	}
	s := &Store{kind: config.location(roleWorkflow).Kind, dbs: map[string]*database{}}
	s.cache = &cache{path: paths[roleCache], disposable: config.location(roleCache).Kind == kindFilesystem}
	if err = s.openShared(ctx, config); err == nil {
		err = s.openFiles(ctx, paths)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.cache.db = s.dbs[roleCache]
	s.cache.shared = slices.ContainsFunc(roles, func(role string) bool { return role != roleCache && s.dbs[role] == s.cache.db })
	home := s.dbs[roleWorkflow]
	if s.location = cmp.Or(paths[roleWorkflow], home.backend.Name()); s.kind == kindFilesystem {
		s.location = filepath.Dir(s.location)
	}
	if home.file != nil {
		s.locks = sqlite.NewLocks(home.file.Name())
	}
	return s, nil
}

// openShared opens each PostgreSQL database once, for all its roles.
func (s *Store) openShared(ctx context.Context, config Config) error {
	for _, role := range roles {
		location := config.location(role)
		if location.Kind != kindPostgres || s.dbs[role] != nil {
			continue
		}
		there := slices.DeleteFunc(slices.Clone(roles), func(other string) bool { return config.location(other) != location })
		node, err := postgres.Open(ctx, location.URL, func(m postgres.Migration) error { return migrateShared(m, there) })
		if err != nil {
			return err
		}
		db := newDatabase(node)
		for _, role := range there {
			s.dbs[role] = db
		}
	}
	return nil
}

// openFiles looks at every file before it changes any.
func (s *Store) openFiles(ctx context.Context, paths map[string]string) error {
	filed := slices.DeleteFunc(slices.Clone(roles), func(role string) bool { return paths[role] == "" })
	versions := map[string]int{}
	var cacheErr error
	for _, role := range filed {
		found, err := inspect(ctx, paths[role])
		if role == roleCache && isFault(err) {
			cacheErr = err
		} else if err != nil {
			return err
		}
		versions[role] = found[role]
	}
	for _, role := range filed {
		if role == roleCache {
			return s.openCache(ctx, versions[role], cacheErr)
		} else if err := s.openRole(ctx, role, paths[role], versions[role]); err != nil {
			return err
		}
	}
	return nil
}

// openCache does without a file that can't be used. It comes after the other roles.
func (s *Store) openCache(ctx context.Context, version int, err error) error {
	if err == nil || s.cache.discard(err) {
		err = s.openRole(ctx, roleCache, s.cache.path, version)
	}
	if isFault(err) {
		slog.Warn("going on without the catalog cache", "cause", err)
		s.cache.lost.Store(true)
		return nil
	}
	return err
}

// isFault tells a file that can't be used from one that must not be.
func isFault(err error) bool {
	return errors.Is(err, sqlite.ErrDamaged) || errors.Is(err, record.ErrUnavailable)
}

func (s *Store) openRole(ctx context.Context, role, path string, version int) error {
	path, err := sqlite.Create(path)
	if err != nil {
		return err
	}
	db := s.opened(path)
	if db == nil {
		file, err := sqlite.Open(ctx, path)
		if err != nil {
			return err
		}
		db = newDatabase(file)
	}
	s.dbs[role] = db
	return migrate(ctx, db, role, version)
}

func (s *Store) opened(path string) *database {
	for _, db := range s.dbs {
		if db.backend.Name() == path {
			return db
		}
	}
	return nil
}

// Ports returns the ports, which work until Close.
func (s *Store) Ports() record.Store {
	db := s.dbs[roleWorkflow]
	var present presence = s.locks
	if db.node != nil {
		present = db.node
	}
	ports := record.Store{
		Kind:        s.kind,
		Location:    s.location,
		Drafts:      drafts{db},
		Artifacts:   artifacts{db},
		Deployments: deployments{db},
		Runs:        runs{db},
		Journal:     journal{db, present},
		Owners:      owners{db, present},
		Requests:    requests{db, present},
		Sweeper:     sweeper{db},
		Registry:    registry{s.dbs[roleRegistry]},
		Cache:       s.cache,
		Backups:     backups{s},
		Calls:       calls{db},
		Triggers:    triggers{db},
		Alerts:      alerts{db},
		Secrets:     secrets{s.dbs[roleAuth]},
		Features:    &db.features,
	}
	if db.node != nil {
		ports.Cluster, ports.Owners = db.node, &nodeOwners{owners: owners{db, present}, node: db.node}
	}
	return ports
}

// KeyFile is where the key of the auth records belongs: beside the auth role's
// file. It is "" on PostgreSQL, where every node needs the same key.
func (s *Store) KeyFile() string {
	if file := s.dbs[roleAuth].file; file != nil {
		return keyFile(file.Name())
	}
	return ""
}

func keyFile(authFile string) string { return filepath.Join(filepath.Dir(authFile), "store.key") }

// Close finishes the writes that wait, and makes orphans of the runs that this
// store still owns. Later calls of a port give record.ErrUnavailable.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		for _, db := range s.dbs {
			s.closeErr = errors.Join(s.closeErr, db.close())
		}
		if s.locks != nil {
			s.closeErr = errors.Join(s.closeErr, s.locks.Close())
		}
	})
	return s.closeErr
}
