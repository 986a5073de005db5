package postgres

// RunIsSupported returns a condition on a row of runs: $1, a list of features
// joined by commas, has all that the run needs. It always holds if $1 is NULL.
func (*DB) RunIsSupported() string {
	return `coalesce(string_to_array(needs, ',') <@ string_to_array($1, ','), TRUE)`
}
