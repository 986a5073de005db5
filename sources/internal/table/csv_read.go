package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
)

// byteOrderMark begins many text files that were saved on Windows.
const byteOrderMark = "\uFEFF"

// ParseCSV returns all rows of a text.
func ParseCSV(text string, options Options) (Page, error) {
	source, format, err := csvRows(strings.NewReader(strings.TrimPrefix(text, byteOrderMark)), options)
	if err != nil {
		return Page{}, err
	}
	r, err := open(source, format, options)
	if err != nil {
		return Page{}, err
	}
	return r.readPage(math.MaxInt, options)
}

// csvRows reads UTF-8 text that has no byte-order mark.
func csvRows(text io.Reader, options Options) (rowSource, layout, error) {
	table, d, err := findDialect(&lineFeedReader{source: text}, options)
	if err != nil {
		return nil, layout{}, err
	}
	return d.rows(table), layout{MayHaveDecimalCommas: d.delimiter != ','}, nil
}

// rows splits a text whose lines end with line feeds.
func (d dialect) rows(text io.Reader) rowSource {
	records := csv.NewReader(&cellLimiter{source: text, delimiter: string(d.delimiter)[0]})
	records.Comma = d.delimiter
	records.TrimLeadingSpace = d.isSpaced
	records.FieldsPerRecord = -1 // checkLength has more to say about a wrong length.
	records.ReuseRecord = true
	return func() (row, error) {
		for {
			record, err := records.Read()
			if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				return row{}, fmt.Errorf("line %d: %w; a cell that holds a quote is put in quotes, with its own quotes doubled",
					d.skippedLines+syntax.StartLine, syntax.Err)
			}
			if err != nil {
				return row{}, err
			}
			cells := make([]cell, len(record))
			for i, text := range record {
				cells[i] = cell{text: text, kind: textCell}
			}
			if slices.ContainsFunc(cells, cell.hasContent) {
				line, _ := records.FieldPos(0)
				return row{number: d.skippedLines + line, cells: cells}, nil
			}
		}
	}
}

// cellLimiter fails at a row with more than maxRowCells, before encoding/csv has made room for them all.
type cellLimiter struct {
	source io.Reader
	// delimiter is the first byte of that character.
	delimiter  byte
	isInQuotes bool
	delimiters int
}

func (l *cellLimiter) Read(buffer []byte) (int, error) {
	count, err := l.source.Read(buffer)
	for i, b := range buffer[:count] {
		switch {
		case b == '"':
			l.isInQuotes = !l.isInQuotes
		case b == '\n' && !l.isInQuotes:
			l.delimiters = 0
		case b == l.delimiter && !l.isInQuotes:
			l.delimiters++
		}
		if l.delimiters >= maxRowCells {
			return i, diag.Errorf(diag.TooLarge, "a row has more than %d cells", maxRowCells)
		}
	}
	return count, err
}

// lineFeedReader turns each CRLF and each lone CR into a line feed.
type lineFeedReader struct {
	source    io.Reader
	isAfterCR bool
}

func (r *lineFeedReader) Read(buffer []byte) (int, error) {
	count, err := r.source.Read(buffer)
	kept := buffer[:0]
	for _, b := range buffer[:count] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !r.isAfterCR {
			kept = append(kept, b)
		}
		r.isAfterCR = b == '\r'
	}
	return len(kept), err
}
