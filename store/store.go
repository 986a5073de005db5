// Package store implements the ports of core/record on SQL, with embedded SQLite.
package store

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// Store is an open store. Each one is an owner of runs of its own, also beside
// another in the same process.
type Store struct {
	kind, location, dir string
	// dbs has the database of each role. Roles in one file share one, and a
	// catalog cache that could not be opened has none.
	dbs   map[string]*database
	locks *sqlite.Locks
	cache *cache

	closeOnce sync.Once
	closeErr  error
}

// Open opens a store, and makes or upgrades it as needed. Several processes may
// do so at once. A store of a newer version, or a file that is no store, is
// refused and left as it is.
func Open(ctx context.Context, config Config) (*Store, error) {
	paths, err := config.paths()
	if err != nil {
		return nil, err
	}
	home := paths[roleWorkflow]
	s := &Store{kind: config.location(roleWorkflow).Kind, location: home, dir: filepath.Dir(home), dbs: map[string]*database{}}
	if s.kind == kindFilesystem {
		s.location = s.dir
	}
	s.cache = &cache{path: paths[roleCache], disposable: config.location(roleCache).Kind == kindFilesystem}
	if err := s.open(ctx, paths); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.locks = sqlite.NewLocks(s.dbs[roleWorkflow].file.Path())
	return s, nil
}

// open looks at every file before it changes any.
func (s *Store) open(ctx context.Context, paths map[string]string) error {
	versions := map[string]int{}
	var cacheErr error
	for _, role := range roles {
		found, err := inspect(ctx, paths[role])
		if role == roleCache && isFault(err) {
			cacheErr = err
		} else if err != nil {
			return err
		}
		versions[role] = found[role]
	}
	for _, role := range []string{roleWorkflow, roleAuth, roleRegistry} {
		if err := s.openRole(ctx, role, paths[role], versions[role]); err != nil {
			return err
		}
	}
	if cacheErr == nil || s.cache.discard(cacheErr) {
		cacheErr = s.openRole(ctx, roleCache, paths[roleCache], versions[roleCache])
	}
	if isFault(cacheErr) {
		slog.Warn("going on without the catalog cache", "cause", cacheErr)
		s.cache.lost.Store(true)
		return nil
	}
	s.cache.db = s.dbs[roleCache]
	s.cache.shared = s.cache.db == s.dbs[roleWorkflow] || s.cache.db == s.dbs[roleRegistry]
	return cacheErr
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
		if db.file.Path() == path {
			return db
		}
	}
	return nil
}

// Ports returns the ports, which work until Close.
func (s *Store) Ports() record.Store {
	db := s.dbs[roleWorkflow]
	return record.Store{
		Kind:        s.kind,
		Location:    s.location,
		Drafts:      drafts{db},
		Artifacts:   artifacts{db},
		Deployments: deployments{db},
		Runs:        runs{db},
		Journal:     journal{db, s.locks},
		Owners:      owners{db, s.locks},
		Requests:    requests{db, s.locks},
		Sweeper:     sweeper{db},
		Registry:    registry{s.dbs[roleRegistry]},
		Cache:       s.cache,
		Backups:     backups{s},
		Calls:       calls{db},
		Triggers:    triggers{db},
		Alerts:      alerts{db},
		Secrets:     secrets{s.dbs[roleAuth]},
	}
}

// KeyFile is where the key of the auth records belongs: beside the auth role's file.
func (s *Store) KeyFile() string {
	return filepath.Join(filepath.Dir(s.dbs[roleAuth].file.Path()), "store.key")
}

// Dir is the directory of the workflow role.
func (s *Store) Dir() string { return s.dir }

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
