package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

// requests implements record.Requests. A request is pending until it is answered
// or its run ends. Its row stays until the answer is taken or the run is deleted.
type requests struct {
	db           *database
	pendingQuery string
}

func newRequests(db *database) requests {
	return requests{
		db: db,
		// The subquery makes the database begin with the few pending requests, not with the runs.
		pendingQuery: `SELECT id, run, data FROM requests WHERE pending AND $2 = (
				SELECT coalesce(owner, $2) FROM runs WHERE id = requests.run AND ` + db.backend.RunIsSupported() + `
			) ORDER BY n`,
	}
}

func (s requests) Post(ctx context.Context, r record.Request) error {
	return s.db.write(ctx, func(tx *tx) error {
		ended, err := runHasEnded(tx, r.Run)
		if err != nil {
			return err
		}
		if ended {
			return conflict("run %q has ended", r.Run)
		}
		return postRequest(tx, r)
	})
}

func postRequest(tx *tx, r record.Request) error {
	posted, err := tx.execChanged(`INSERT INTO requests (id, run, pending, data) VALUES ($1, $2, TRUE, $3)
		ON CONFLICT DO NOTHING`, r.ID, r.Run, r.Data)
	if err != nil {
		return err
	}
	if !posted {
		return conflict("request %q exists", r.ID)
	}
	tx.announcer.AnnounceRequest()
	return nil
}

func (s requests) Pending(ctx context.Context) ([]record.Request, error) {
	values := args{s.db.features.parameter(), s.db.backend.Self()}
	return list(s.db.read(ctx), s.pendingQuery, values, func(r *record.Request) []any {
		return []any{&r.ID, &r.Run, &r.Data}
	})
}

// Take gives ErrNotFound for a request that was taken, or deleted with its run.
func (s requests) Take(ctx context.Context, id string) ([]byte, error) {
	var answer []byte
	if err := get(s.db.read(ctx), `SELECT answer FROM requests WHERE id = $1`, args{id}, &answer); err != nil {
		return nil, orNotFound(err, "request", id)
	}
	if answer == nil {
		return nil, nil
	}
	err := s.db.write(ctx, func(tx *tx) error {
		return tx.execOne(`DELETE FROM requests WHERE id = $1`, id)
	})
	if err != nil {
		return nil, orNotFound(err, "request", id)
	}
	return answer, nil
}

// answerRequests stores a commit's answers. A request keeps its first answer.
// If the commit ends the run, its other requests stop being pending.
func answerRequests(tx *tx, c *record.Commit) error {
	for id, answer := range c.Answers {
		if answer == nil {
			answer = []byte{} // NULL would mean that there is no answer yet.
		}
		err := tx.exec(`UPDATE requests SET answer = $3, pending = FALSE WHERE id = $1 AND run = $2 AND answer IS NULL`,
			id, c.Run, answer)
		if err != nil {
			return err
		}
	}
	if c.State == nil || !c.State.Status.Ended() {
		return nil
	}
	return tx.exec(`UPDATE requests SET pending = FALSE WHERE run = $1`, c.Run)
}
