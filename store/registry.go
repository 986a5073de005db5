package store

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core/record"
)

type registry struct{ db *database }

func (r registry) Add(ctx context.Context, source record.StoredSource) error {
	return r.db.write(ctx, func(tx *tx) error {
		added, err := tx.try(`INSERT INTO source_registry (id, enabled, spec) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			source.ID, source.Enabled, []byte(source.Spec))
		if err == nil && !added {
			return conflict("source %q exists", source.ID)
		}
		return err
	})
}

func (r registry) List(ctx context.Context) ([]record.StoredSource, error) {
	return list(r.db.read(ctx), `SELECT id, enabled, spec FROM source_registry ORDER BY id`, nil,
		func(s *record.StoredSource) []any { return []any{&s.ID, &s.Enabled, (*[]byte)(&s.Spec)} })
}

func (r registry) SetEnabled(ctx context.Context, id string, enabled bool) error {
	return r.db.write(ctx, func(tx *tx) error {
		return named(tx.change(`UPDATE source_registry SET enabled = $2 WHERE id = $1`, id, enabled), "source", id)
	})
}

func (r registry) SetSpec(ctx context.Context, id string, spec json.RawMessage) error {
	return r.db.write(ctx, func(tx *tx) error {
		return named(tx.change(`UPDATE source_registry SET spec = $2 WHERE id = $1`, id, []byte(spec)), "source", id)
	})
}

func (r registry) Delete(ctx context.Context, id string) error {
	return r.db.write(ctx, func(tx *tx) error {
		return named(tx.change(`DELETE FROM source_registry WHERE id = $1`, id), "source", id)
	})
}
