package table

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/wf/wf/internal/decimal"
)

// cellType is a value of "types", such as "number" or "date?:%d.%m.%Y". Its zero value is text.
// The check reads those values too, in core/internal/check/use_cells.go.
type cellType struct {
	name       string
	isNullable bool
	dateFormat string
}

// parseType takes a text that the pattern in OptionProperties has allowed.
func parseType(text string) cellType {
	name, format, _ := strings.Cut(text, ":")
	name, isNullable := strings.CutSuffix(name, "?")
	return cellType{name: name, isNullable: isNullable, dateFormat: format}
}

// convert returns a cell's value. A workbook's own numbers and dates need no decimal mark or format,
// so the same options read a table from either kind of file.
func (t cellType) convert(c cell, numbers numberStyle) (any, error) {
	switch {
	case t.isNullable && !c.hasContent():
		return nil, nil
	case t.name == "" || t.name == "string":
		return c.text, nil
	case !c.hasContent():
		return nil, fmt.Errorf(`the cell is empty; to get null for it, give the column the type %q`,
			strings.TrimSuffix(t.name+"?:"+t.dateFormat, ":"))
	case t.name == "number":
		return numbers.readNumber(c)
	case t.name == "integer":
		return numbers.readInteger(c)
	case t.name == "boolean":
		return readBoolean(c)
	}
	return readDate(c, t.dateFormat)
}

// numberStyle says how a table writes numbers as text.
type numberStyle struct {
	// mark is empty if the caller hasn't given the decimal mark.
	mark string
	// mayHaveCommas says that a point is then no safe default.
	mayHaveCommas bool
}

func (s numberStyle) readNumber(c cell) (json.Number, error) {
	if c.kind == numberCell {
		return decimal.Parse(c.text, ".")
	}
	number, err := decimal.Parse(c.text, s.mark)
	if s.mark != "" || err == nil && !s.mayHaveCommas {
		return number, err
	}
	withComma, commaErr := decimal.Parse(c.text, ",")
	if commaErr != nil || withComma == number {
		return number, err
	}
	if err != nil {
		return "", fmt.Errorf(`%.40q has a decimal comma: pass "decimal": ","`, c.text)
	}
	return "", fmt.Errorf(`%.40q may be %s or %s: pass "decimal"`, c.text, number, withComma)
}

func (s numberStyle) readInteger(c cell) (json.Number, error) {
	number, err := s.readNumber(c)
	if err != nil {
		return "", err
	}
	whole, fraction, _ := strings.Cut(number.String(), ".")
	integer := json.Number(whole)
	if _, err := integer.Int64(); err != nil || strings.Trim(fraction, "0") != "" {
		return "", fmt.Errorf("%.40q is not an integer of at most 64 bits", c.text)
	}
	return integer, nil
}

func readBoolean(c cell) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(c.text)) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	}
	return false, fmt.Errorf("%.40q is not true, false, yes, no, 1 or 0", c.text)
}

// readDate returns YYYY-MM-DD, without the time of day that the cell may have.
func readDate(c cell, format string) (string, error) {
	if c.kind == dateCell {
		date, _, _ := strings.Cut(c.text, "T")
		return date, nil
	}
	if format != "" && !strings.Contains(format, "%") {
		return "", fmt.Errorf("format %.80q has no strftime directive: write it like %%d.%%m.%%Y", format)
	}
	date, err := strftime.Parse(cmp.Or(format, "%Y-%m-%d"), strings.TrimSpace(c.text))
	if err == nil && date.Year() == 0 {
		return "", fmt.Errorf("the format %.40q has no year: write it like %%d.%%m.%%Y", format)
	}
	if err != nil && format == "" {
		return "", fmt.Errorf(`%.40q is not a date such as 2027-03-28; for another form, give a type such as "date:%%d.%%m.%%Y"`, c.text)
	}
	if err != nil {
		return "", fmt.Errorf("%.40q is not a date of the form %.40s", c.text, format)
	}
	return date.Format(time.DateOnly), nil
}
