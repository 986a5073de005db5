package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store/internal/sqlite"
)

// directoryBlobs is the path of a directory with one file for each id. The first write makes it.
// It is only given ids from the table files, so no caller's text becomes a path.
type directoryBlobs string

func (d directoryBlobs) path(id string) string { return filepath.Join(string(d), id) }

func (d directoryBlobs) write(ctx context.Context, id string, content io.Reader) (int64, error) {
	if err := sqlite.CreateFile(d.path(id)); err != nil {
		return 0, diskError(err)
	}
	file, err := os.OpenFile(d.path(id), os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return 0, diskError(err)
	}
	size, err := io.Copy(file, contextReader{ctx: ctx, from: content})
	if err == nil {
		err = file.Sync()
	}
	return size, diskError(errors.Join(err, file.Close()))
}

func (d directoryBlobs) open(_ context.Context, id string, size int64) (capability.FileContent, error) {
	lost := &lostError{id: id, place: string(d)}
	file, err := os.Open(d.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, lost
	}
	if err != nil {
		return nil, diskError(err)
	}
	if info, err := file.Stat(); err != nil || info.Size() != size {
		return nil, errors.Join(lost, err, file.Close())
	}
	return file, nil
}

func (d directoryBlobs) remove(_ context.Context, id string) error {
	err := os.Remove(d.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return diskError(err)
}

// diskError marks an error of the file system, such as a full disk, as one that may pass.
func diskError(err error) error {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%w: %w", record.ErrUnavailable, err)
	}
	return err
}

// contextReader stops a long copy when ctx ends.
type contextReader struct {
	ctx  context.Context
	from io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.from.Read(p)
}
