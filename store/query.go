package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/wf/wf/core/record"
)

// Queries keep to the SQL that SQLite and PostgreSQL share, and take the rest
// from the dialect. They cast a LIMIT's parameter, because SQLite compiles a
// statement anew each time that a bare one is bound.

type (
	// args are the values of a statement's parameters $1, $2 and so on.
	args = []any
	row  = interface{ Scan(into ...any) error }
)

// querier is the writer's transaction, or a reader of what is committed.
type querier interface {
	// each calls visit for every row, until that returns an error. With errStop it
	// ends early and succeeds.
	each(query string, values args, visit func(row) error) error
}

var errStop = errors.New("no more rows are wanted")

func ignoreStop(err error) error {
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// get scans the first row, or gives sql.ErrNoRows.
func get(q querier, query string, values args, into ...any) error {
	found, err := find(q, query, values, into...)
	if err != nil {
		return err
	}
	if !found {
		return sql.ErrNoRows
	}
	return nil
}

// find scans the first row, and reports whether there is one.
func find(q querier, query string, values args, into ...any) (bool, error) {
	found := false
	err := q.each(query, values, func(r row) error {
		found = true
		if err := r.Scan(into...); err != nil {
			return err
		}
		return errStop
	})
	if err != nil {
		return false, err
	}
	return found, nil
}

// exists reports whether a query that begins with SELECT 1 has a row.
func exists(q querier, query string, values ...any) (bool, error) {
	return find(q, query, values, new(int))
}

// list scans each row into an item. fields returns where in an item the columns go.
func list[T any](q querier, query string, values args, fields func(*T) []any) ([]T, error) {
	var items []T
	err := q.each(query, values, func(r row) error {
		var item T
		if err := r.Scan(fields(&item)...); err != nil {
			return err
		}
		items = append(items, item)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

// column is list's fields for rows of one column.
func column[T any](value *T) []any { return []any{value} }

// pageSize is the LIMIT of a page. A page without a limit is the whole list.
func pageSize(page record.Page) int64 {
	if page.Limit <= 0 {
		return math.MaxInt64
	}
	return int64(page.Limit)
}

func notFound(kind, id string) error {
	return fmt.Errorf("%s %q: %w", kind, id, record.ErrNotFound)
}

// orNotFound turns sql.ErrNoRows into an ErrNotFound that names what is missing.
// It returns any other error, and nil, as it is.
func orNotFound(err error, kind, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return notFound(kind, id)
	}
	return err
}

func conflict(format string, values ...any) error {
	return fmt.Errorf("%w: %s", record.ErrConflict, fmt.Sprintf(format, values...))
}

// maxUsers bounds the users that a record.InUseError names.
const maxUsers = 20
