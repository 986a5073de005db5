package table

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
)

// Neither a workbook nor text in any encoding can be read from the middle. So the first page comes from the
// file itself, and the call for the second converts the remaining rows into a stored file that can: a line of JSON
// for the layout, and one for each row. Later cursors point into that file. Since they hold its id, it is
// kept as long as a run has one of them. If it is gone, it is made again.

// convertedType is the media type of a converted table.
const convertedType = "application/vnd.wf.rows"

// cursor says where a page begins.
type cursor struct {
	// table identifies the file and the options that decide what its rows are.
	table string
	// taken counts the rows before the page.
	taken int
	// convertedID is notConverted until there is such a file, and offset is the page's place in it.
	convertedID string
	offset      int64
}

const (
	cursorFormat = "%s %d %s %d"
	notConverted = "-"
)

// String separates the fields with colons, which no id contains.
func (c cursor) String() string {
	return strings.ReplaceAll(fmt.Sprintf(cursorFormat, c.table, c.taken, c.convertedID, c.offset), " ", ":")
}

func parseCursor(text, table string) (cursor, error) {
	var c cursor
	_, err := fmt.Sscanf(strings.ReplaceAll(text, ":", " "), cursorFormat, &c.table, &c.taken, &c.convertedID, &c.offset)
	if err != nil || c.table != table || c.taken < 0 || c.offset < 0 {
		return c, errBadCursor
	}
	return c, nil
}

var errBadCursor = errors.New(`"cursor" is not a next_cursor of this file with these options`)

func identifyTable(file capability.File, o FileOptions) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %q %q %q %d %q", file.SHA256, o.Sheet, o.Encoding, o.Delimiter, o.linesToSkip(), o.Columns))
	return fmt.Sprintf("%x", sum[:6])
}

// Request asks for one page of a file's table. It decodes from a capability's input.
type Request struct {
	FileOptions
	File capability.File
	// Cursor is empty for the first page.
	Cursor string
	// Limit is the most rows that the page has. It must be positive.
	Limit int
}

// ReadFile returns one page of a CSV file or a workbook. All pages together take time in proportion to the table.
func ReadFile(ctx context.Context, files capability.Files, request Request) (Page, error) {
	file, content, err := files.Open(ctx, request.File.ID)
	if err != nil {
		return Page{}, err
	}
	defer content.Close()
	request.File = file
	p := pageRead{ctx: ctx, files: files, content: content, Request: request, table: identifyTable(file, request.FileOptions)}

	read := p.laterPage
	if request.Cursor == "" {
		read = p.firstPage
	}
	page, err := read()
	if coded, ok := errors.AsType[*diag.Error](err); ok {
		return Page{}, diag.Errorf(coded.Code, "the file %q: %s", file.Name, coded.Message)
	}
	if err != nil {
		return Page{}, fmt.Errorf("the file %q: %w", file.Name, err)
	}
	return page, nil
}

// pageRead is one call of ReadFile.
type pageRead struct {
	Request
	ctx     context.Context
	files   capability.Files
	content io.ReaderAt
	// table is what a cursor must have to belong to this request.
	table string
}

func (p pageRead) firstPage() (Page, error) {
	var page Page
	err := withFileRows(p.ctx, p.File, p.content, p.FileOptions, func(r *reader) (err error) {
		page, err = r.readPage(p.Limit, p.Options)
		if err == nil && !r.isAtEnd() {
			page.NextCursor = cursor{table: p.table, taken: r.taken, convertedID: notConverted}.String()
		}
		return err
	})
	return page, err
}

func (p pageRead) laterPage() (Page, error) {
	at, err := parseCursor(p.Cursor, p.table)
	if err != nil {
		return Page{}, err
	}
	if at.convertedID != notConverted {
		page, err := p.convertedPage(at)
		if coded, ok := errors.AsType[*diag.Error](err); !ok || coded.Code != diag.NotFound {
			return page, err
		}
	}
	converted, err := p.convert(at.taken)
	if err != nil {
		return Page{}, err
	}
	at.convertedID = converted.ID
	at.offset = 0
	return p.convertedPage(at)
}

// convert stores the table's rows, without the first skip of them.
func (p pageRead) convert(skip int) (capability.File, error) {
	fromWriter, toStore := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		toStore.CloseWithError(withFileRows(p.ctx, p.File, p.content, p.FileOptions, func(r *reader) error {
			return writeConverted(toStore, r, skip)
		}))
	}()
	converted, err := p.files.Put(p.ctx, p.table, convertedType, fromWriter)
	fromWriter.Close() // This stops the writer if Put gave up early.
	<-done
	return converted, err
}

// storedRow is a row in a converted table.
type storedRow struct {
	Number int `json:"n"`
	// Cells each begin with their cellKind.
	Cells []string `json:"c"`
}

func writeConverted(to io.Writer, r *reader, skip int) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	lines := json.NewEncoder(buffered)
	if err := lines.Encode(r.layout); err != nil {
		return err
	}
	for !r.isAtEnd() {
		next, err := r.next()
		if err != nil {
			return err
		}
		if r.taken <= skip {
			continue
		}
		stored := storedRow{Number: next.number, Cells: make([]string, len(next.cells))}
		for i, c := range next.cells {
			stored.Cells[i] = string(rune(c.kind)) + c.text
		}
		if err := lines.Encode(stored); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// convertedPage reads a page from a converted table. The cursor's offset counts from the end of the layout.
func (p pageRead) convertedPage(at cursor) (Page, error) {
	file, content, err := p.files.Open(p.ctx, at.convertedID)
	if err != nil {
		return Page{}, err
	}
	defer content.Close()
	if file.Name != p.table || file.ContentType != convertedType || at.offset > file.Size {
		return Page{}, errBadCursor
	}
	r := &reader{taken: at.taken}
	first := json.NewDecoder(io.NewSectionReader(content, 0, file.Size))
	if err := first.Decode(&r.layout); err != nil {
		return Page{}, err
	}
	start := first.InputOffset() + at.offset
	lines := json.NewDecoder(bufio.NewReaderSize(io.NewSectionReader(content, start, file.Size-start), 64<<10))
	r.source = func() (row, error) { return readStoredRow(lines) }

	page, err := r.readPage(p.Limit, p.Options)
	at.taken = r.taken
	at.offset += lines.InputOffset() // isAtEnd reads ahead, so it comes after this.
	if err == nil && !r.isAtEnd() {
		page.NextCursor = at.String()
	}
	return page, err
}

func readStoredRow(lines *json.Decoder) (row, error) {
	var stored storedRow
	if err := lines.Decode(&stored); err != nil {
		return row{}, err
	}
	cells := make([]cell, len(stored.Cells))
	for i, text := range stored.Cells {
		if text == "" {
			return row{}, errBadCursor
		}
		cells[i] = cell{kind: cellKind(text[0]), text: text[1:]}
	}
	return row{number: stored.Number, cells: cells}, nil
}
