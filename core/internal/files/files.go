// Package files holds the rules for files: their names, their size limit and how long they last.
// The bytes, and who refers to them, are the store's: see record.Files.
package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"mime"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/chore"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

const (
	// unusedLifetime is how long a file lasts if nothing ever refers to it.
	unusedLifetime = 24 * time.Hour
	// expiryInterval is how soon a server deletes a file that has expired.
	expiryInterval = time.Second
	// maxLabelBytes bounds a name and a content type. Most file systems take a name of this length.
	maxLabelBytes = 255
)

// Service implements capability.Files.
type Service struct {
	// Store is nil if the store keeps no files.
	Store record.Files
	// MaxBytes returns the limit on one file.
	MaxBytes func() int64
	// Serving says that Expire is running. Without that, each Put deletes the expired files.
	Serving bool
	Log     *slog.Logger
}

// Put stores a file under a new id.
func (s Service) Put(ctx context.Context, name, contentType string, content io.Reader) (capability.File, error) {
	if s.Store == nil {
		return capability.File{}, diag.Errorf(diag.Unavailable, "this store keeps no files")
	}
	if !s.Serving {
		s.DeleteExpired(ctx)
	}
	file := capability.File{
		Kind:        "file",
		ID:          record.NewFileID(),
		Name:        cleanName(name),
		ContentType: cleanContentType(cmp.Or(contentType, typeByName(name))),
	}
	limited := &limitedReader{from: content, name: file.Name, limit: s.MaxBytes()}
	file, err := s.Store.Put(ctx, file, limited, time.Now().Add(unusedLifetime))
	if limited.err != nil {
		return capability.File{}, limited.err
	}
	if err != nil {
		return capability.File{}, reply.AsError(err)
	}
	return file, nil
}

// Open returns a stored file and its content.
func (s Service) Open(ctx context.Context, id string) (capability.File, capability.FileContent, error) {
	if s.Store == nil {
		return capability.File{}, nil, NotFound(id)
	}
	file, content, err := s.Store.Open(ctx, id)
	if errors.Is(err, record.ErrNotFound) {
		return capability.File{}, nil, NotFound(id)
	}
	if err != nil {
		return capability.File{}, nil, reply.AsError(err)
	}
	return file, content, nil
}

// NotFound is the error for an id that no stored file has.
func NotFound(id string) *diag.Error {
	return diag.Errorf(diag.NotFound,
		"there is no file %.80q; a file lasts while a run or persisted state refers to it, and a day if none ever did", id)
}

// Expire deletes expired files until ctx ends. In a cluster, which may be nil, it leaves that to the leader.
func (s Service) Expire(ctx context.Context, cluster record.Cluster) {
	expiry := chore.Chore{Name: "deleting expired files", Log: s.Log}
	expiry.Repeat(ctx, func(ctx context.Context) (time.Duration, error) {
		if s.Store == nil || !chore.Leads(cluster) {
			return expiryInterval, nil
		}
		return expiryInterval, s.Store.DeleteExpired(ctx, time.Now())
	})
}

// DeleteExpired doesn't wait for Expire. It only logs a failure, since a later attempt finds the same files.
func (s Service) DeleteExpired(ctx context.Context) {
	if s.Store == nil {
		return
	}
	if err := s.Store.DeleteExpired(ctx, time.Now()); err != nil {
		s.Log.Warn("expired files could not be deleted", "error", err)
	}
}

// cleanName returns a name that is no path on any system. Of a long one it keeps the end, which has the extension.
func cleanName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = name[max(0, len(name)-maxLabelBytes):]
	name = strings.Map(dropControl, strings.ToValidUTF8(name, "_"))
	name = strings.TrimSpace(name)
	if strings.Trim(name, ".") == "" {
		return "file"
	}
	return name
}

// dropControl also drops the characters that reverse the direction of text, which can disguise an extension.
func dropControl(r rune) rune {
	if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
		return -1
	}
	return r
}

// typeByName returns the media type of a name's extension, or "".
func typeByName(name string) string {
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(name)), ";") // Its charset is only a guess.
	return mediaType
}

// cleanContentType returns a type that is safe in a header. It drops parameters that are malformed.
func cleanContentType(contentType string) string {
	const unknown = "application/octet-stream"
	mediaType, parameters, _ := mime.ParseMediaType(contentType) // What it can't read comes back empty.
	clean := mime.FormatMediaType(mediaType, parameters)
	if !strings.Contains(mediaType, "/") || len(clean) > maxLabelBytes {
		return unknown
	}
	return cmp.Or(clean, unknown)
}

// limitedReader fails once it has read more than limit bytes.
type limitedReader struct {
	from  io.Reader
	name  string
	limit int64
	count int64
	// err is why the content could not be read, as opposed to stored.
	err error
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	r.count += int64(n)
	if r.count > r.limit {
		err = diag.Errorf(diag.TooLarge, "the file %q exceeds max_file_bytes (%d)", r.name, r.limit)
	}
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a failure, as it is to io.Copy.
		r.err = err
	}
	return n, err
}
