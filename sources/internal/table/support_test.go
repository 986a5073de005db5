package table

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// memoryFiles is a capability.Files that counts what is stored. The tests in server/e2e use the real ones.
type memoryFiles struct {
	files   map[string]capability.File
	content map[string][]byte
	puts    int
}

func newFiles() *memoryFiles {
	return &memoryFiles{files: map[string]capability.File{}, content: map[string][]byte{}}
}

func (m *memoryFiles) Put(_ context.Context, name, contentType string, content io.Reader) (capability.File, error) {
	data, err := io.ReadAll(content)
	if err != nil {
		return capability.File{}, err
	}
	m.puts++
	file := capability.File{Kind: "file", ID: fmt.Sprint("file_", m.puts), Name: name, ContentType: contentType,
		Size: int64(len(data)), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
	m.files[file.ID] = file
	m.content[file.ID] = data
	return file, nil
}

func (m *memoryFiles) Open(_ context.Context, id string) (capability.File, capability.FileContent, error) {
	file, ok := m.files[id]
	if !ok {
		return file, nil, diag.Errorf(diag.NotFound, "no file %s", id)
	}
	return file, memoryContent{bytes.NewReader(m.content[id])}, nil
}

type memoryContent struct{ *bytes.Reader }

func (memoryContent) Close() error { return nil }

// request stores a file, and returns a request for it with the options, which are JSON.
func (m *memoryFiles) request(t *testing.T, name, content, options string) Request {
	t.Helper()
	request := Request{Limit: 1000}
	if err := json.Unmarshal([]byte(options), &request); err != nil {
		t.Fatal(err)
	}
	request.File, _ = m.Put(t.Context(), name, "", strings.NewReader(content))
	return request
}

// wantRead takes either the exact rows as JSON, or a part of the error.
func wantRead(t *testing.T, name, content, options, want string) {
	t.Helper()
	files := newFiles()
	page, err := ReadFile(t.Context(), files, files.request(t, name, content, options))
	got := rowsText(page)
	if err != nil {
		got = err.Error()
	}
	if got != want && (err == nil || !strings.Contains(got, want)) {
		t.Errorf("%s %.60q with %s\ngot  %.600s\nwant %.600s", name, content, options, got, want)
	}
}

func rowsText(page Page) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(page.Rows); err != nil {
		return err.Error()
	}
	return strings.TrimSpace(text.String())
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func dataOf(t *testing.T, text string) (data Data) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &data); err != nil {
		t.Fatal(err)
	}
	return data
}

// withPart returns a workbook in which one part has other content.
func withPart(t *testing.T, workbook, name, content string) string {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	from, err := zip.NewReader(strings.NewReader(workbook), int64(len(workbook)))
	check(err)
	var file bytes.Buffer
	to := zip.NewWriter(&file)
	for _, part := range from.File {
		if part.Name != name {
			check(to.Copy(part))
		}
	}
	part, err := to.Create(name)
	check(err)
	_, err = io.WriteString(part, content)
	check(err)
	check(to.Close())
	return file.String()
}

// unpacked describes an archive by its parts' checksums, which don't depend on how Go compresses them.
func unpacked(t *testing.T, workbook string) string {
	t.Helper()
	archive, err := zip.NewReader(strings.NewReader(workbook), int64(len(workbook)))
	if err != nil {
		t.Fatal(err)
	}
	var parts strings.Builder
	for _, part := range archive.File {
		fmt.Fprintln(&parts, part.Name, part.CRC32)
	}
	return parts.String()
}
