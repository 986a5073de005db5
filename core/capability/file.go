package capability

import (
	"context"
	"encoding/json"
	"io"
	"math"
)

// File is the value that stands for a stored file. Its bytes are in Files, and never in a value.
type File struct {
	// Kind is always "file".
	Kind string `json:"kind"`
	// ID can't be guessed. The file is kept while this text is anywhere in a stored run or state.
	ID string `json:"id"`
	// Name is for people, and is never used as a path.
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
	Size        int64  `json:"size"`
	// SHA256 is in hex.
	SHA256 string `json:"sha256"`
}

// FileOf returns the file that a decoded JSON value refers to, if it has exactly
// the keys of a File. Anyone can write such a value, so trust only what Files.Open returns.
func FileOf(v any) (File, bool) {
	const keys = 6
	object, _ := v.(map[string]any)
	if len(object) != keys || object["kind"] != "file" {
		return File{}, false
	}
	id, hasID := object["id"].(string)
	name, hasName := object["name"].(string)
	contentType, hasContentType := object["content_type"].(string)
	size, hasSize := wholeNumber(object["size"])
	sum, hasSum := object["sha256"].(string)
	if !hasID || !hasName || !hasContentType || !hasSize || !hasSum {
		return File{}, false
	}
	return File{Kind: "file", ID: id, Name: name, ContentType: contentType, Size: size, SHA256: sum}, true
}

// wholeNumber takes a number in any of the types that JSON decoders give.
func wholeNumber(v any) (int64, bool) {
	switch number := v.(type) {
	case int64:
		return number, true
	case float64:
		return int64(number), number == math.Trunc(number)
	case json.Number:
		whole, err := number.Int64()
		return whole, err == nil
	}
	return 0, false
}

// Files stores and streams the bytes of files. It is safe for concurrent use.
// Its errors are *diag.Error, except that Put returns an error of content as it is.
type Files interface {
	// Put returns once the bytes are on disk, and refuses more than max_file_bytes with too_large.
	// It drops the directories and control characters of the name. An empty content type is that of
	// the name's extension. One that is unknown or malformed becomes application/octet-stream.
	Put(ctx context.Context, name, contentType string, content io.Reader) (File, error)
	// Open returns the File as it was stored, or not_found. The caller
	// must close the content, and read it only while ctx lasts.
	Open(ctx context.Context, id string) (File, FileContent, error)
}

// FileContent reads a stored file.
type FileContent interface {
	io.ReadSeekCloser
	io.ReaderAt
}
