package sqlite

// RunIsSupported returns a condition on a row of runs: $1, a list of features
// joined by commas, has all that the run needs. It always holds if $1 is NULL.
func (*File) RunIsSupported() string {
	// SQLite can split a text only by way of a JSON array.
	return `(needs IS NULL OR NOT EXISTS (
		SELECT 1 FROM json_each('[' || replace(json_quote(needs), ',', '","') || ']') AS needed
		WHERE instr(',' || $1 || ',', ',' || needed.value || ',') = 0))`
}
