package std

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/wf/wf/internal/timetext"
	"github.com/wf/wf/sources/internal/builtin"
)

func parseTime() builtin.Function {
	return builtin.Function{
		Name:        "parse_time",
		Description: "Read a time from text: ISO 8601, a mail's date, seconds or milliseconds since 1970, or a strftime format.",
		Input: `{"type":"object","required":["text"],"additionalProperties":false,"properties":{
			"text":{"type":["string","number"],"description":"The time. A date such as 03/04/2026 is ambiguous, and needs a format."},
			"format":{"type":"string","description":"A strftime format such as %d.%m.%Y %H:%M."},
			"timezone":{"type":"string","description":"An IANA name such as Europe/Berlin, for the output and for a text without an offset. Default: UTC."}}}`,
		Output: momentOutput,
		Run:    builtin.Typed(readMoment),
	}
}

type parseTimeInput struct {
	// Text is a string or a number.
	Text     json.RawMessage
	Format   string
	Timezone string
}

func readMoment(in parseTimeInput) (any, error) {
	zone, err := loadZone(in.Timezone)
	if err != nil {
		return nil, err
	}
	var text string
	if json.Unmarshal(in.Text, &text) != nil {
		text = string(in.Text)
	}
	text = strings.TrimSpace(text)
	var t time.Time
	if in.Format == "" {
		t, err = readTimeText(text, zone)
	} else {
		t, err = readFormatted(text, in.Format, zone)
	}
	if err != nil && in.Format == "" {
		return nil, fmt.Errorf("%w; give its format, such as %%d/%%m/%%Y", err)
	}
	if err != nil {
		return nil, err
	}
	return moment(t.In(zone)), nil
}

// A count since 1970 is told from other numbers, such as a year or a spreadsheet's day, by its size.
// These bounds are the years 1973 and 2286 in seconds.
const (
	minCountedSeconds = 1e8
	endCountedSeconds = 1e10
)

// readTimeText reads a time in any spelling that needs no format. One that names no offset is taken to be in zone.
func readTimeText(text string, zone *time.Location) (time.Time, error) {
	t, err := timetext.Parse(text, zone)
	if err == nil {
		return t, nil
	}
	count, _ := strconv.ParseFloat(strings.TrimSpace(text), 64)
	isSeconds := func(n float64) bool { return math.Abs(n) >= minCountedSeconds && math.Abs(n) < endCountedSeconds }
	// 202601020304 would be milliseconds in 1976.
	compact, compactErr := time.Parse("200601021504", text)
	isCompactTime := compactErr == nil && compact.Year() >= 1900 && compact.Year() < 2100
	switch {
	case isSeconds(count) || text == "0":
		return time.UnixMicro(int64(math.Round(count * 1e6))).In(zone), nil
	case isSeconds(count/1000) && !isCompactTime:
		return time.UnixMicro(int64(math.Round(count * 1e3))).In(zone), nil
	}
	return time.Time{}, err
}

// readFormatted reads a time by a strftime format.
func readFormatted(text, format string, zone *time.Location) (time.Time, error) {
	if err := checkFormat(format); err != nil {
		return time.Time{}, err
	}
	t, err := strftime.Parse(format, text)
	if err != nil && strings.Contains(format, "%z") { // An offset may have a colon.
		t, err = strftime.Parse(strings.Replace(format, "%z", "%:z", 1), text)
	}
	if mismatch, ok := errors.AsType[*time.ParseError](err); ok {
		// The rest of its message is about Go's own layouts.
		return time.Time{}, fmt.Errorf("%.80q doesn't fit the format %.80q%.80s", text, format, mismatch.Message)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("the format %.80q can't be used to read a time: %w", format, err)
	}
	if t.Year() == 0 {
		return time.Time{}, fmt.Errorf("the format %.80q gives no year", format)
	}

	directives := directivePattern().FindAllString(format, -1)
	switch {
	case slices.Contains(directives, "%z") || slices.Contains(directives, "%:z"):
		return t, nil
	case slices.Contains(directives, "%Z") || slices.Contains(directives, "%+"):
		return withNamedOffset(t)
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone), nil
}

// withNamedOffset gives a time the offset that its zone's name stands for. time.Parse takes an unknown name for UTC.
func withNamedOffset(t time.Time) (time.Time, error) {
	name, _ := t.Zone()
	named, err := timetext.Parse(t.Format("2006-01-02 15:04:05.999999999 MST"), time.UTC)
	if err != nil || strings.ContainsAny(name, "+-") {
		return time.Time{}, fmt.Errorf("wf doesn't know the offset of %q; write that in the format in place of %%Z, and give the timezone", name)
	}
	return named, nil
}
