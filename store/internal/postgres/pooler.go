package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// poolerRounds is how often requireOwnSession repeats its test. An idle pooler
// fails the first round, and a busy one may pass a round by chance.
const poolerRounds = 4

// requireOwnSession refuses a pooler that gives a connection another session for
// each transaction. conn must be new, so that no setting or lock of wf's stays
// behind in a session that other programs use.
//
// A pooler doesn't tell its mode. But in session mode two connections never
// share a server process, and neither ever changes its own.
func (db *DB) requireOwnSession(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	process, err := serverProcess(ctx, conn)
	if err != nil {
		return err
	}
	// A pooler makes up the process id that it announces at the login.
	isDirect := process == conn.PgConn().PID()
	if isDirect {
		return nil
	}
	other, err := pgx.ConnectConfig(ctx, db.config.ConnConfig)
	if err != nil {
		return err
	}
	defer closeConn(other)
	// Asking twice in a row finds a pooler that uses its sessions in turn.
	for _, asked := range slices.Repeat([]*pgx.Conn{conn, conn, other}, poolerRounds) {
		answered, err := serverProcess(ctx, asked)
		if err != nil {
			return err
		}
		if (answered == process) != (asked == conn) {
			return fmt.Errorf("%s is a pooler in transaction or statement mode, and wf needs session mode "+
				"for LISTEN, advisory locks and prepared statements: "+
				"set pool_mode = session in PgBouncer, or connect to PostgreSQL directly", db.name)
		}
	}
	return nil
}

// serverProcess returns the id of the process that answers. It prepares no statement.
func serverProcess(ctx context.Context, conn *pgx.Conn) (uint32, error) {
	var id uint32
	err := conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&id)
	return id, err
}
