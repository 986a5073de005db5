package store

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/wf/wf/store/internal/postgres"
)

// Both databases have the same tables and columns. So Copy, and the backup of a
// PostgreSQL store, can copy rows without knowing what they mean.

// roleTables names the tables of a role. It leaves out run_counts, which each
// database fills by itself as the runs are inserted.
func roleTables(role string) []string {
	createTable := regexp.MustCompile(`CREATE TABLE (\w+)`)
	scripts := strings.Join(migrations(kindPostgres, role), "")
	var names []string
	for _, match := range createTable.FindAllStringSubmatch(scripts, -1) {
		if name := match[1]; name != "run_counts" {
			names = append(names, name)
		}
	}
	return names
}

// A copy waits for its target after so many rows or bytes, which bounds its memory.
const (
	copyBatchRows  = 1000
	copyBatchBytes = 8 << 20
)

// copyTable inserts every row of a table in from into the transaction, and counts them.
func copyTable(ctx context.Context, tx *tx, from rowSource, table postgres.Table) (int, error) {
	query := "SELECT " + strings.Join(table.Columns, ", ") + " FROM " + table.Name
	insert := insertStatement(table)
	count := 0
	batchBytes := 0
	err := from.Read(ctx, query, nil, func(r row) error {
		values := table.ScanTargets()
		if err := r.Scan(values...); err != nil {
			return err
		}
		for i, value := range values {
			if data, ok := value.(*[]byte); ok {
				values[i] = *data
				batchBytes += len(*data)
			}
		}
		count++
		batchIsFull := count%copyBatchRows == 0 || batchBytes >= copyBatchBytes
		if !batchIsFull {
			return tx.exec(insert, values...)
		}
		batchBytes = 0
		return tx.execOne(insert, values...) // This also sends the statements that exec has put off.
	})
	if err != nil {
		return 0, fmt.Errorf("copying %s: %w", table.Name, err)
	}
	return count, nil
}

func insertStatement(table postgres.Table) string {
	parameters := make([]string, len(table.Columns))
	for i := range parameters {
		parameters[i] = fmt.Sprintf("$%d", i+1)
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)",
		table.Name, strings.Join(table.Columns, ", "), strings.Join(parameters, ", "))
}
