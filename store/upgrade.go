package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/postgres"
	"github.com/wf/wf/store/internal/sqlite"
)

// A process checks the format only when it opens a store. If the workflow role's
// format rose after that, the process would go on to claim runs that it misreads.
// So that role is upgraded only while no other process has the store open.
//
// Nobody has to record a process's format for this. Each one upgrades a store
// before it uses it, so whoever uses an outdated store is an older wf.

const (
	// fileUpgradeTimeout is how long an outdated file may stay in use before the
	// upgrade is refused. Processes that start together need far less to pick one.
	fileUpgradeTimeout = 3 * time.Second
	// maxFileUpgradePause bounds the pause between two tries.
	maxFileUpgradePause = 100 * time.Millisecond
)

func latestWorkflowFormat() int {
	return len(migrations(kindSQLite, roleWorkflow))
}

// isOutdated reports whether a workflow role of that format needs an upgrade.
// Format 0 is a store that has yet to be made, which nobody can be using.
func isOutdated(format int) bool {
	return 0 < format && format < latestWorkflowFormat()
}

// upgradeRefusedError is given who has the store open, as the end of a sentence.
func upgradeRefusedError(databaseName string, format int, users string) error {
	return fmt.Errorf("%w: %s needs an upgrade from workflow format %d to %d, but is in use by %s. "+
		"Nothing was changed: stop every wf server and command on this store, then start again",
		record.ErrUnavailable, databaseName, format, latestWorkflowFormat(), users)
}

func fileInUseError(path string, format int) error {
	return upgradeRefusedError(path, format, "another process, such as an older wf")
}

// upgradeFile brings the workflow role in a file up to date, or waits for another
// process to do so. The caller must not have the file open.
func upgradeFile(ctx context.Context, path string) error {
	deadline := time.Now().Add(fileUpgradeTimeout)
	for {
		err := tryUpgradeFile(ctx, path)
		if !errors.Is(err, sqlite.ErrInUse) {
			return err
		}
		// The pause is random, so that processes that start together stop colliding.
		time.Sleep(rand.N(maxFileUpgradePause))

		// If another process is upgrading the file, this waits for it.
		versions, err := inspectFile(ctx, path)
		if err != nil {
			return err
		}
		if !isOutdated(versions[roleWorkflow]) {
			return nil
		}
		if time.Now().After(deadline) {
			return fileInUseError(path, versions[roleWorkflow])
		}
	}
}

// tryUpgradeFile gives sqlite.ErrInUse if another process has the file open. It
// holds the lock until it has committed, so that no older wf gets in meanwhile.
func tryUpgradeFile(ctx context.Context, path string) (err error) {
	file, err := sqlite.TryLockExclusive(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()

	// Another process may have upgraded the file since it was inspected.
	var format int
	err = file.Read(ctx, `SELECT version FROM schema_versions WHERE role = $1`, args{roleWorkflow},
		func(r row) error { return r.Scan(&format) })
	if err != nil {
		return err
	}
	if !isOutdated(format) {
		return checkVersion(path, roleWorkflow, format)
	}
	scripts := migrations(kindSQLite, roleWorkflow)
	if err := file.Apply(ctx, roleWorkflow, len(scripts), scripts[format:]); err != nil {
		return fmt.Errorf("upgrading the workflow role from format %d: %w", format, err)
	}
	return nil
}

// requireNoOlderNodes refuses a database whose workflow role is outdated, while
// any node uses it.
func requireNoOlderNodes(m postgres.Migration) error {
	format := m.Versions[roleWorkflow]
	hasNodesTable := m.Versions[roleNodes] > 0
	if !isOutdated(format) || !hasNodesTable {
		return nil
	}
	nodes, err := m.LiveNodes()
	if err != nil {
		return err
	}
	if len(nodes) == 0 {
		return nil
	}
	var descriptions []string
	for _, node := range nodes {
		descriptions = append(descriptions, describeNode(node))
	}
	return upgradeRefusedError(m.Name(), format, strings.Join(descriptions, " and "))
}

func describeNode(node record.Node) string {
	if node.Version == "" { // Only a server records its version.
		return fmt.Sprintf("a wf command (host %s, pid %d)", node.Host, node.PID)
	}
	return fmt.Sprintf("a wf server (host %s, pid %d, version %s)", node.Host, node.PID, node.Version)
}
