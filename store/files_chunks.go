package store

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/wf/wf/core/capability"
)

// chunkBytes is a stored format: a chunk's number follows from an offset.
const chunkBytes = 1 << 20

// chunkBlobs keeps the bytes in PostgreSQL. Each chunk is a write or a read of its own, so
// a slow sender or reader holds no connection, and the commits of runs go on in between.
type chunkBlobs struct{ db *database }

const insertChunk = `INSERT INTO files_chunks (file, seq, data) VALUES ($1, $2, $3)`

func (c chunkBlobs) write(ctx context.Context, id string, content io.Reader) (int64, error) {
	return eachChunk(content, func(seq int64, data []byte) error {
		return c.db.writeShared(ctx, func(tx *tx) error { return tx.exec(insertChunk, id, seq, data) })
	})
}

// eachChunk returns the content's size. The data is valid only until store returns.
func eachChunk(content io.Reader, store func(seq int64, data []byte) error) (int64, error) {
	var chunk bytes.Buffer
	var size int64
	for {
		chunk.Reset()
		n, err := chunk.ReadFrom(io.LimitReader(content, chunkBytes))
		if err != nil || n == 0 {
			return size, err
		}
		if err := store(size/chunkBytes, chunk.Bytes()); err != nil {
			return size, err
		}
		size += n
		if n < chunkBytes {
			return size, nil
		}
	}
}

func (c chunkBlobs) open(ctx context.Context, id string, size int64) (capability.FileContent, error) {
	chunks := &chunkReader{db: c.db, rows: c.db.read(ctx), id: id}
	if size > 0 {
		// The chunks are deleted from the first on, so this finds a loss before the caller has sent a header.
		if err := chunks.load(0); err != nil {
			return nil, err
		}
	}
	return chunkContent{io.NewSectionReader(chunks, 0, size)}, nil
}

// remove deletes a few chunks at a time, since one statement for a large file would hold up the commits of runs.
func (c chunkBlobs) remove(ctx context.Context, id string) error {
	const statement = `DELETE FROM files_chunks
		WHERE file = $1 AND seq < (SELECT min(seq) + 8 FROM files_chunks WHERE file = $1)`
	for {
		var deleted bool
		err := c.db.write(ctx, func(tx *tx) (err error) {
			deleted, err = tx.execChanged(statement, id)
			return err
		})
		if err != nil || !deleted {
			return err
		}
	}
}

// chunkContent has nothing to close.
type chunkContent struct{ *io.SectionReader }

func (chunkContent) Close() error { return nil }

// chunkReader keeps the chunk that it read last. It is never asked for bytes past the file's end.
type chunkReader struct {
	db   *database
	rows querier
	id   string

	mu   sync.Mutex
	seq  int64
	data []byte
}

func (r *chunkReader) ReadAt(p []byte, offset int64) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	done := 0
	for done < len(p) {
		at := offset + int64(done)
		if err := r.load(at / chunkBytes); err != nil {
			return done, err
		}
		within := int(at % chunkBytes)
		if within >= len(r.data) {
			return done, r.lost()
		}
		done += copy(p[done:], r.data[within:])
	}
	return done, nil
}

func (r *chunkReader) load(seq int64) error {
	if r.data != nil && r.seq == seq {
		return nil
	}
	var data []byte
	found, err := find(r.rows, `SELECT data FROM files_chunks WHERE file = $1 AND seq = $2`, args{r.id, seq}, &data)
	if err != nil {
		return err
	}
	if !found {
		return r.lost()
	}
	r.seq = seq
	r.data = data
	return nil
}

func (r *chunkReader) lost() error { return &lostError{id: r.id, place: r.db.backend.Name()} }
