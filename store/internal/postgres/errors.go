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

// ErrUnsure is a commit that may have been written: its answer was lost, and the
// database stayed away too long to be asked.
var ErrUnsure = errors.New("the connection was lost during a commit, and whether that was written is not known")

// passing has the SQLSTATEs, or their classes, of faults that may pass: the
// connection, a read-only standby, a transaction that was idle too long, a
// refused login, a deadlock, resources, locks, a shutdown, the disk.
var passing = []string{"08", "25006", "25P03", "28", "40", "53", "55P03", "57", "58"}

// Explain names the database in an error of it, and classes the error. Any other
// is returned as it is.
func (db *DB) Explain(err error) error {
	if err == nil || errors.Is(err, record.ErrUnavailable) {
		return err
	}
	failure, answered := errors.AsType[*pgconn.PgError](err)
	_, unreached := errors.AsType[*pgconn.ConnectError](err)
	// The cause is kept as text, on one line, so that nothing is explained twice.
	cause := strings.Join(strings.Fields(err.Error()), " ")
	if answered && unreached { // The rest tells of tries that came before, such as one with TLS.
		cause = failure.Error()
	}
	switch {
	case unreached || isDropped(err) || pgconn.Timeout(err) ||
		answered && slices.ContainsFunc(passing, func(code string) bool { return strings.HasPrefix(failure.Code, code) }):
		return fmt.Errorf("%w: %s: %s", record.ErrUnavailable, db.name, cause)
	case answered:
		return fmt.Errorf("%s: %s", db.name, cause)
	}
	return err
}

// isDropped reports whether a connection that had been made has ended.
func isDropped(err error) bool {
	if _, unreached := errors.AsType[*pgconn.ConnectError](err); unreached || errors.Is(err, context.DeadlineExceeded) {
		return false
	}
	if failure, answered := errors.AsType[*pgconn.PgError](err); answered {
		return failure.SeverityUnlocalized == "FATAL"
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
