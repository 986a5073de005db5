package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// shelf is a capability.Files in memory that keeps any name, and takes files of up to 100 bytes.
type shelf struct {
	files    []capability.File
	contents []string
}

func (s *shelf) Put(_ context.Context, name, contentType string, content io.Reader) (capability.File, error) {
	data, err := io.ReadAll(content)
	if len(data) > 100 {
		return capability.File{}, diag.Errorf(diag.TooLarge, "it is too large")
	}
	file := capability.File{Kind: "file", ID: fmt.Sprint("file_", len(s.files)), Name: name, ContentType: contentType, Size: int64(len(data))}
	s.files = append(s.files, file)
	s.contents = append(s.contents, string(data))
	return file, err
}

func (s *shelf) Open(_ context.Context, id string) (capability.File, capability.FileContent, error) {
	for i, file := range s.files {
		if file.ID == id {
			return file, shelved{strings.NewReader(s.contents[i])}, nil
		}
	}
	return capability.File{}, nil, diag.Errorf(diag.NotFound, "there is no such file")
}

type shelved struct{ *strings.Reader }

func (shelved) Close() error { return nil }

func TestFilesPassToAFunctionAndBack(t *testing.T) {
	t.Parallel()
	f := open(t, "testdata", "with_files", nil)
	store := &shelf{}
	put := func(name, text string) json.RawMessage {
		file, _ := store.Put(t.Context(), name, "text/plain", strings.NewReader(text))
		return marshal(t, file)
	}
	call := func(name, input string, args ...any) capability.Result {
		return f.Call(t.Context(), capability.Call{Capability: name, Input: fmt.Appendf(nil, input, args...), Files: store})
	}
	first := put("../../a.csv", "é,b")
	second := put("x.b/../y", "")

	t.Run("only a name's extension reaches the path", func(t *testing.T) {
		sameJSON(t, call("describe", `{"parts": [%s, %s, %[1]s]}`, first, second).Output, `{"result": [
			["../../a.csv", "text/plain", 4, "0.csv", "é,b"], ["x.b/../y", "text/plain", 0, "1", ""], ["../../a.csv", "text/plain", 4, "0.csv", "é,b"]]}`)
	})
	t.Run("a parameter is a copy, which is deleted", func(t *testing.T) {
		call("scribble", `{"file": %s}`, first)
		contains(t, store.contents[0], "é,b")
		var output struct{ Result string }
		must(t, json.Unmarshal(call("where", `{"file": %s}`, first).Output, &output))
		if _, err := os.Stat(filepath.Dir(output.Result)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the directory of %s is still there", output.Result)
		}
	})
	t.Run("a result's files are stored", func(t *testing.T) {
		var output struct{ Parts []capability.File }
		must(t, json.Unmarshal(call("shout", `{"file": %s}`, first).Output, &output))
		var got []string
		for _, part := range output.Parts {
			_, content, err := store.Open(t.Context(), part.ID)
			must(t, err)
			data, _ := io.ReadAll(content)
			got = append(got, part.ContentType+" "+string(data))
		}
		contains(t, strings.Join(got, "; "), "text/csv É,B; text/plain é,b")
	})
	t.Run("a function's own file stays", func(t *testing.T) {
		dir := t.TempDir()
		path := filepath.Join(dir, "mine.txt")
		failed(t, call("own", `{"path": %q}`, path), capability.Answered, "invalid_output", "there is no file at", "mine.txt")
		save(t, dir, "mine.txt", "mine")
		contains(t, string(call("own", `{"path": %q}`, path).Output), `"name":"mine.txt"`, `"text/x-own"`, `"size":4`)
		_, err := os.Stat(path)
		must(t, err)
		save(t, dir, "mine.txt", strings.Repeat("a", 101))
		failed(t, call("own", `{"path": %q}`, path), capability.Answered, diag.TooLarge, "mine.txt")
	})
	t.Run("only a File parameter needs its file", func(t *testing.T) {
		missing := marshal(t, capability.File{Kind: "file", ID: "file_none", Name: "gone.csv"})
		failed(t, call("where", `{"file": %s}`, missing), capability.Unsent, diag.NotFound, "gone.csv")
		sameJSON(t, call("pass_on", `{"value": %s}`, missing).Output, string(missing))
	})
}
