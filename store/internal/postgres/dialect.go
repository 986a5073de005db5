package postgres

// RunIsSupported returns a condition on a row of runs: $1, a list of features
// joined by commas, has all that the run needs. It always holds if $1 is NULL.
func (*DB) RunIsSupported() string {
	return `coalesce(string_to_array(needs, ',') <@ string_to_array($1, ','), TRUE)`
}

// RunMayBeOwned returns a condition that holds for every run with an owner.
func (*DB) RunMayBeOwned() string { return `owner IS NOT NULL` }

// The indexes on runs give id three different collations, which all sort alike.
// By naming one, a query picks its index. Left to choose, PostgreSQL would walk
// all runs by id.

// RunIDByStatus returns runs.id as the indexes runs_by_status and runs_asking have it.
func (*DB) RunIDByStatus() string { return `id COLLATE "POSIX"` }

// RunIDByDeployment returns runs.id as the indexes runs_by_deployment and runs_by_parent have it.
func (*DB) RunIDByDeployment() string { return `id COLLATE ucs_basic` }

// NewestRunIDs returns one arm of a UNION ALL: the highest $2 ids below $1 of the
// runs that match the condition. Without a limit in each arm, PostgreSQL before
// version 17 would sort all the runs that match.
func (db *DB) NewestRunIDs(condition string) string {
	id := db.RunIDByDeployment()
	return `(SELECT id FROM runs WHERE ` + id + ` < $1 AND ` + condition + ` ORDER BY ` + id + ` DESC LIMIT $2)`
}
