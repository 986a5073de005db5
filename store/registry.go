package store

import (
	"context"
	"encoding/json"

	"github.com/wf/wf/core/record"
)

// registry implements record.Registry, for the sources that were added while serving.
type registry struct{ db *database }

func (s registry) Add(ctx context.Context, source record.StoredSource) error {
	return s.db.write(ctx, func(tx *tx) error {
		added, err := tx.execChanged(`INSERT INTO source_registry (id, enabled, spec) VALUES ($1, $2, $3)
			ON CONFLICT DO NOTHING`, source.ID, source.Enabled, []byte(source.Spec))
		if err != nil {
			return err
		}
		if !added {
			return conflict("source %q exists", source.ID)
		}
		return nil
	})
}

func (s registry) List(ctx context.Context) ([]record.StoredSource, error) {
	const query = `SELECT id, enabled, spec FROM source_registry ORDER BY id`
	return list(s.db.read(ctx), query, nil, func(source *record.StoredSource) []any {
		return []any{&source.ID, &source.Enabled, (*[]byte)(&source.Spec)}
	})
}

func (s registry) SetEnabled(ctx context.Context, id string, enabled bool) error {
	return s.db.write(ctx, func(tx *tx) error {
		err := tx.execOne(`UPDATE source_registry SET enabled = $2 WHERE id = $1`, id, enabled)
		return orNotFound(err, "source", id)
	})
}

func (s registry) SetSpec(ctx context.Context, id string, spec json.RawMessage) error {
	return s.db.write(ctx, func(tx *tx) error {
		err := tx.execOne(`UPDATE source_registry SET spec = $2 WHERE id = $1`, id, []byte(spec))
		return orNotFound(err, "source", id)
	})
}

func (s registry) Delete(ctx context.Context, id string) error {
	return s.db.write(ctx, func(tx *tx) error {
		err := tx.execOne(`DELETE FROM source_registry WHERE id = $1`, id)
		return orNotFound(err, "source", id)
	})
}
