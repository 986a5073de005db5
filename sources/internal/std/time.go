package std

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Time zones work on machines that have no zone files.

	"github.com/ncruces/go-strftime"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/lazy"
	"github.com/wf/wf/sources/internal/builtin"
)

// momentOutput is the schema of what moment returns.
const momentOutput = `{"type":"object","required":["time","date","unix"],"properties":{
			"time":{"type":"string","format":"date-time","description":"RFC 3339, in the time zone."},
			"date":{"type":"string","format":"date","description":"YYYY-MM-DD, in the time zone."},
			"unix":{"type":"integer","description":"Seconds since 1970."}}}`

func moment(t time.Time) map[string]any {
	return map[string]any{
		"time": t.Format(time.RFC3339Nano),
		"date": t.Format(time.DateOnly),
		"unix": t.Unix(),
	}
}

func now() builtin.Function {
	return builtin.Function{
		Name:        "now",
		Description: "Read the current time.",
		Input: `{"type":"object","additionalProperties":false,"properties":{
			"timezone":{"type":"string","description":"An IANA name such as Europe/Berlin. Default: UTC."}}}`,
		Output: momentOutput,
		Run:    builtin.Typed(readClock),
	}
}

type nowInput struct{ Timezone string }

func readClock(in nowInput) (any, error) {
	zone, err := loadZone(in.Timezone)
	if err != nil {
		return nil, err
	}
	return moment(time.Now().Truncate(time.Second).In(zone)), nil
}

func formatTime() builtin.Function {
	return builtin.Function{
		Name:        "format_time",
		Description: "Write a time as text with a strftime format, optionally shifted and in another time zone.",
		Input: `{"type":"object","required":["time"],"additionalProperties":false,"properties":{
			"time":{"type":["string","number"],"description":"RFC 3339, YYYY-MM-DD with an optional time of day, or seconds since 1970."},
			"format":{"type":"string","description":"A strftime format such as %Y-%m-%d %H:%M. Default: RFC 3339."},
			"timezone":{"type":"string","description":"An IANA name such as Europe/Berlin. Default: the time's own offset, else UTC."},
			"add":{"type":"string","description":"An offset such as 90m, -7d or 1w2d12h. Weeks and days keep the time of day across clock changes."}}}`,
		Output: textOutput,
		Run:    builtin.Typed(writeTime),
	}
}

type timeInput struct {
	// Time is a string or a number.
	Time     json.RawMessage
	Format   string
	Timezone string
	Add      string
}

func writeTime(in timeInput) (any, error) {
	zone, err := loadZone(in.Timezone)
	if err != nil {
		return nil, err
	}
	t, err := readTime(in.Time, zone)
	if err != nil {
		return nil, err
	}
	// Without a time zone, a time keeps its own offset.
	if in.Timezone != "" {
		t = t.In(zone)
	}
	t, err = addOffset(t, in.Add)
	if err != nil {
		return nil, err
	}
	if in.Format == "" {
		return textField{Text: t.Format(time.RFC3339Nano)}, nil
	}
	if err := checkFormat(in.Format); err != nil {
		return nil, err
	}
	return textField{Text: strftime.Format(in.Format, t)}, nil
}

// loadZone returns UTC for an empty name.
func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.80q: give an IANA name such as Europe/Berlin, or UTC", name)
	}
	return zone, nil
}

// These are the starts of the years 1 and 10000 in seconds since 1970. RFC 3339 can write the times between them.
const (
	minUnixSeconds = -62135596800
	endUnixSeconds = 253402300800
)

// readTime reads a JSON string or number. A time that names no offset is taken to be in zone.
func readTime(raw json.RawMessage, zone *time.Location) (time.Time, error) {
	var text string
	if err := json.Unmarshal(raw, &text); err != nil {
		return readUnixTime(raw, zone)
	}
	t, err := readTimeText(text, zone)
	if err != nil {
		return time.Time{}, fmt.Errorf("time %w", err)
	}
	return t, nil
}

// readUnixTime reads seconds since 1970, to the microsecond. A float64 has no digits for more.
func readUnixTime(number json.RawMessage, zone *time.Location) (time.Time, error) {
	seconds, err := strconv.ParseFloat(string(number), 64)
	if err != nil || seconds < minUnixSeconds || seconds >= endUnixSeconds {
		return time.Time{}, fmt.Errorf(
			"time %.40s is outside the years 1 to 9999: a number counts seconds since 1970, not milliseconds", number)
	}
	return time.UnixMicro(int64(math.Round(seconds * 1e6))).In(zone), nil
}

// addOffset adds an offset such as -1w2d12h. Its weeks and days go by the calendar, and so keep
// the time of day across a clock change.
func addOffset(t time.Time, offset string) (time.Time, error) {
	if offset == "" {
		return t, nil
	}
	days, rest, ok := parseOffset(offset)
	if !ok {
		return time.Time{}, fmt.Errorf("add %.40q is not an offset like 90m, -7d or 1w2d12h (units: w, d, h, m, s)", offset)
	}
	// Even for zero days, AddDate could move a time within an hour that occurs twice.
	if days != 0 {
		t = t.AddDate(0, 0, days)
	}
	return t.Add(rest), nil
}

// offsetPattern has four groups: the sign, the weeks, the days, and the rest for time.ParseDuration.
var offsetPattern = lazy.Regexp(`^([+-]?)(?:(\d{1,5})w)?(?:(\d{1,6})d)?(\d.*)?$`)

// parseOffset returns an offset's weeks and days as days, and the rest. Its sign applies to both.
func parseOffset(offset string) (days int, rest time.Duration, ok bool) {
	groups := offsetPattern().FindStringSubmatch(strings.ReplaceAll(offset, " ", ""))
	if groups == nil {
		return 0, 0, false
	}
	sign := groups[1]
	if groups[0] == sign {
		return 0, 0, false // There is no amount.
	}
	weeks, _ := strconv.Atoi(groups[2]) // An absent group is zero.
	days, _ = strconv.Atoi(groups[3])
	days += 7 * weeks
	if sign == "-" {
		days = -days
	}
	if groups[4] == "" {
		return days, 0, true
	}
	rest, err := time.ParseDuration(sign + groups[4])
	if err != nil {
		return 0, 0, false
	}
	return days, rest, true
}

// directivePattern matches one strftime directive, with its flag and its modifier.
var directivePattern = lazy.Regexp(`%[-:]?[EO]?.?`)

// checkFormat refuses what strftime would copy to the output unformatted.
func checkFormat(format string) error {
	const maxFormatBytes = 64 << 10
	if len(format) > maxFormatBytes {
		return diag.Errorf(diag.TooLarge, "the format exceeds %d KiB", maxFormatBytes>>10)
	}
	directives := directivePattern().FindAllString(format, -1)
	if len(directives) == 0 {
		return fmt.Errorf("format %.80q has no strftime directive: write it like %%Y-%%m-%%d %%H:%%M", format)
	}
	for _, directive := range directives {
		isCopied := strings.HasPrefix(strftime.Format(directive, time.Time{}), "%")
		if isCopied && directive != "%%" {
			return fmt.Errorf("format has the unknown directive %q; a percent sign is %%%%", directive)
		}
	}
	return nil
}
