package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"time"

	"github.com/wf/wf/core/capability"
)

// files implements record.Files. A file's row is in the workflow role, so that it changes in one
// transaction with those who hold the file: see files_holders.go. Its bytes are in the role files.
type files struct {
	db    *database
	blobs blobs
}

// blobs keeps the bytes of files by their ids: in a directory, or in PostgreSQL.
type blobs interface {
	// write returns the number of bytes, once they are on disk. After an error, some may be left.
	write(ctx context.Context, id string, content io.Reader) (int64, error)
	// open gives a *lostError if the bytes are missing, or fewer than size.
	open(ctx context.Context, id string, size int64) (capability.FileContent, error)
	// remove accepts an id that has no bytes.
	remove(ctx context.Context, id string) error
}

// lostError says that the bytes of a file are not where they belong.
type lostError struct{ id, place string }

func (e *lostError) Error() string {
	return fmt.Sprintf("the content of the file %s is missing or incomplete in %s", e.id, e.place)
}

// Put writes the row first, so that DeleteExpired finds the bytes that a crash leaves.
func (s files) Put(ctx context.Context, file capability.File, content io.Reader, expires time.Time) (capability.File, error) {
	err := s.db.writeShared(ctx, func(tx *tx) error {
		return tx.exec(`INSERT INTO files (id, name, content_type, expires_at) VALUES ($1, $2, $3, $4)`,
			file.ID, file.Name, file.ContentType, nanos(expires))
	})
	if err != nil {
		return capability.File{}, err
	}
	if err := s.fill(ctx, &file, content); err != nil {
		_ = s.remove(context.WithoutCancel(ctx), []string{file.ID}) // Whatever is left expires.
		return capability.File{}, err
	}
	return file, nil
}

// fill writes the bytes, and then completes the file and its row.
func (s files) fill(ctx context.Context, file *capability.File, content io.Reader) error {
	hash := sha256.New()
	size, err := s.blobs.write(ctx, file.ID, io.TeeReader(content, hash))
	if err != nil {
		return err
	}
	file.Size = size
	file.SHA256 = hex.EncodeToString(hash.Sum(nil))
	return s.db.writeShared(ctx, func(tx *tx) error {
		// A write that outlasts the file's expiry finds its row gone, or about to go.
		err := tx.execOne(`UPDATE files SET size = $2, sha256 = $3 WHERE id = $1 AND expires_at > 0`,
			file.ID, file.Size, file.SHA256)
		return orNotFound(err, "file", file.ID)
	})
}

func (s files) Open(ctx context.Context, id string) (capability.File, capability.FileContent, error) {
	file, err := s.get(ctx, id)
	if err != nil {
		return capability.File{}, nil, err
	}
	content, err := s.blobs.open(ctx, id, file.Size)
	if err == nil {
		return file, content, nil
	}
	// The file may have been deleted since its row was read.
	if _, rowErr := s.get(ctx, id); rowErr != nil {
		return capability.File{}, nil, rowErr
	}
	return capability.File{}, nil, err
}

func (s files) get(ctx context.Context, id string) (capability.File, error) {
	const query = `SELECT name, content_type, size, sha256 FROM files WHERE id = $1 AND size IS NOT NULL`
	file := capability.File{Kind: "file", ID: id}
	err := get(s.db.read(ctx), query, args{id}, &file.Name, &file.ContentType, &file.Size, &file.SHA256)
	return file, orNotFound(err, "file", id)
}

// expiryBatchSize bounds the files that one transaction deals with.
const expiryBatchSize = 200

// DeleteExpired reads first, so that it takes the write lock only if there is something to do.
func (s files) DeleteExpired(ctx context.Context, now time.Time) error {
	const query = `SELECT id FROM files WHERE expires_at <= $1 ORDER BY expires_at LIMIT CAST($2 AS BIGINT)`
	for {
		due, err := list(s.db.read(ctx), query, args{nanos(now), expiryBatchSize}, column[string])
		if err != nil || len(due) == 0 {
			return err
		}
		unused, err := s.withdrawUnused(ctx, due, now)
		if err != nil {
			return err
		}
		if err := s.remove(ctx, unused); err != nil {
			return err
		}
	}
}

// withdrawUnused makes those of the due files that have no holder impossible to open, and returns them.
// The others stop being due. The write is exclusive, so no file gains a holder meanwhile.
func (s files) withdrawUnused(ctx context.Context, due []string, now time.Time) (unused []string, err error) {
	const keep = `UPDATE files SET expires_at = NULL
		WHERE id = $1 AND size IS NOT NULL AND EXISTS (SELECT 1 FROM file_holders WHERE file = $1)`
	const withdraw = `UPDATE files SET size = NULL, sha256 = NULL, expires_at = 0 WHERE id = $1 AND expires_at <= $2`
	err = s.db.writeDeletion(ctx, func(tx *tx) error {
		unused = nil
		for _, id := range due {
			if err := tx.exec(keep, id); err != nil {
				return err
			}
			withdrawn, err := tx.execChanged(withdraw, id, nanos(now))
			if err != nil {
				return err
			}
			if withdrawn {
				unused = append(unused, id)
			}
		}
		return nil
	})
	return unused, err
}

// remove deletes files that nobody can open: first their bytes, and then their rows.
func (s files) remove(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		if err := s.blobs.remove(ctx, id); err != nil {
			return err
		}
	}
	return s.db.writeDeletion(ctx, func(tx *tx) error {
		for _, id := range ids {
			if err := tx.exec(`DELETE FROM files WHERE id = $1`, id); err != nil {
				return err
			}
		}
		return nil
	})
}
