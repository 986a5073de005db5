package store

import (
	"context"
	"time"

	"github.com/wf/wf/core/record"
)

// secrets implements record.Secrets. The records arrive encrypted, and the store
// never sees their key. The column leased_until is 0 while nobody renews a record.
type secrets struct{ db *database }

// secretColumns goes with secretFields.
const secretColumns = `id, kind, sealed, updated_at`

func secretFields(s *record.Secret) []any {
	return []any{&s.ID, &s.Kind, &s.Sealed, timeColumn{&s.UpdatedAt}}
}

func (s secrets) Put(ctx context.Context, secret record.Secret) error {
	const statement = `INSERT INTO auth_records (` + secretColumns + `) VALUES ($1, $2, $3, $4)
		ON CONFLICT (id) DO UPDATE
		SET kind = excluded.kind, sealed = excluded.sealed, updated_at = excluded.updated_at, leased_until = 0`
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(statement, secret.ID, secret.Kind, secret.Sealed, nanos(secret.UpdatedAt))
	})
}

func (s secrets) Get(ctx context.Context, id string) (record.Secret, error) {
	const query = `SELECT ` + secretColumns + ` FROM auth_records WHERE id = $1`
	var secret record.Secret
	if err := get(s.db.read(ctx), query, args{id}, secretFields(&secret)...); err != nil {
		return record.Secret{}, orNotFound(err, "auth record", id)
	}
	return secret, nil
}

func (s secrets) List(ctx context.Context) ([]record.Secret, error) {
	return list(s.db.read(ctx), `SELECT `+secretColumns+` FROM auth_records ORDER BY id`, nil, secretFields)
}

func (s secrets) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		err := tx.execOne(`DELETE FROM auth_records WHERE id = $1`, id)
		return orNotFound(err, "auth record", id)
	})
}

func (s secrets) Lease(ctx context.Context, seen record.Secret, now, until time.Time) error {
	const statement = `UPDATE auth_records SET leased_until = $4 WHERE id = $1 AND sealed = $2 AND leased_until <= $3`
	return s.updateIfUnchanged(ctx, seen, statement, nanos(now), nanos(until))
}

func (s secrets) Release(ctx context.Context, id string, until time.Time) error {
	return s.db.write(ctx, func(tx *tx) error {
		return tx.exec(`UPDATE auth_records SET leased_until = 0 WHERE id = $1 AND leased_until = $2`, id, nanos(until))
	})
}

func (s secrets) Replace(ctx context.Context, seen, next record.Secret) error {
	const statement = `UPDATE auth_records SET kind = $3, sealed = $4, updated_at = $5, leased_until = 0
		WHERE id = $1 AND sealed = $2`
	return s.updateIfUnchanged(ctx, seen, statement, next.Kind, next.Sealed, nanos(next.UpdatedAt))
}

// updateIfUnchanged runs a statement whose $1 and $2 are the id and the content of
// seen, and whose other parameters are rest. It gives ErrConflict if no row matched.
func (s secrets) updateIfUnchanged(ctx context.Context, seen record.Secret, statement string, rest ...any) error {
	values := append(args{seen.ID, seen.Sealed}, rest...)
	return s.db.write(ctx, func(tx *tx) error {
		changed, err := tx.execChanged(statement, values...)
		if err != nil {
			return err
		}
		if !changed {
			return conflict("the auth record %q has changed, or is being renewed", seen.ID)
		}
		return nil
	})
}
