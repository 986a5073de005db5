package sqlite

import (
	"context"
	"database/sql"
	"regexp"
	"strconv"
	"strings"
)

// Row is one row of a query's result.
type Row = interface{ Scan(into ...any) error }

// Read visits the rows of a query on what is committed, until visit returns an
// error. It ignores the context: queries are short, and watching a context
// costs two goroutines for each.
func (f *File) Read(_ context.Context, query string, values []any, visit func(Row) error) error {
	stmt, err := f.prepareRead(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(values...)
	if err != nil {
		return err
	}
	return visitRows(rows, visit)
}

func (f *File) prepareRead(query string) (*sql.Stmt, error) {
	if stmt, ok := f.readStatements.Load(query); ok {
		return stmt.(*sql.Stmt), nil
	}
	stmt, err := f.Readers.Prepare(query)
	if err != nil {
		return nil, err
	}
	first, loaded := f.readStatements.LoadOrStore(query, stmt)
	if loaded { // Another reader prepared it at the same time.
		return first.(*sql.Stmt), stmt.Close()
	}
	return stmt, nil
}

func visitRows(rows *sql.Rows, visit func(Row) error) error {
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Prepared returns the text of each statement that has been used, so that tests can
// check their plans.
func (f *File) Prepared() (queries []string) {
	for query := range f.readStatements.Range {
		queries = append(queries, query.(string))
	}
	for query := range f.writeStatements {
		queries = append(queries, query)
	}
	return queries
}

// prepareWrite prepares a statement on Writer. After an error in it the transaction
// must be rolled back: OR FAIL tells SQLite not to keep a copy of each page that the
// statement touches, which it would need to undo that statement alone.
func (f *File) prepareWrite(query string) (*sql.Stmt, error) {
	if stmt, ok := f.writeStatements[query]; ok {
		return stmt, nil
	}
	text := query
	if verb, rest, _ := strings.Cut(query, " "); verb == "INSERT" || verb == "UPDATE" {
		text = verb + " OR FAIL " + rest
	}
	stmt, err := f.Writer.PrepareContext(context.Background(), positional(text))
	if err != nil {
		return nil, err
	}
	f.writeStatements[query] = stmt
	return stmt, nil
}

var placeholder = regexp.MustCompile(`\$\d+`)

// positional writes $1, $2, … as ?, if each stands once and in order. To SQLite
// $1 is a name, which the driver looks up in a list each time that it binds it.
func positional(query string) string {
	for i, name := range placeholder.FindAllString(query, -1) {
		if name != "$"+strconv.Itoa(i+1) {
			return query
		}
	}
	return placeholder.ReplaceAllString(query, "?")
}

// Query visits the rows of a query in the transaction, until visit returns an error.
func (f *File) Query(query string, values []any, visit func(Row) error) error {
	stmt, err := f.prepareWrite(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(values...)
	if err != nil {
		return err
	}
	return visitRows(rows, visit)
}

// run runs a statement on Writer.
func (f *File) run(query string, values []any) (sql.Result, error) {
	stmt, err := f.prepareWrite(query)
	if err != nil {
		return nil, err
	}
	return stmt.Exec(values...)
}

// Exec runs a statement, and reports whether it changed a row.
func (f *File) Exec(query string, values []any) (bool, error) {
	result, err := f.run(query, values)
	if err != nil {
		return false, err
	}
	count, err := result.RowsAffected()
	if err != nil {
		return false, err
	}
	return count > 0, nil
}

// Defer runs a statement at once, since waiting would save nothing.
func (f *File) Defer(query string, values []any) error {
	_, err := f.run(query, values)
	return err
}

// Insert adds at most one row, and returns its column n, or 0 if it added none.
// It asks the driver, because SQLite's RETURNING costs a temporary table.
func (f *File) Insert(query string, values []any) (int64, error) {
	result, err := f.run(query, values)
	if err != nil {
		return 0, err
	}
	count, err := result.RowsAffected()
	if err != nil || count == 0 {
		return 0, err
	}
	return result.LastInsertId()
}

// Script runs statements on Writer without keeping them prepared, as for a migration.
func (f *File) Script(statements string) error {
	_, err := f.Writer.ExecContext(context.Background(), statements)
	return err
}
