package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The dialect is judged by the first rows of a text, up to these limits.
const (
	sampleBytes = 1 << 20
	sampleRows  = 20
)

// dialect is how a CSV text is written.
type dialect struct {
	delimiter rune
	// isSpaced says that a space follows each delimiter, and is not part of the cell.
	isSpaced bool
	// skippedLines counts the lines above the table.
	skippedLines int
}

// findDialect works out how a text is written, and returns the text from its table's first line on.
func findDialect(text io.Reader, options Options) (io.Reader, dialect, error) {
	lines := bufio.NewReader(text)
	d := dialect{skippedLines: options.linesToSkip()}
	start, err := lines.Peek(len("sep=;") + utf8.UTFMax)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, d, err
	}
	stated := options.Delimiter
	if inText, ok := excelDelimiter(string(start)); ok {
		d.skippedLines = max(d.skippedLines, 1)
		stated = cmp.Or(stated, inText)
	}
	if err := skipLines(lines, d.skippedLines); err != nil {
		return nil, d, err
	}
	head, err := io.ReadAll(io.LimitReader(lines, sampleBytes))
	if err != nil {
		return nil, d, err
	}

	sample := string(head)
	if stated == "" {
		d.delimiter, err = detectDelimiter(sample, len(options.Columns))
		if d.delimiter == ',' && options.Decimal == "," && hasOneColumn(sample, options.Columns) {
			d.delimiter = ';' // The commas belong to the numbers.
		}
	} else {
		d.delimiter, err = parseDelimiter(stated)
	}
	d.isSpaced = options.Columns == nil && hasSpacedHeader(sample, d.delimiter)
	return io.MultiReader(strings.NewReader(sample), lines), d, err
}

// excelDelimiter reads a first line such as "sep=;", which is Excel's way to state the delimiter.
func excelDelimiter(text string) (delimiter string, ok bool) {
	firstLine, _, _ := strings.Cut(text, "\n")
	delimiter, ok = strings.CutPrefix(firstLine, "sep=")
	return delimiter, ok && utf8.RuneCountInString(delimiter) == 1
}

// skipLines stops without an error at the end of the text.
func skipLines(lines *bufio.Reader, count int) error {
	for count > 0 {
		b, err := lines.ReadByte()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if b == '\n' {
			count--
		}
	}
	return nil
}

// parseDelimiter returns a comma for an empty text. It refuses what encoding/csv can't split at.
func parseDelimiter(text string) (rune, error) {
	if text == "" {
		return ',', nil
	}
	r, size := utf8.DecodeRuneInString(text)
	if size != len(text) || strings.ContainsRune("\"\r\n\x00\uFFFD", r) {
		return 0, fmt.Errorf("delimiter %.20q must be one character, and no quote or line break", text)
	}
	return r, nil
}

// detectDelimiter returns the common delimiter that splits the first row. If two do, it asks the user rather
// than guess, unless commas fit better. columnCount is 0 if the caller hasn't named the columns.
func detectDelimiter(sample string, columnCount int) (rune, error) {
	found := ','
	cellsWithCommas, _ := countCells(sample, ',')
	for _, other := range ";\t|" {
		cells, isRegular := countCells(sample, other)
		// In "Tee;1,5" the comma may as well be a decimal mark.
		fitsAsWell := cells > 1 && isRegular && (cells == cellsWithCommas || cells == columnCount)
		if cells <= cellsWithCommas && !fitsAsWell {
			continue
		}
		isAmbiguous := cellsWithCommas > 1 || found != ','
		if isAmbiguous {
			return 0, fmt.Errorf(`the first row may be separated by %q or by %q: pass "delimiter"`,
				string(found), string(other))
		}
		found = other
	}
	return found, nil
}

// hasOneColumn goes by the columns that the caller has named, or else by the commas in the header.
func hasOneColumn(sample string, columns []string) bool {
	if columns != nil {
		return len(columns) == 1
	}
	count, _ := countCells(sample, ',')
	return count == 1
}

// countCells returns how many cells a delimiter gives the first row, and whether it gives the next rows as many.
// A first row that doesn't parse counts as one cell.
func countCells(sample string, delimiter rune) (count int, isRegular bool) {
	next := dialect{delimiter: delimiter}.rows(strings.NewReader(sample))
	first, err := next()
	if err != nil {
		return 1, false
	}
	count = len(first.cells)
	for range sampleRows {
		r, err := next()
		if err != nil || len(r.cells) != count {
			return count, errors.Is(err, io.EOF)
		}
	}
	return count, true
}

// hasSpacedHeader reports whether the header has a space after each delimiter, as people type
// it. Only then is such a space not part of a cell.
func hasSpacedHeader(text string, delimiter rune) bool {
	if unicode.IsSpace(delimiter) {
		return false
	}
	header, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	all := strings.Count(header, string(delimiter))
	spaced := strings.Count(header, string(delimiter)+" ")
	return all > 0 && spaced == all
}
