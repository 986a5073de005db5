package store

import (
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/wf/wf/core/record"
)

// Queries keep to the SQL that SQLite and PostgreSQL share. They cast a LIMIT's
// parameter, because SQLite compiles a statement anew for each bare one.

type (
	args = []any
	row  = interface{ Scan(into ...any) error }
)

// querier is a transaction or the readers.
type querier interface {
	// each calls visit for every row, until that returns an error or errEnough.
	each(query string, values args, visit func(row) error) error
}

var errEnough = errors.New("enough rows")

// unlessEnough is the error of a visit that may have been ended early.
func unlessEnough(err error) error {
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// get scans the first row, or gives sql.ErrNoRows.
func get(q querier, query string, values args, into ...any) error {
	found, err := find(q, query, values, into...)
	if err == nil && !found {
		return sql.ErrNoRows
	}
	return err
}

// find scans the first row, and reports whether there is one.
func find(q querier, query string, values args, into ...any) (found bool, err error) {
	err = q.each(query, values, func(rows row) error {
		found = true
		if err := rows.Scan(into...); err != nil {
			return err
		}
		return errEnough
	})
	return found, err
}

// list scans every row into the places that fields gives for an item.
func list[T any](q querier, query string, values args, fields func(*T) []any) ([]T, error) {
	var items []T
	err := q.each(query, values, func(rows row) error {
		var item T
		err := rows.Scan(fields(&item)...)
		items = append(items, item)
		return err
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

// column is the fields of a row with one column.
func column[T any](value *T) []any { return []any{value} }

// pageSize takes a page without a limit for the whole list.
func pageSize(page record.Page) int64 {
	if page.Limit <= 0 {
		return math.MaxInt64
	}
	return int64(page.Limit)
}

func notFound(kind, id string) error { return fmt.Errorf("%s %q: %w", kind, id, record.ErrNotFound) }

// named turns sql.ErrNoRows into ErrNotFound.
func named(err error, kind, id string) error {
	if errors.Is(err, sql.ErrNoRows) {
		return notFound(kind, id)
	}
	return err
}

func conflict(format string, values ...any) error {
	return fmt.Errorf("%w: %s", record.ErrConflict, fmt.Sprintf(format, values...))
}

// unless returns the value of a write, or nothing if the write failed.
func unless[T any](err error, value T) (T, error) {
	if err != nil {
		var zero T
		return zero, err
	}
	return value, nil
}
