package postgres

import (
	"context"
	"errors"
	"net"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"
)

// After a failover, the old primary may still answer, as a read-only server whose
// data gets old. So a node takes no new connection to such a server. And when one
// refuses a write, the node drops all its connections, because those that only
// read or listen would never notice.

// readOnlyState is an SQLSTATE.
const readOnlyState = "25006"

var errReadOnly = errors.New("the server is read-only, and wf needs the primary")

// followPrimary makes all connections of a config keep to a server that takes writes.
func followPrimary(config *pgconn.Config) {
	sockets := &sockets{dial: config.DialFunc, open: map[*socket]bool{}}
	config.DialFunc = sockets.connect
	config.ValidateConnect = requireWritable
	keepsConnection := config.OnPgError
	config.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == readOnlyState {
			sockets.closeAll()
			return false
		}
		return keepsConnection(conn, err)
	}
}

// requireWritable makes pgx go on to the next host of the URL, or the next address of a host.
func requireWritable(ctx context.Context, conn *pgconn.PgConn) error {
	err := pgconn.ValidateConnectTargetSessionAttrsReadWrite(ctx, conn)
	if errors.Is(err, pgconn.ErrReadOnlyConnection) {
		return errReadOnly
	}
	return err
}

// sockets has a node's network connections, including River's. It is safe for concurrent use.
type sockets struct {
	dial pgconn.DialFunc

	mu   sync.Mutex
	open map[*socket]bool
}

func (s *sockets) connect(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := s.dial(ctx, network, address)
	if err != nil {
		return nil, err
	}
	opened := &socket{Conn: conn, all: s}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[opened] = true
	return opened, nil
}

// closeAll looks to the users of the connections like a restart of the server.
func (s *sockets) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for socket := range s.open {
		_ = socket.Conn.Close() // It is closed in any case.
	}
	clear(s.open)
}

// socket is a connection that leaves its set when it is closed.
type socket struct {
	net.Conn
	all *sockets
}

func (s *socket) Close() error {
	s.all.mu.Lock()
	delete(s.all.open, s)
	s.all.mu.Unlock()
	return s.Conn.Close()
}
