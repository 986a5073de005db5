package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

type secrets struct{ db *database }

func (s secrets) Put(ctx context.Context, secret record.Secret) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`INSERT INTO auth_records (id, kind, sealed, updated_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET kind = excluded.kind, sealed = excluded.sealed, updated_at = excluded.updated_at, leased_until = 0`,
			secret.ID, secret.Kind, secret.Sealed, nanos(secret.UpdatedAt))
	})
}

func secretFields(s *record.Secret) []any {
	return []any{&s.ID, &s.Kind, &s.Sealed, timeColumn{&s.UpdatedAt}}
}

func (s secrets) Get(ctx context.Context, id string) (secret record.Secret, err error) {
	err = get(s.db.read(ctx), `SELECT id, kind, sealed, updated_at FROM auth_records WHERE id = $1`, args{id}, secretFields(&secret)...)
	return secret, named(err, "auth record", id)
}

func (s secrets) List(ctx context.Context) ([]record.Secret, error) {
	return list(s.db.read(ctx), `SELECT id, kind, sealed, updated_at FROM auth_records ORDER BY id`, nil, secretFields)
}

func (s secrets) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		return named(tx.change(`DELETE FROM auth_records WHERE id = $1`, id), "auth record", id)
	})
}

func (s secrets) Lease(ctx context.Context, seen record.Secret, now, until time.Time) error {
	return s.changeSeen(ctx, seen, `UPDATE auth_records SET leased_until = $4 WHERE id = $1 AND sealed = $2 AND leased_until <= $3`,
		nanos(now), nanos(until))
}

func (s secrets) Release(ctx context.Context, id string, until time.Time) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`UPDATE auth_records SET leased_until = 0 WHERE id = $1 AND leased_until = $2`, id, nanos(until))
	})
}

func (s secrets) Replace(ctx context.Context, seen, next record.Secret) error {
	return s.changeSeen(ctx, seen, `UPDATE auth_records SET kind = $3, sealed = $4, updated_at = $5, leased_until = 0 WHERE id = $1 AND sealed = $2`,
		next.Kind, next.Sealed, nanos(next.UpdatedAt))
}

// changeSeen runs a statement whose first two parameters are the record's id and content.
func (s secrets) changeSeen(ctx context.Context, seen record.Secret, statement string, values ...any) error {
	return s.db.write(ctx, func(tx *tx) error {
		changed, err := tx.try(statement, append(args{seen.ID, seen.Sealed}, values...)...)
		if err == nil && !changed {
			return conflict("the auth record %q has changed, or is being renewed", seen.ID)
		}
		return err
	})
}
