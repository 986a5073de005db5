package postgres

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// Notices go out after their commit, not in it: NOTIFY takes a lock that would
// put the commits of all nodes in one line. One that is lost costs a poll.
const (
	channel = "wf_runs"
	// noticeGap gathers the notices of a busy node.
	noticeGap = 10 * time.Millisecond
	// idsPerNotice keeps a payload under PostgreSQL's 8,000 bytes.
	idsPerNotice = 100
	// requested stands for a request, in the place of a run's id.
	requested = "?"
)

type notices struct {
	// open belongs to the writer's transaction.
	open []string

	mu      sync.Mutex
	unsent  []string
	waiting chan struct{}
}

// Moved tells the other nodes, after the commit, that a run has ended or was let go.
func (db *DB) Moved(run string) { db.notices.open = append(db.notices.open, run) }

// Requested tells the other nodes, after the commit, that a request waits for an owner.
func (db *DB) Requested() { db.Moved(requested) }

func (n *notices) ended(committed bool) {
	if committed && len(n.open) > 0 {
		n.mu.Lock()
		n.unsent = append(n.unsent, n.open...)
		n.mu.Unlock()
		select {
		case n.waiting <- struct{}{}:
		default:
		}
	}
	n.open = n.open[:0]
}

func (db *DB) sendNotices() {
	for {
		select {
		case <-db.notices.waiting:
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
	db.notices.mu.Lock()
	unsent := db.notices.unsent
	db.notices.unsent = nil
	db.notices.mu.Unlock()
	for ids := range slices.Chunk(unsent, idsPerNotice) {
		_, _ = db.chores.Exec(ctx, `SELECT pg_notify($1, $2)`, channel, db.id+" "+strings.Join(ids, " "))
	}
}

// listen passes on the notices of other nodes, until ctx ends or the connection does.
func (db *DB) listen(ctx context.Context, due func(), moved func(run string)) {
	conn, err := db.connect(ctx, "LISTEN "+channel)
	if err != nil {
		return
	}
	defer hangUp(conn)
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
			if id == requested {
				due()
			} else {
				moved(id)
			}
		}
	}
}
