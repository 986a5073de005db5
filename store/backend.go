package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

// backend is an SQLite file or a PostgreSQL database. Whatever differs between
// the two is a method of one of these interfaces.
type backend interface {
	connection
	rowSource
	session
	dialect
	announcer
	ownership
	administration
}

// connection is the backend as a whole.
type connection interface {
	// Name is the file's path, or the database's URL without credentials.
	Name() string
	// WrapError adds the name to an error of the database, and marks one that may
	// be temporary as record.ErrUnavailable. It returns any other error as it is.
	WrapError(error) error
	// StopWaiting comes before Close. It ends any wait for the database to come back.
	StopWaiting()
	Close() error
}

// rowSource reads what is committed.
type rowSource interface {
	// Read visits the rows of a query, until visit returns an error.
	Read(ctx context.Context, query string, values args, visit func(row) error) error
}

// session is the writer's connection. Unless a method says otherwise, it is for
// one goroutine at a time. After an error in a transaction, only Rollback may follow.
type session interface {
	transactions
	statements
}

type transactions interface {
	// HasSharedWrites reports whether a transaction that is not exclusive can run
	// beside those of other processes. The answer never changes.
	HasSharedWrites() bool
	// Outage returns an error while a write should fail at once and not wait for
	// the writer. It is safe for concurrent use.
	Outage() error
	// Begin starts a transaction. No other process writes during an exclusive one.
	// It reports whether, since the last transaction, another process may have
	// changed artifacts or deployments, and may have taken runs from this one.
	Begin(exclusive bool) (definitionsChanged, runsTaken bool, err error)
	Commit() error
	// MayHaveCommitted reports whether an error of Commit leaves the outcome unknown.
	MayHaveCommitted(error) bool
	Rollback()
	// Maintain follows each group commit, with the number of writes in it.
	Maintain(writes int)
}

// statements run in the open transaction.
type statements interface {
	// Query visits the rows of a query, until visit returns an error.
	Query(query string, values args, visit func(row) error) error
	// Exec reports whether the statement changed a row.
	Exec(query string, values args) (changed bool, err error)
	// Defer may leave a statement, and its error, to the next call.
	Defer(query string, values args) error
	// Insert returns the column n of the row that it added, or 0 if it added none.
	Insert(query string, values args) (n int64, err error)
	// ReserveRunNumber returns a value of runs.n that no other row will get, so that
	// a run's INSERT can be deferred. It returns 0 where Defer saves nothing.
	ReserveRunNumber() (int64, error)
}

// dialect supplies the pieces of SQL that the databases can't share.
type dialect interface {
	// RunIsSupported is a condition on a row of runs: $1, a list of features joined
	// by commas, has all that the run needs. It always holds if $1 is NULL.
	RunIsSupported() string
	// RunMayBeOwned is a condition on a row of runs that holds for all that have an
	// owner. A query by owner needs it to use an index.
	RunMayBeOwned() string
	// RunIDByStatus is the column runs.id, written so that a query which compares
	// and sorts by it uses the index runs_by_status or runs_asking.
	RunIDByStatus() string
	// RunIDByDeployment is the same for the index runs_by_deployment.
	RunIDByDeployment() string
	// NewestRunIDs is one arm of a UNION ALL. It selects the ids below $1 of the
	// runs that match a condition on runs_by_deployment. Only the highest $2 are needed.
	NewestRunIDs(condition string) string
}

// announcer tells other processes what a transaction did, if it commits. A
// backend whose processes poll does nothing.
type announcer interface {
	// AnnounceRelease says that the run has no owner, and is in that state.
	AnnounceRelease(run string, epoch int64, state record.RunState)
	// AnnounceRequest says that a request waits for the owner of some run.
	AnnounceRequest()
}

// ownership knows the processes that own runs.
type ownership interface {
	// Join makes this store an owner, if it is none yet, and returns its name.
	Join() (string, error)
	// Self is that name. It may be "" before Join.
	Self() string
	Alive(owner string) (bool, error)
	// Evict reports whether the owner's runs may be taken, and if so makes sure
	// that the owner finds out. It is called in an exclusive transaction.
	Evict(owner string) (bool, error)
	// clusterPorts returns the ports that depend on how due runs reach a process.
	// It is given the Owners that polls. The Cluster is nil if there can be none.
	clusterPorts(polling *owners) (record.Owners, record.Cluster)
	// turns is nil where there can be no Cluster.
	turns() record.Turns
	// servers is nil where there is a Cluster, whose nodes are the servers.
	servers() record.Servers
}

// administration is what the operator's commands need.
type administration interface {
	// keyFile is where the key of the auth records belongs, or "" for nowhere.
	keyFile() string
	// checkNotCopied returns an error if Copy has moved the runs elsewhere.
	checkNotCopied() error
	// snapshot starts a backup.
	snapshot(ctx context.Context) (snapshot, error)
	// Reclaim calls remove, which deletes runs, and does what it can for that to
	// work on a full disk. It may call remove again after an error.
	Reclaim(remove func() error) error
}

// snapshot writes the roles of one database as they all were at one moment.
type snapshot interface {
	// writeRole makes the new SQLite file target. The files are complete only once
	// every role has been written, in the order of the list roles.
	writeRole(ctx context.Context, role, target string) error
	close()
}
