package store

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// Store is an open store. Each one is an owner of runs of its own, also beside
// another in the same process.
type Store struct {
	kind     string
	location string
	// dbs has the database of each role. Roles in one place share one, and a
	// catalog cache that could not be opened has none. Nor have files in a directory.
	dbs   map[string]*database
	cache *cache
	files files

	closeOnce sync.Once
	closeErr  error
}

// Open opens a store, and makes or upgrades it as needed. Several processes may
// do so at once. A store of a newer version, or a file that is no store, is
// refused and left as it is. So is a store that needs an upgrade while an older
// version has it open: that gives record.ErrUnavailable, after a few seconds.
func Open(ctx context.Context, config Config) (*Store, error) {
	s, err := openEvenIfCopied(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := s.dbs[roleWorkflow].backend.checkNotCopied(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func openEvenIfCopied(ctx context.Context, config Config) (*Store, error) {
	paths, err := config.paths()
	if err != nil {
		return nil, err
	}
	s, err := openRoles(ctx, config, paths)
	// Even reading a file takes some disk space, for SQLite's files beside it.
	if isDiskFull(err) && sqlite.GiveUpReserve(paths[roleWorkflow]) {
		return openRoles(ctx, config, paths)
	}
	return s, err
}

// openRoles is given the path of each role that is in a file.
func openRoles(ctx context.Context, config Config, paths map[string]string) (*Store, error) {
	s := &Store{
		kind: config.location(roleWorkflow).Kind,
		dbs:  map[string]*database{},
		cache: &cache{
			path:       paths[roleCache],
			disposable: config.location(roleCache).Kind == kindFilesystem,
		},
	}
	if err := s.openPostgresRoles(ctx, config); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.openFileRoles(ctx, paths); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.cache.db = s.dbs[roleCache]
	s.cache.shared = len(s.rolesIn(s.cache.db)) > 1
	s.files = files{db: s.dbs[roleWorkflow], blobs: directoryBlobs(paths[roleFiles])}
	if db := s.dbs[roleFiles]; db != nil {
		s.files.blobs = chunkBlobs{db}
	}

	// A file is shown by the path that the user gave, with its symbolic links.
	s.location = cmp.Or(paths[roleWorkflow], s.dbs[roleWorkflow].backend.Name())
	if s.kind == kindFilesystem {
		s.location = filepath.Dir(s.location)
	}
	return s, nil
}

// rolesIn returns the roles that a database holds, in the order of the list roles.
func (s *Store) rolesIn(db *database) []string {
	var held []string
	for _, role := range roles {
		if s.dbs[role] == db {
			held = append(held, role)
		}
	}
	return held
}

// Ports returns the ports, which work until Close.
func (s *Store) Ports() record.Store {
	db := s.dbs[roleWorkflow]
	owners, cluster := db.backend.clusterPorts(newOwners(db))
	return record.Store{
		Kind:        s.kind,
		Location:    s.location,
		Drafts:      drafts{db},
		Artifacts:   artifacts{db},
		Deployments: deployments{db},
		Projects:    projects{db},
		History:     history{db},
		Digests:     digests{db},
		Parents:     artifacts{db},
		Runs:        newRuns(db),
		Journal:     journal{db},
		Snapshots:   snapshots{db},
		Owners:      owners,
		Requests:    newRequests(db),
		Sweeper:     newSweeper(db),
		Registry:    registry{s.dbs[roleRegistry]},
		Cache:       s.cache,
		States:      states{db},
		Files:       s.files,
		Events:      events{db},
		Children:    children{db},
		Places:      places{db},
		Search:      search{db},
		Backups:     backups{s},
		Calls:       calls{db},
		Triggers:    triggers{db},
		Deliveries:  triggers{db},
		Alerts:      alerts{db},
		Secrets:     secrets{s.dbs[roleAuth]},
		Cluster:     cluster,
		Servers:     db.backend.servers(),
		Turns:       db.backend.turns(),
		Features:    &db.features,
	}
}

// KeyFile is where the key of the auth records belongs: beside the auth role's
// file. It is "" on PostgreSQL, where every node needs the same key.
func (s *Store) KeyFile() string {
	return s.dbs[roleAuth].backend.keyFile()
}

// Close finishes the writes that wait, and makes orphans of the runs that this
// store still owns. Later calls of a port give record.ErrUnavailable.
func (s *Store) Close() error {
	s.closeOnce.Do(func() {
		for _, db := range s.dbs {
			s.closeErr = errors.Join(s.closeErr, db.close())
		}
	})
	return s.closeErr
}
