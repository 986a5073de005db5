package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/wf/wf/core/record"
)

// uniqueViolation is an SQLSTATE.
const uniqueViolation = "23505"

// temporaryStates has the SQLSTATEs, or their classes, of the faults that may pass.
var temporaryStates = []string{
	"08",    // the connection
	"25006", // a read-only standby
	"25P03", // a transaction that was idle too long
	"28",    // a refused login
	"40",    // a deadlock
	"53",    // too little memory or disk space, or too many connections
	"55P03", // a lock that is not available
	"57",    // a shutdown, or a cancelled query
	"58",    // an I/O error
}

// WrapError names the database in an error of it, and marks one that may be
// temporary as record.ErrUnavailable. A second run with one id is a
// record.ErrConflict. It returns any other error as it is.
func (db *DB) WrapError(err error) error {
	if err == nil || errors.Is(err, record.ErrUnavailable) {
		return err
	}
	if isTemporary(err) {
		return fmt.Errorf("%w: %s: %s", record.ErrUnavailable, db.name, describe(err))
	}
	answer := serverError(err)
	if answer == nil {
		return err
	}
	if answer.Code == uniqueViolation && answer.ConstraintName == "runs_by_id" {
		return fmt.Errorf("a run with that id exists: %w", record.ErrConflict)
	}
	return fmt.Errorf("%s: %s", db.name, describe(err))
}

// describe returns an error's text on one line. WrapError keeps only the text, so
// that nothing is wrapped twice.
func describe(err error) string {
	if answer := serverError(err); answer != nil && failedToConnect(err) {
		return answer.Error() // The rest tells of earlier tries, such as one with TLS.
	}
	return strings.Join(strings.Fields(err.Error()), " ")
}

func isTemporary(err error) bool {
	if failedToConnect(err) || isDropped(err) || pgconn.Timeout(err) {
		return true
	}
	answer := serverError(err)
	if answer == nil {
		return false
	}
	return slices.ContainsFunc(temporaryStates, func(state string) bool {
		return strings.HasPrefix(answer.Code, state)
	})
}

// isDropped reports whether a connection that had been made has ended.
func isDropped(err error) bool {
	if err == nil || failedToConnect(err) || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	if answer := serverError(err); answer != nil {
		return answer.SeverityUnlocalized == "FATAL"
	}
	if _, ok := errors.AsType[*net.OpError](err); ok {
		return true
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// serverError returns the error that the server answered with, or nil.
func serverError(err error) *pgconn.PgError {
	answer, _ := errors.AsType[*pgconn.PgError](err)
	return answer
}

func failedToConnect(err error) bool {
	_, ok := errors.AsType[*pgconn.ConnectError](err)
	return ok
}
