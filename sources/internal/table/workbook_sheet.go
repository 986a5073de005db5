package table

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/wf/wf/core/diag"
)

// These are Excel's limits.
const (
	maxSheetRows      = 1 << 20
	maxSheetColumns   = 1 << 14
	maxCellCharacters = 32767
)

// sheetReader streams the rows of a sheet.
type sheetReader struct {
	book *workbook
	part *xmlPart
	// formats has the number format of each style.
	formats []numberFormat
	// skip is how many rows stand above the table.
	skip int
	// number is that of the last row read.
	number int
}

// next is a rowSource.
func (s *sheetReader) next() (row, error) {
	for {
		element, err := s.part.find("row")
		if err != nil {
			return row{}, err
		}
		s.number++ // The number is optional.
		if number, err := strconv.Atoi(attribute(element, "r")); err == nil {
			s.number = number
		}
		if s.number <= s.skip {
			continue
		}
		cells, err := s.readCells()
		if err != nil {
			return row{}, err
		}
		if slices.ContainsFunc(cells, cell.hasContent) {
			return row{number: s.number, cells: cells}, nil
		}
	}
}

// readCells returns the current row up to its last cell that is not empty.
func (s *sheetReader) readCells() ([]cell, error) {
	var cells []cell
	column := -1
	size := 0
	err := s.part.eachChild(func(element xml.StartElement) error {
		if element.Name.Local != "c" {
			return nil
		}
		column++ // The address is optional.
		if address := attribute(element, "r"); address != "" {
			column = columnIndex(address)
		}
		if column < len(cells) || column >= maxSheetColumns {
			return damaged(fmt.Errorf("row %d has a cell that is out of place", s.number))
		}
		c, err := s.readCell(element, column)
		if err != nil || c.text == "" {
			return err
		}
		size += len(c.text) // Each cell may refer to the same long text.
		if size > maxRowBytes {
			return diag.Errorf(diag.TooLarge, "row %d exceeds %d MiB", s.number, maxRowBytes>>20)
		}
		for len(cells) < column {
			cells = append(cells, cell{kind: textCell})
		}
		cells = append(cells, c)
		return nil
	})
	return cells, err
}

// readCell gives a formula's stored result. It never calculates one.
func (s *sheetReader) readCell(element xml.StartElement, column int) (cell, error) {
	var value string
	var hasFormula bool
	err := s.part.eachChild(func(child xml.StartElement) (err error) {
		switch child.Name.Local {
		case "v":
			value, err = s.part.text()
		case "is":
			value, err = s.part.richText()
		case "f":
			hasFormula = true
		}
		return err
	})
	if err != nil {
		return cell{}, err
	}
	valueType := attribute(element, "t")
	if hasFormula && value == "" && valueType != "str" {
		return cell{}, fmt.Errorf("the formula in %s%d has no stored result: open the workbook in a spreadsheet, and save it",
			columnLetters(column), s.number)
	}
	if value == "" {
		return cell{}, nil
	}
	return s.interpret(value, valueType, attribute(element, "s"))
}

func (s *sheetReader) interpret(value, valueType, style string) (cell, error) {
	switch valueType {
	case "s":
		index, err := strconv.Atoi(value)
		if err != nil {
			return cell{}, damaged(err)
		}
		text, err := s.book.texts.get(index)
		return cell{text: text, kind: textCell}, err
	case "str":
		return cell{text: unescapeText(value), kind: textCell}, nil
	case "b":
		return cell{text: strconv.FormatBool(value == "1" || value == "true"), kind: textCell}, nil
	case "d":
		return isoDateCell(value), nil
	case "", "n":
		var format numberFormat
		if index, _ := strconv.Atoi(style); index >= 0 && index < len(s.formats) { // No style is style 0.
			format = s.formats[index]
		}
		return format.cell(value, s.book.countsFrom1904), nil
	}
	return cell{text: value, kind: textCell}, nil // It is inline text, or an error such as #DIV/0!.
}

// columnIndex returns the column of an address such as AB12, from 0. It is out of range for a bad address.
func columnIndex(address string) int {
	number := 0
	for _, letter := range strings.TrimRight(address, "0123456789") {
		if letter < 'A' || letter > 'Z' || number > maxSheetColumns {
			return -1
		}
		number = number*26 + int(letter-'A') + 1
	}
	return number - 1
}

// columnLetters is the reverse of columnIndex.
func columnLetters(index int) string {
	last := string(rune('A' + index%26))
	if index < 26 {
		return last
	}
	return columnLetters(index/26-1) + last
}
