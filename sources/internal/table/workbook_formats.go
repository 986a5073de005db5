package table

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/wf/wf/internal/lazy"
)

// numberFormat is what a cell's format says about the meaning of its number. A workbook stores a date or
// a time as a count of days, so only the format tells it from an amount. The zero value is a plain number.
type numberFormat struct {
	hasDate bool
	hasTime bool
	// isDuration says that the hours may exceed 24.
	isDuration bool
	// digits is the length to which zeros are put in front, as for a postal code.
	digits int
}

// readFormats returns the number format of each of the workbook's styles.
func (w *workbook) readFormats() ([]numberFormat, error) {
	name := targetOf(w.links, "styles")
	if name == "" {
		return nil, nil
	}
	type entry struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var part struct {
		Custom []entry `xml:"numFmts>numFmt"`
		Styles []entry `xml:"cellXfs>xf"`
	}
	if err := w.decodePart(name, &part); err != nil {
		return nil, err
	}
	custom := map[int]numberFormat{}
	for _, format := range part.Custom {
		custom[format.ID] = parseFormat(format.Code)
	}
	formats := make([]numberFormat, len(part.Styles))
	for i, style := range part.Styles {
		format, isCustom := custom[style.ID]
		if !isCustom {
			format = builtInFormat(style.ID)
		}
		formats[i] = format
	}
	return formats, nil
}

// builtInFormat follows ECMA-376, part 1, section 18.8.30. The ids 27 to 36 and 50 to 58 are East Asian.
func builtInFormat(id int) numberFormat {
	switch {
	case id == 22:
		return numberFormat{hasDate: true, hasTime: true}
	case id == 46:
		return numberFormat{hasTime: true, isDuration: true}
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return numberFormat{hasTime: true}
	case id >= 14 && id <= 17, id >= 27 && id <= 36, id >= 50 && id <= 58:
		return numberFormat{hasDate: true}
	}
	return numberFormat{}
}

// literalPattern matches the parts of a format that stand for no value: quoted or escaped text,
// padding, and a colour, condition or locale in brackets.
var literalPattern = lazy.Regexp(`"[^"]*"|[\\_*].|\[[^\]]*\]`)

// parseFormat reads a format such as dd\.mm\.yyyy or #,##0.00 "EUR".
func parseFormat(code string) numberFormat {
	if strings.Trim(code, "0") == "" {
		return numberFormat{digits: min(len(code), 255)}
	}
	code = strings.ToLower(code)
	isDuration := strings.Contains(code, "[h") || strings.Contains(code, "[m]") || strings.Contains(code, "[mm]")
	fields := literalPattern().ReplaceAllString(code, "")
	hasTime := isDuration || strings.ContainsAny(fields, "hs")
	hasMonth := strings.Contains(fields, "m") && !hasTime // Beside hours or seconds, m is the minute.
	return numberFormat{hasDate: hasMonth || strings.ContainsAny(fields, "yd"), hasTime: hasTime, isDuration: isDuration}
}

// These are the days that a workbook can show as a date. Excel takes 1900 for a leap year, so its
// days before March of that year are off by one.
const (
	firstMarch1900 = 61
	endOfYear9999  = 2958466
	days1900To1904 = 1462
)

// cell returns a stored number as a date, a time or a number.
func (f numberFormat) cell(stored string, countsFrom1904 bool) cell {
	number, err := strconv.ParseFloat(stored, 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return cell{text: stored, kind: textCell}
	}
	if !f.hasDate && !f.hasTime || number < 0 || number >= endOfYear9999 {
		return cell{text: f.numberText(stored, number), kind: numberCell}
	}

	const secondsPerDay = 24 * 60 * 60
	seconds := int(math.Round(number * secondsPerDay))
	days := seconds / secondsPerDay
	if f.isDuration || !f.hasDate && days == 0 {
		return cell{text: fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), kind: textCell}
	}
	if countsFrom1904 {
		days += days1900To1904
	} else if days < firstMarch1900 {
		days++
	}
	moment := time.Date(1899, time.December, 30+days, 0, 0, seconds%secondsPerDay, 0, time.UTC)
	if moment.Year() > 9999 {
		return cell{text: f.numberText(stored, number), kind: numberCell}
	}
	if f.hasTime {
		return cell{text: moment.Format("2006-01-02T15:04:05"), kind: dateCell}
	}
	return cell{text: moment.Format(time.DateOnly), kind: dateCell}
}

// numberText rounds a fraction to the 15 digits that a spreadsheet shows, so that 0.1 + 0.2 is 0.3.
func (f numberFormat) numberText(stored string, number float64) string {
	if strings.Trim(stored, "0123456789") == "" {
		return strings.Repeat("0", max(0, f.digits-len(stored))) + stored
	}
	if number != math.Trunc(number) {
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64)
	}
	return strconv.FormatFloat(number, 'f', -1, 64)
}

// isoDateCell reads a date that is stored as text, as in strict workbooks. That may also be a time alone.
func isoDateCell(text string) cell {
	date, _, _ := strings.Cut(text, "T")
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return cell{text: text, kind: textCell}
	}
	return cell{text: text, kind: dateCell}
}
