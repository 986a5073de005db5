package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

type drafts struct{ db *database }

func (d drafts) Put(ctx context.Context, draft record.Draft, expect int) (int, error) {
	var revision int
	err := d.db.write(ctx, func(tx *tx) error {
		stored, err := draftRevision(tx, draft.ID)
		if err != nil {
			return err
		}
		if err := checkRevision(draft.ID, stored, expect); err != nil {
			return err
		}
		if revision, err = nextSerial(tx, "draft", draft.ID); err != nil {
			return err
		}
		return tx.exec(`INSERT INTO drafts (id, revision, updated_at, updated_by, workflow) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (id) DO UPDATE SET revision = $2, updated_at = $3, updated_by = $4, workflow = $5`,
			draft.ID, revision, optionalTime(draft.UpdatedAt), draft.UpdatedBy, []byte(draft.Workflow))
	})
	return unless(err, revision)
}

func (d drafts) Get(ctx context.Context, id string) (record.Draft, error) {
	var draft record.Draft
	err := get(d.db.read(ctx), `SELECT id, revision, updated_at, updated_by, workflow FROM drafts WHERE id = $1`,
		args{id}, append(draftFields(&draft), (*[]byte)(&draft.Workflow))...)
	return draft, named(err, "draft", id)
}

func (d drafts) List(ctx context.Context, page record.Page) ([]record.Draft, error) {
	return list(d.db.read(ctx), `SELECT id, revision, updated_at, updated_by FROM drafts
		WHERE id > $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`, args{page.After, pageSize(page)}, draftFields)
}

func (d drafts) Delete(ctx context.Context, id string, expect int) error {
	return d.db.write(ctx, func(tx *tx) error {
		stored, err := draftRevision(tx, id)
		if err != nil {
			return err
		}
		if stored == 0 {
			return notFound("draft", id)
		}
		if err := checkRevision(id, stored, expect); err != nil {
			return err
		}
		return tx.exec(`DELETE FROM drafts WHERE id = $1`, id)
	})
}

func draftFields(d *record.Draft) []any {
	return []any{&d.ID, &d.Revision, timeColumn{&d.UpdatedAt}, &d.UpdatedBy}
}

// draftRevision is 0 where there is no such draft.
func draftRevision(tx *tx, id string) (revision int, err error) {
	_, err = find(tx, `SELECT revision FROM drafts WHERE id = $1`, args{id}, &revision)
	return revision, err
}

func checkRevision(id string, stored, expect int) error {
	switch {
	case expect == record.AnyRevision || expect == stored:
		return nil
	case stored == 0:
		return conflict("there is no draft %q", id)
	case expect == 0:
		return conflict("draft %q exists, at revision %d", id, stored)
	}
	return conflict("draft %q is at revision %d, not %d", id, stored, expect)
}

// nextSerial takes the next revision or version of an id.
func nextSerial(tx *tx, kind, id string) (serial int, err error) {
	err = tx.exec(`INSERT INTO serials (kind, id, latest) VALUES ($1, $2, 1)
		ON CONFLICT (kind, id) DO UPDATE SET latest = serials.latest + 1`, kind, id)
	if err == nil {
		err = get(tx, `SELECT latest FROM serials WHERE kind = $1 AND id = $2`, args{kind, id}, &serial)
	}
	return serial, err
}
