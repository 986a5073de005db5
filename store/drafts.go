package store

import (
	"context"

	"github.com/wf/wf/core/record"
)

// drafts implements record.Drafts.
type drafts struct{ db *database }

// draftColumns goes with draftFields. It leaves out the workflow, which may be large.
const draftColumns = `id, revision, updated_at, updated_by, left_by_publish`

func draftFields(d *record.Draft) []any {
	return []any{&d.ID, &d.Revision, timeColumn{&d.UpdatedAt}, &d.UpdatedBy, &d.LeftByPublish}
}

func (s drafts) Put(ctx context.Context, draft record.Draft, expect int) (int, error) {
	var revision int
	err := s.db.write(ctx, func(tx *tx) error {
		stored, err := draftRevision(tx, draft.ID)
		if err != nil {
			return err
		}
		if err := checkRevision(draft.ID, stored, expect); err != nil {
			return err
		}
		revision, err = nextSerial(tx, "draft", draft.ID)
		if err != nil {
			return err
		}
		return tx.exec(`INSERT INTO drafts (`+draftColumns+`, workflow) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET revision = $2, updated_at = $3, updated_by = $4, left_by_publish = $5, workflow = $6`,
			draft.ID, revision, optionalTime(draft.UpdatedAt), draft.UpdatedBy, draft.LeftByPublish, []byte(draft.Workflow))
	})
	if err != nil {
		return 0, err
	}
	return revision, nil
}

func (s drafts) Get(ctx context.Context, id string) (record.Draft, error) {
	var draft record.Draft
	fields := append(draftFields(&draft), (*[]byte)(&draft.Workflow))
	err := get(s.db.read(ctx), `SELECT `+draftColumns+`, workflow FROM drafts WHERE id = $1`, args{id}, fields...)
	if err != nil {
		return record.Draft{}, orNotFound(err, "draft", id)
	}
	return draft, nil
}

func (s drafts) List(ctx context.Context, page record.Page) ([]record.Draft, error) {
	const query = `SELECT ` + draftColumns + ` FROM drafts WHERE id > $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`
	return list(s.db.read(ctx), query, args{page.After, pageSize(page)}, draftFields)
}

func (s drafts) Delete(ctx context.Context, id string, expect int) error {
	return s.db.write(ctx, func(tx *tx) error {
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

// draftRevision returns 0 if there is no such draft.
func draftRevision(tx *tx, id string) (int, error) {
	var revision int
	if _, err := find(tx, `SELECT revision FROM drafts WHERE id = $1`, args{id}, &revision); err != nil {
		return 0, err
	}
	return revision, nil
}

// checkRevision gives ErrConflict unless the stored revision is the expected one.
// Revision 0 stands for no draft.
func checkRevision(id string, stored, expect int) error {
	switch {
	case expect == record.AnyRevision || expect == stored:
		return nil
	case stored == 0:
		return conflict("there is no draft %q", id)
	case expect == 0:
		return conflict("draft %q exists, at revision %d", id, stored)
	default:
		return conflict("draft %q is at revision %d, not %d", id, stored, expect)
	}
}

// nextSerial takes the next revision of a draft, or version of an artifact. The
// count outlasts a delete, so that no number ever means two different contents.
func nextSerial(tx *tx, kind, id string) (int, error) {
	err := tx.exec(`INSERT INTO serials (kind, id, latest) VALUES ($1, $2, 1)
		ON CONFLICT (kind, id) DO UPDATE SET latest = serials.latest + 1`, kind, id)
	if err != nil {
		return 0, err
	}
	var serial int
	if err := get(tx, `SELECT latest FROM serials WHERE kind = $1 AND id = $2`, args{kind, id}, &serial); err != nil {
		return 0, err
	}
	return serial, nil
}
