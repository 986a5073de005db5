package record

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/core/capability"
)

// Files keeps files. A store may lack it.
//
// A file is in use while FileIDs finds its id in a stored Entry, deployment's state, StateRow,
// Event.Payload, Trigger.Input or Artifact.Workflow. It expires when the last of those is
// deleted or replaced. One that was never in use expires at the time given to Put.
type Files interface {
	// Put stores the content under the file's ID, which is from NewFileID, and
	// returns the file with its Size and SHA256. An error of content is returned wrapped or as it is.
	Put(ctx context.Context, file capability.File, content io.Reader, expires time.Time) (capability.File, error)
	Open(ctx context.Context, id string) (capability.File, capability.FileContent, error)
	// DeleteExpired deletes the files that have expired by now, and what a Put that
	// never returned has left. It writes nothing if there are none.
	DeleteExpired(ctx context.Context, now time.Time) error
}

// MissingFileError refuses a run whose input has a file that is not stored. It wraps ErrNotFound.
type MissingFileError struct{ ID string }

func (e *MissingFileError) Error() string { return "there is no file " + e.ID }

func (e *MissingFileError) Unwrap() error { return ErrNotFound }

// A file's id is the prefix and 130 random bits. This is a stored format.
const (
	fileIDPrefix   = "file_"
	fileIDAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
	fileIDLength   = len(fileIDPrefix) + 26
)

// NewFileID returns an id that can't be guessed.
func NewFileID() string {
	return (fileIDPrefix + strings.ToLower(rand.Text()))[:fileIDLength]
}

// FileIDs returns, sorted and each once, all that looks like a file's id in data. It doesn't
// parse the data, so it is fast, and also finds an id that is part of a text such as a URL.
func FileIDs(data []byte) []string {
	var ids []string
	for {
		start := bytes.Index(data, []byte(fileIDPrefix))
		if start < 0 || len(data)-start < fileIDLength {
			break
		}
		id := data[start : start+fileIDLength]
		if len(bytes.TrimLeft(id[len(fileIDPrefix):], fileIDAlphabet)) == 0 {
			ids = append(ids, string(id))
		}
		data = data[start+len(fileIDPrefix):]
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
