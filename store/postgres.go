package store

import (
	"context"
	"errors"
	"slices"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// roleNodes is not a role that users place. Every PostgreSQL database has its
// tables, for the nodes' leases and turns, whichever roles it holds.
const roleNodes = "nodes"

// postgresBackend is the backend of one PostgreSQL database.
type postgresBackend struct{ *postgres.DB }

// openPostgresRoles opens each PostgreSQL database once, for all its roles.
func (s *Store) openPostgresRoles(ctx context.Context, config Config) error {
	for _, role := range allRoles {
		location := config.location(role)
		if location.Kind != kindPostgres || s.dbs[role] != nil {
			continue
		}
		held := config.rolesAt(location)
		node, err := openPostgres(ctx, location.URL, held)
		if err != nil {
			return err
		}
		db := newDatabase(postgresBackend{node})
		for _, role := range held {
			s.dbs[role] = db
		}
	}
	return nil
}

// openPostgres connects to a database and brings the roles that it holds up to date.
func openPostgres(ctx context.Context, url string, held []string) (*postgres.DB, error) {
	return postgres.Open(ctx, url, func(m postgres.Migration) error {
		return migratePostgres(m, held)
	})
}

func migratePostgres(m postgres.Migration, held []string) error {
	if err := checkVersions(m.Name(), m.Versions); err != nil {
		return err
	}
	if slices.Contains(held, roleWorkflow) {
		if err := requireNoOlderNodes(m); err != nil {
			return err
		}
	}
	for _, role := range slices.Concat(held, []string{roleNodes}) {
		scripts := migrations(kindPostgres, role)
		pending := scripts[m.Versions[role]:]
		if len(pending) == 0 {
			continue
		}
		if err := m.Apply(role, len(scripts), pending); err != nil {
			return err
		}
	}
	if slices.Contains(held, roleWorkflow) {
		return m.SetUpQueue()
	}
	return nil
}

func (b postgresBackend) clusterPorts(polling *owners) (record.Owners, record.Cluster) {
	return newNodeOwners(polling, b.DB), b.DB
}

func (b postgresBackend) turns() record.Turns { return b.Turns() }

func (postgresBackend) servers() record.Servers { return nil }

// keyFile returns none, because the nodes share no disk.
func (postgresBackend) keyFile() string { return "" }

// checkNotCopied finds nothing, because Copy only reads SQLite files.
func (postgresBackend) checkNotCopied() error { return nil }

func (b postgresBackend) snapshot(ctx context.Context) (snapshot, error) {
	rows, err := b.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return postgresSnapshot{node: b.DB, rows: rows}, nil
}

// postgresSnapshot copies the rows that one long transaction sees.
type postgresSnapshot struct {
	node *postgres.DB
	rows *postgres.Snapshot
}

func (s postgresSnapshot) writeRole(ctx context.Context, role, target string) (err error) {
	tables, err := s.node.Tables(ctx, roleTables(role))
	if err != nil {
		return err
	}
	realPath, err := sqlite.Create(target)
	if err != nil {
		return err
	}
	file, err := openFile(ctx, realPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.close()) }()
	if err := file.migrate(ctx, role, 0); err != nil {
		return err
	}
	return file.write(ctx, func(tx *tx) error {
		for _, table := range tables {
			if _, err := copyTable(ctx, tx, s.rows, table); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s postgresSnapshot) close() { s.rows.Close() }
