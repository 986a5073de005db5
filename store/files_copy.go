package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/wf/wf/core/record"
)

// storedSizes returns the size of each file that can be opened, by its id.
func storedSizes(ctx context.Context, from rowSource) (map[string]int64, error) {
	sizes := map[string]int64{}
	err := from.Read(ctx, `SELECT id, size FROM files WHERE size IS NOT NULL`, nil, func(r row) error {
		var id string
		var size int64
		err := r.Scan(&id, &size)
		sizes[id] = size
		return err
	})
	return sizes, err
}

// mirror makes target hold the files that index lists, and no others. It keeps what an earlier call has copied.
// It reports whether it is complete, which it is not if one of them has been deleted from the store meanwhile.
func (s files) mirror(ctx context.Context, index rowSource, target directoryBlobs) (complete bool, err error) {
	missing, err := storedSizes(ctx, index)
	if err != nil {
		return false, err
	}
	copied, err := os.ReadDir(string(target))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, diskError(err)
	}
	for _, entry := range copied {
		if _, isListed := missing[entry.Name()]; isListed {
			delete(missing, entry.Name())
		} else if err := target.remove(ctx, entry.Name()); err != nil {
			return false, err
		}
	}

	complete = true
	for id, size := range missing {
		err := readBlob(ctx, s.blobs, id, size, func(content io.Reader) (int64, error) {
			return target.write(ctx, id, content)
		})
		if err == nil {
			continue
		}
		if !isLost(err) {
			return false, err
		}
		if err := target.remove(ctx, id); err != nil {
			return false, err
		}
		// Bytes that a damaged store has lost must not prevent every backup of the rest.
		_, err = s.get(ctx, id)
		if errors.Is(err, record.ErrNotFound) {
			complete = false
		} else if err != nil {
			return false, err
		}
	}
	return complete, nil
}

// importFiles copies the bytes of the files that index lists into a transaction on PostgreSQL.
// Like a backup, it passes over a file whose bytes are lost.
func importFiles(ctx context.Context, tx *tx, index rowSource, from directoryBlobs) error {
	sizes, err := storedSizes(ctx, index)
	if err != nil {
		return err
	}
	for id, size := range sizes {
		err := readBlob(ctx, from, id, size, func(content io.Reader) (int64, error) {
			return eachChunk(content, func(seq int64, data []byte) error { return tx.execOne(insertChunk, id, seq, data) })
		})
		if err != nil && !isLost(err) {
			return err
		}
	}
	return nil
}

// readBlob passes a file's bytes to write.
func readBlob(ctx context.Context, from blobs, id string, size int64, write func(io.Reader) (int64, error)) error {
	content, err := from.open(ctx, id, size)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = write(content)
	return err
}

func isLost(err error) bool {
	_, lost := errors.AsType[*lostError](err)
	return lost
}
