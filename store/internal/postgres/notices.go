package postgres

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// A notice tells the other servers of runs that have ended or were released. Its
// payload is the sender's id and then the runs' ids, separated by spaces.
//
// Notices go out after their commit, not in it, because NOTIFY takes a lock that
// would make the commits of all nodes take turns. If one is lost, the next poll
// finds the change.
const (
	noticeChannel = "wf_runs"
	// noticeGap is the pause after sending, in which a busy node's notices gather.
	noticeGap = 10 * time.Millisecond
	// idsPerNotice keeps a payload under PostgreSQL's 8,000 bytes.
	idsPerNotice = 100
	// requestMark stands in the place of a run's id, and says that a request was posted.
	requestMark = "?"
)

type notices struct {
	// uncommitted has the ids of the open transaction. Only the writer uses it.
	uncommitted []string

	mu     sync.Mutex
	unsent []string
	// wake tells sendNotices that unsent has grown.
	wake chan struct{}
}

// AnnounceRequest tells the other nodes, after the commit, that a request waits for an owner.
func (db *DB) AnnounceRequest() { db.notices.add(requestMark) }

func (n *notices) add(id string) {
	n.uncommitted = append(n.uncommitted, id)
}

// commit passes the transaction's notices to the sender.
func (n *notices) commit() {
	if len(n.uncommitted) == 0 {
		return
	}
	n.mu.Lock()
	n.unsent = append(n.unsent, n.uncommitted...)
	n.mu.Unlock()
	n.uncommitted = n.uncommitted[:0]
	select {
	case n.wake <- struct{}{}:
	default: // The sender has been woken already.
	}
}

func (n *notices) rollback() {
	n.uncommitted = n.uncommitted[:0]
}

func (n *notices) takeUnsent() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	unsent := n.unsent
	n.unsent = nil
	return unsent
}

// sendNotices runs until the node stops. Close sends what is left.
func (db *DB) sendNotices() {
	for {
		select {
		case <-db.notices.wake:
		case <-db.ctx.Done():
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), renewEvery)
		db.flushNotices(ctx)
		cancel()
		time.Sleep(noticeGap)
	}
}

func (db *DB) flushNotices(ctx context.Context) {
	for ids := range slices.Chunk(db.notices.takeUnsent(), idsPerNotice) {
		payload := db.id + " " + strings.Join(ids, " ")
		_, _ = db.background.Exec(ctx, `SELECT pg_notify($1, $2)`, noticeChannel, payload)
	}
}

// listen passes on the notices of other nodes, until ctx ends or the connection does.
func (db *DB) listen(ctx context.Context, due func(), moved func(run string)) {
	conn, err := db.connect(ctx, "LISTEN "+noticeChannel)
	if err != nil {
		return
	}
	defer closeConn(conn)
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		sender, ids, _ := strings.Cut(notice.Payload, " ")
		if sender == db.id {
			continue
		}
		for id := range strings.FieldsSeq(ids) {
			if id == requestMark {
				due()
			} else {
				moved(id)
			}
		}
	}
}
