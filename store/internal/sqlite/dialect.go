package sqlite

// RunIsSupported returns a condition on a row of runs: $1, a list of features
// joined by commas, has all that the run needs. It always holds if $1 is NULL.
func (*File) RunIsSupported() string {
	// SQLite can split a text only by way of a JSON array.
	return `(needs IS NULL OR NOT EXISTS (
		SELECT 1 FROM json_each('[' || replace(json_quote(needs), ',', '","') || ']') AS needed
		WHERE instr(',' || $1 || ',', ',' || needed.value || ',') = 0))`
}

// RunMayBeOwned returns a condition that holds for every run with an owner. The
// index runs_owned leaves out the running runs, so runs_by_status supplies those.
func (*File) RunMayBeOwned() string {
	return `n IN (SELECT n FROM runs WHERE status = 'running'
		UNION ALL SELECT n FROM runs WHERE owner IS NOT NULL AND status <> 'running')`
}

// RunIDByStatus returns the plain column, since SQLite picks the right index by itself.
func (*File) RunIDByStatus() string { return `id` }

// RunIDByDeployment returns the plain column too.
func (*File) RunIDByDeployment() string { return `id` }

// NewestRunIDs returns one arm of a UNION ALL: the ids below $1 of the runs that
// match the condition. An arm needs no limit, because SQLite merges the arms as
// their rows come, and stops at the limit of the whole.
func (*File) NewestRunIDs(condition string) string {
	return `SELECT id FROM runs WHERE id < $1 AND ` + condition
}
