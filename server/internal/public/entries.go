package public

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// These bound one request.
const (
	maxEntries    = 5000
	maxFiles      = 100
	maxTextBytes  = 1 << 20
	maxVisitBytes = 64
)

// The names of the entries that are no field's. A field's name begins with a digit.
const (
	formEntry   = "form"
	buttonEntry = "button"
	visitEntry  = "visit"
	// versionEntry says which version of the form was filled in.
	versionEntry = "version"
	// discardEntry stands in for buttonEntry where the person has agreed to send no value.
	discardEntry = "discard"
	// addEntry holds the name of a list that is to get another row.
	addEntry = "add"
	// keptPrefix, before a file field's name, names the ids of the files that an earlier request has stored.
	keptPrefix = "kept:"
)

// entries is what a browser has sent, by the names of the controls.
type entries struct {
	texts map[string][]string
	files map[string][]capability.File
	// mistakes says why a field's file was not stored.
	mistakes map[string]string
	// ignoredFiles has the names of the files that were sent to a page which takes none.
	ignoredFiles map[string][]string
}

func (e *entries) text(name string) string {
	if len(e.texts[name]) == 0 {
		return ""
	}
	return e.texts[name][0]
}

func (e *entries) visit() string {
	if visit := e.text(visitEntry); len(visit) <= maxVisitBytes {
		return visit
	}
	return ""
}

// entryReader reads one request, and counts down what that may still hold.
type entryReader struct {
	entries
	opts        Options
	textBytes   int64
	uploadBytes int64
	fileCount   int
}

// readEntries streams a request's files into the store, where they expire unless a run comes to hold them.
// The server's timeout for a request bounds how long it reads.
func (s *Site) readEntries(r *http.Request, takesFiles bool) (*entries, error) {
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, diag.Errorf(diag.InvalidParams, "this page takes only what its own form sends, as multipart/form-data")
	}
	reader := entryReader{
		entries: entries{
			texts:        map[string][]string{},
			files:        map[string][]capability.File{},
			mistakes:     map[string]string{},
			ignoredFiles: map[string][]string{},
		},
		opts:        s.opts,
		textBytes:   maxTextBytes,
		uploadBytes: s.opts.MaxUploadBytes,
	}
	for range maxEntries {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF says that the body is cut off.
			return &reader.entries, nil
		}
		if err != nil {
			return nil, errCutOff
		}
		reader.textBytes -= int64(len(part.FormName()) + len(part.FileName()))
		if reader.textBytes < 0 {
			return nil, errTooMuchText
		}
		switch {
		case part.FileName() == "": // A file field in which nothing was chosen arrives as an empty text.
			err = reader.readText(r.Context(), part)
		case takesFiles:
			err = reader.storeFile(r.Context(), part)
		default:
			reader.ignoredFiles[part.FormName()] = append(reader.ignoredFiles[part.FormName()], part.FileName())
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, diag.Errorf(diag.TooLarge, "a form has at most %d entries", maxEntries)
}

var (
	errCutOff      = diag.Errorf(diag.InvalidParams, "the form has not arrived whole; go back, and send it again")
	errTooMuchText = diag.Errorf(diag.TooLarge, "the text in a form may have at most %s; go back, and shorten it", sizeInWords(maxTextBytes))
)

func (e *entryReader) readText(ctx context.Context, part *multipart.Part) error {
	data, err := io.ReadAll(io.LimitReader(part, e.textBytes+1))
	if err != nil {
		return errCutOff
	}
	e.textBytes -= int64(len(data))
	if e.textBytes < 0 {
		return errTooMuchText
	}
	name := part.FormName()
	if field, isKept := strings.CutPrefix(name, keptPrefix); isKept {
		return e.keepFile(ctx, field, string(data))
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n") // Browsers send every line break so.
	e.texts[name] = append(e.texts[name], strings.ToValidUTF8(text, "\uFFFD"))
	return nil
}

// keepFile takes only the id from the sender, and all else from the store.
func (e *entryReader) keepFile(ctx context.Context, field, id string) error {
	if !e.countFile(field) {
		return nil
	}
	file, content, err := e.opts.Files.Open(ctx, id)
	if err != nil && diag.AsError(err).Code == diag.NotFound {
		e.mistakes[field] = "The file that you chose earlier has expired. Choose it again."
		return nil
	}
	if err != nil {
		return err
	}
	_ = content.Close() // Nothing was read.
	e.files[field] = append(e.files[field], file)
	return nil
}

// storeFile notes a file that is too large as its field's mistake, so that the rest of the form is still read.
func (e *entryReader) storeFile(ctx context.Context, part *multipart.Part) error {
	field := part.FormName()
	if !e.countFile(field) {
		return nil
	}
	content := http.MaxBytesReader(nil, part, e.uploadBytes)
	file, err := e.opts.Files.Put(ctx, part.FileName(), part.Header.Get("Content-Type"), content)
	if _, exceeds := errors.AsType[*http.MaxBytesError](err); exceeds {
		e.mistakes[field] = fmt.Sprintf("This file is too large. All files together may have %s.", sizeInWords(e.opts.MaxUploadBytes))
		return nil
	}
	if err != nil && diag.AsError(err).Code == diag.TooLarge {
		e.mistakes[field] = "This file is too large."
		return nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errCutOff
	}
	if err != nil {
		return err
	}
	e.uploadBytes -= file.Size
	e.files[field] = append(e.files[field], file)
	return nil
}

// countFile reports whether the request may have another file.
func (e *entryReader) countFile(field string) bool {
	e.fileCount++
	if e.fileCount > maxFiles {
		e.mistakes[field] = fmt.Sprintf("A form takes at most %d files.", maxFiles)
	}
	return e.fileCount <= maxFiles
}
