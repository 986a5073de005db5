package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

type requests struct {
	db       *database
	presence presence
}

func (s requests) Post(ctx context.Context, r record.Request) error {
	return s.db.write(ctx, func(tx *tx) error {
		if ended, err := runEnded(tx, r.Run); err != nil {
			return err
		} else if ended {
			return conflict("run %q has ended", r.Run)
		}
		posted, err := tx.try(`INSERT INTO requests (id, run, pending, data) VALUES ($1, $2, TRUE, $3) ON CONFLICT DO NOTHING`, r.ID, r.Run, r.Data)
		if err == nil && !posted {
			return conflict("request %q exists", r.ID)
		}
		if tx.node != nil {
			tx.node.Requested()
		}
		return err
	})
}

func (s requests) Pending(ctx context.Context) ([]record.Request, error) {
	return list(s.db.read(ctx), `SELECT id, run, data FROM requests
		WHERE pending AND (SELECT coalesce(owner, $2) FROM runs WHERE id = requests.run AND `+s.db.backend.RunIsSupported()+`) = $2 ORDER BY n`,
		args{s.db.features.parameter(), s.presence.Self()}, func(r *record.Request) []any { return []any{&r.ID, &r.Run, &r.Data} })
}

// Take gives ErrNotFound for a request that was taken, or deleted with its run.
func (s requests) Take(ctx context.Context, id string) ([]byte, error) {
	var answer []byte
	err := get(s.db.read(ctx), `SELECT answer FROM requests WHERE id = $1`, args{id}, &answer)
	if answer != nil {
		err = s.db.write(ctx, func(tx *tx) error { return tx.change(`DELETE FROM requests WHERE id = $1`, id) })
	}
	return unless(named(err, "request", id), answer)
}

// settleRequests stores a commit's answers, of which a request keeps its first.
// When the run ends, the other requests stop being pending.
func settleRequests(tx *tx, c *record.Commit) error {
	for id, answer := range c.Answers {
		if answer == nil {
			answer = []byte{} // NULL would be no answer
		}
		err := tx.exec(`UPDATE requests SET answer = $3, pending = FALSE WHERE id = $1 AND run = $2 AND answer IS NULL`, id, c.Run, answer)
		if err != nil {
			return err
		}
	}
	if c.State == nil || !c.State.Status.Ended() {
		return nil
	}
	return tx.exec(`UPDATE requests SET pending = FALSE WHERE run = $1`, c.Run)
}
