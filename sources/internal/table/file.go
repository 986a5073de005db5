package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/charset"
)

// WorkbookType is the media type of an .xlsx file.
const WorkbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

// maxRowBytes bounds what is read for one row of a file, since the parsers hold a whole row in memory.
const maxRowBytes = 16 << 20

// FileOptions say how a file is read. An option that doesn't apply to the file's format is ignored.
type FileOptions struct {
	Options
	Sheet    string
	Encoding string
}

// zipSignature begins every .xlsx file.
const zipSignature = "PK\x03\x04"

// otherFormats are the files most often mistaken for a table, by how they begin in lower case.
var otherFormats = []struct{ start, description string }{
	{"\xd0\xcf\x11\xe0", "an old .xls workbook, or one with a password; save it as .xlsx without one"},
	{"%pdf-", "a PDF, not a table"},
	{"\x1f\x8b", "compressed with gzip; unpack it first"},
	{"<!doctype html", "a web page, not a table"},
	{"<html", "a web page, not a table"},
	{"<?xml", "XML, not CSV or an .xlsx workbook"},
}

// withFileRows opens a file's table, and calls use while it is open.
func withFileRows(
	ctx context.Context, file capability.File, content io.ReaderAt, options FileOptions, use func(*reader) error,
) error {
	isWorkbook, err := detectWorkbook(file, content)
	if err != nil {
		return err
	}
	if isWorkbook {
		return withSheetRows(ctx, content, file.Size, options, use)
	}
	source, format, err := textFileRows(ctx, file, content, options)
	if err != nil {
		return err
	}
	r, err := open(source, format, options.Options)
	if err != nil {
		return err
	}
	return use(r)
}

func withSheetRows(ctx context.Context, content io.ReaderAt, size int64, options FileOptions, use func(*reader) error) error {
	book, err := openWorkbook(ctx, content, size)
	if err != nil {
		return err
	}
	defer book.close()
	sheet, others, err := book.findSheet(options.Sheet)
	if err != nil {
		return err
	}
	source, err := book.rows(sheet, options.linesToSkip())
	if err != nil {
		return err
	}
	r, err := open(source, layout{IsSheet: true}, options.Options)
	if err == nil {
		err = use(r)
	}
	if options.Sheet != "" || len(others) == 0 {
		return err
	}
	// The first sheet may be a cover, and not the one that was meant.
	if err == nil && r.Header == nil {
		err = errors.New("the sheet is empty")
	}
	if err != nil {
		return fmt.Errorf(`%w (this is the sheet %.80q; "sheet" can name another, such as %.80q)`, err, sheet.Name, others[0])
	}
	return nil
}

// detectWorkbook goes by a file's first bytes, and refuses one whose name says otherwise.
func detectWorkbook(file capability.File, content io.ReaderAt) (bool, error) {
	head, err := io.ReadAll(io.NewSectionReader(content, 0, min(file.Size, 512)))
	if err != nil {
		return false, err
	}
	start := strings.TrimSpace(strings.TrimPrefix(string(head), byteOrderMark))
	for _, other := range otherFormats {
		if strings.HasPrefix(start, other.start) || strings.HasPrefix(strings.ToLower(start), other.start) {
			return false, errors.New("it is " + other.description)
		}
	}

	isZip := strings.HasPrefix(string(head), zipSignature)
	extension := strings.ToLower(path.Ext(file.Name))
	if isZip && extension == ".csv" {
		return false, errors.New("it is named like CSV, but is a workbook or a ZIP archive; a workbook's name ends in .xlsx")
	}
	if len(head) == 0 && extension == ".xlsx" {
		return false, errors.New("it has 0 bytes, so it is not a workbook")
	}
	if !isZip && extension == ".xlsx" {
		return false, fmt.Errorf("it is named like a workbook, but is not one: it begins with %.30q", head)
	}
	return isZip, nil
}

// textFileRows reads a file as CSV.
func textFileRows(ctx context.Context, file capability.File, content io.ReaderAt, options FileOptions) (rowSource, layout, error) {
	decoder, err := decoderFor(file, content, options.Encoding)
	if err != nil {
		return nil, layout{}, err
	}
	input := newRowLimiter(ctx, io.NewSectionReader(content, 0, file.Size))
	next, format, err := csvRows(transform.NewReader(input, decoder), options.Options)
	return func() (row, error) {
		input.startRow()
		r, err := next()
		if err != nil {
			return r, err
		}
		return r, checkText(r)
	}, format, err
}

// decoderFor ignores the file's own charset if an encoding is named.
func decoderFor(file capability.File, content io.ReaderAt, name string) (transform.Transformer, error) {
	contentType := file.ContentType
	if name != "" {
		if err := charset.Check(name); err != nil {
			return nil, err
		}
		contentType = ""
	}
	chosen, err := charset.Choose(io.NewSectionReader(content, 0, file.Size), contentType, name)
	if err != nil {
		return nil, err
	}
	if chosen == unicode.UTF8 {
		chosen = encoding.Nop // Invalid UTF-8 passes through, so that checkText can name its line.
	}
	return unicode.BOMOverride(chosen.NewDecoder()), nil
}

func checkText(r row) error {
	for _, c := range r.cells {
		if strings.Contains(c.text, "\x00") {
			return fmt.Errorf(`line %d has zero bytes, so it is not text; if it is UTF-16, pass "encoding": "utf-16le"`, r.number)
		}
		if !utf8.ValidString(c.text) {
			return fmt.Errorf(`line %d is not UTF-8: pass "encoding", which is "windows-1252" for CSV from `+
				`Excel in Western Europe and the Americas`, r.number)
		}
	}
	return nil
}

// rowLimiter fails once more than maxRowBytes are read for one row, or when its context ends.
type rowLimiter struct {
	ctx       context.Context
	source    io.Reader
	remaining int
}

func newRowLimiter(ctx context.Context, source io.Reader) *rowLimiter {
	return &rowLimiter{ctx: ctx, source: source, remaining: maxRowBytes}
}

func (l *rowLimiter) startRow() { l.remaining = maxRowBytes }

func (l *rowLimiter) Read(buffer []byte) (int, error) {
	if err := l.ctx.Err(); err != nil {
		return 0, err
	}
	if l.remaining < 0 {
		return 0, diag.Errorf(diag.TooLarge, "a row exceeds %d MiB; in CSV, that can be a quote that is never closed", maxRowBytes>>20)
	}
	count, err := l.source.Read(buffer)
	l.remaining -= count
	return count, err
}
