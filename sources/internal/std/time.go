package std

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Time zones work on machines that have no zone files.

	"github.com/ncruces/go-strftime"
)

func now() function {
	return function{
		name:        "now",
		description: "Read the current time.",
		input: `{"type":"object","additionalProperties":false,"properties":{
			"timezone":{"type":"string","description":"An IANA name such as Europe/Berlin. Default: UTC."}}}`,
		output: `{"type":"object","required":["time","date","unix"],"properties":{
			"time":{"type":"string","format":"date-time","description":"RFC 3339, in the time zone."},
			"date":{"type":"string","format":"date","description":"YYYY-MM-DD, in the time zone."},
			"unix":{"type":"integer","description":"Seconds since 1970."}}}`,
		run: typed(func(in struct{ Timezone string }) (any, error) {
			zone, err := loadZone(in.Timezone)
			if err != nil {
				return nil, err
			}
			t := time.Now().In(zone)
			return map[string]any{"time": t.Format(time.RFC3339), "date": t.Format(time.DateOnly), "unix": t.Unix()}, nil
		}),
	}
}

func formatTime() function {
	return function{
		name:        "format_time",
		description: "Write a time as text with a strftime format, optionally shifted and in another time zone.",
		input: `{"type":"object","required":["time"],"additionalProperties":false,"properties":{
			"time":{"type":["string","number"],"description":"RFC 3339, YYYY-MM-DD with an optional time of day, or seconds since 1970."},
			"format":{"type":"string","description":"A strftime format such as %Y-%m-%d %H:%M. Default: RFC 3339."},
			"timezone":{"type":"string","description":"An IANA name such as Europe/Berlin. Default: the time's own offset, else UTC."},
			"add":{"type":"string","description":"An offset such as 90m, -7d or 1w2d12h. Weeks and days keep the time of day across clock changes."}}}`,
		output: textOutput,
		run:    typed(writeTime),
	}
}

type timeInput struct {
	Time                  json.RawMessage
	Format, Timezone, Add string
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
	if in.Timezone != "" {
		t = t.In(zone)
	}
	if t, err = shift(t, in.Add); err != nil {
		return nil, err
	}
	if in.Format == "" {
		return textField{t.Format(time.RFC3339Nano)}, nil
	}
	if err := checkFormat(in.Format); err != nil {
		return nil, err
	}
	return textField{strftime.Format(in.Format, t)}, nil
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone %.80q: give an IANA name such as Europe/Berlin, or UTC", name)
	}
	return zone, nil
}

// The seconds since 1970 of the years 1 and 10000, which bound RFC 3339.
const firstSecond, endSecond = -62135596800, 253402300800

// readTime takes a time that names no offset to be in zone.
func readTime(raw json.RawMessage, zone *time.Location) (time.Time, error) {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		seconds, err := strconv.ParseFloat(string(raw), 64)
		if err != nil || seconds < firstSecond || seconds >= endSecond {
			return time.Time{}, fmt.Errorf("time %.40s is outside the years 1 to 9999: a number counts seconds since 1970, not milliseconds", raw)
		}
		return time.UnixMicro(int64(math.Round(seconds * 1e6))).In(zone), nil
	}
	spelled := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, spelled, zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("time %.80q is not a valid time like 2027-03-28T14:30:00Z, 2027-03-28 14:30 or 2027-03-28", text)
}

func shift(t time.Time, offset string) (time.Time, error) {
	if offset == "" {
		return t, nil
	}
	invalid := fmt.Errorf("add %.40q is not an offset like 90m, -7d or 1w2d12h (units: w, d, h, m, s)", offset)
	parts := regexp.MustCompile(`^([+-]?)(?:(\d{1,5})w)?(?:(\d{1,6})d)?(\d.*)?$`).FindStringSubmatch(strings.ReplaceAll(offset, " ", ""))
	if parts == nil || parts[0] == parts[1] {
		return t, invalid
	}
	weeks, _ := strconv.Atoi(parts[2]) // An absent part is zero.
	days, _ := strconv.Atoi(parts[3])
	if days += 7 * weeks; parts[1] == "-" {
		days = -days
	}
	// AddDate goes by the wall clock, which is ambiguous in an hour that occurs twice.
	if days != 0 {
		t = t.AddDate(0, 0, days)
	}
	if parts[4] == "" {
		return t, nil
	}
	rest, err := time.ParseDuration(parts[1] + parts[4])
	if err != nil {
		return t, invalid
	}
	return t.Add(rest), nil
}

// checkFormat refuses what strftime would copy to the output unformatted.
func checkFormat(format string) error {
	directives := regexp.MustCompile(`%[-:]?[EO]?.?`).FindAllString(format, -1)
	if len(directives) == 0 {
		return fmt.Errorf("format %.80q has no strftime directive: write it like %%Y-%%m-%%d %%H:%%M", format)
	}
	for _, directive := range directives {
		if directive != "%%" && strings.HasPrefix(strftime.Format(directive, time.Time{}), "%") {
			return fmt.Errorf("format has the unknown directive %q; a percent sign is %%%%", directive)
		}
	}
	return nil
}
