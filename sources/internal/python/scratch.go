package python

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/sources/internal/upload"
)

// scratch is the temporary directory of one call, through which files pass to a function and back.
// The function gets copies, so it can't change a stored file, and any kind of store will do.
// py/wf_files.py is the other side.
type scratch struct {
	// Dir exists only once wf or the worker has needed it.
	Dir string `json:"dir"`
	// Inputs has the input's files by id. It is nil until copyInputs has run.
	Inputs map[string]localFile `json:"inputs"`
	// results has the files of the answer, by the string that stands for each in its output.
	results map[string]localFile
}

// localFile is a file on this machine's disk.
type localFile struct {
	Path        string `json:"path"`
	Name        string `json:"name"`
	ContentType string `json:"content_type"`
}

// extensionPattern matches the only part of a name that reaches a path. Libraries tell a format by it.
var extensionPattern = lazy.Regexp(`\.[A-Za-z0-9]{1,10}$`)

func newScratch() *scratch {
	temp, _ := filepath.Abs(os.TempDir()) // The worker has another working directory.
	return &scratch{Dir: filepath.Join(temp, "wf-python-"+rand.Text())}
}

func (s *scratch) remove() { _ = os.RemoveAll(s.Dir) }

// takesFiles reports whether a function has a File among its parameters.
func takesFiles(listing *capability.Listing, function string) bool {
	for _, c := range listing.Capabilities {
		if c.Name == function {
			return bytes.Contains(c.InputSchema, []byte(`"wf:file"`))
		}
	}
	return false
}

// copyInputs copies each stored file in a call's input to the directory.
func (s *scratch) copyInputs(ctx context.Context, call capability.Call) error {
	s.Inputs = map[string]localFile{}
	var input any
	_ = json.Unmarshal(call.Input, &input) // It has been checked, so only an empty one fails to decode.
	for _, file := range filesIn(input) {
		if _, isCopied := s.Inputs[file.ID]; isCopied {
			continue
		}
		if err := s.copyInput(ctx, call.Files, file.ID); err != nil {
			return fmt.Errorf("the file %q can't be handed to Python: %w", file.Name, err)
		}
	}
	return nil
}

func filesIn(value any) []capability.File {
	if file, isFile := capability.FileOf(value); isFile {
		return []capability.File{file}
	}
	var files []capability.File
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			files = append(files, filesIn(item)...)
		}
	case map[string]any:
		for _, field := range value {
			files = append(files, filesIn(field)...)
		}
	}
	return files
}

func (s *scratch) copyInput(ctx context.Context, store capability.Files, id string) error {
	file, content, err := store.Open(ctx, id)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(s.Dir, strconv.Itoa(len(s.Inputs))+extensionPattern().FindString(file.Name))
	local, err := os.Create(path)
	if err != nil {
		return err
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = local.Close() })
	defer stopWatching()
	_, err = io.CopyN(local, content, file.Size)
	s.Inputs[id] = localFile{Path: path, Name: file.Name, ContentType: file.ContentType}
	return errors.Join(err, local.Close())
}

// storeResults stores the files that a function has returned, and puts them in its result.
func (s *scratch) storeResults(ctx context.Context, store capability.Files, result capability.Result) capability.Result {
	for placeholder, local := range s.results {
		file, err := storeLocal(ctx, store, local)
		if err != nil {
			return capability.Failed(capability.Answered, codeOf(err),
				"the function has returned, but its file %q can't be stored: %v", local.Name, err)
		}
		encoded, _ := json.Marshal(file) // Strings and numbers always encode.
		result.Output = bytes.Replace(result.Output, []byte(strconv.Quote(placeholder)), encoded, 1)
	}
	return result
}

func storeLocal(ctx context.Context, store capability.Files, local localFile) (capability.File, error) {
	content, err := os.Open(local.Path)
	if err != nil {
		return capability.File{}, err
	}
	defer content.Close()
	return store.Put(ctx, local.Name, cmp.Or(local.ContentType, upload.TypeByName(local.Name)), content)
}

// codeOf returns the code of a failure to copy a file, such as not_found or too_large.
func codeOf(err error) string {
	if coded, ok := errors.AsType[*diag.Error](err); ok {
		return coded.Code
	}
	return capability.CallFailed
}
