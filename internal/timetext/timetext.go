// Package timetext reads times as APIs spell them: ISO 8601 in its common spellings, and the dates of mail, HTTP and feeds.
//
// It never reads the host's time zone. Expressions use it, and stored runs are replayed through
// those. So what Parse gives for a text must not change within a released version of their language.
package timetext

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/internal/lazy"
)

// Parse reads a time such as 2027-03-28T14:30:00+0200, 2027-03-28 14:30, 2027-03-28 or
// "Sun, 28 Mar 2027 14:30:00 GMT". The result keeps the offset that the text names, and
// without one it is in zone. A date such as 03/04/2027 is refused as ambiguous.
func Parse(text string, zone *time.Location) (time.Time, error) {
	if t, err := time.ParseInLocation(time.RFC3339, text, time.UTC); err == nil {
		return t, nil
	}
	normalized := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	for _, s := range spellings() {
		if t, ok := s.parse(normalized, zone); ok {
			return t, nil
		}
	}
	if dayOrMonthFirst().MatchString(normalized) {
		return time.Time{}, fmt.Errorf("%.80q is ambiguous: a date may begin with the day or with the month", text)
	}
	return time.Time{}, fmt.Errorf(
		`%.80q is not a valid time like 2027-03-28T14:30:00Z, 2027-03-28 14:30, 2027-03-28 or "Sun, 28 Mar 2027 14:30:00 +0200"`, text)
}

var dayOrMonthFirst = lazy.Regexp(`^\d\d?[./-]\d\d?[./-]\d\d`)

// spelling is one way to write a date, with the layouts in which time.Parse may read it.
type spelling struct {
	// pattern has three groups: the date, the time of day and the offset. The last two may be empty.
	pattern     *regexp.Regexp
	dateLayouts []string
}

var spellings = sync.OnceValue(func() []spelling {
	const (
		clock        = `(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)`
		compactClock = `(\d{4}(?:\d\d(?:[.,]\d+)?)?)`
		// An offset may be followed by its name, as in "+0100 (CET)", "+0100 CET" and "+01:00[Europe/Paris]".
		offset  = `(?: ?(?:GMT|UTC)??([+-]\d\d(?::?\d\d)?|[A-Z]{1,3})(?: ?\(.*\)|\[.*\]| [A-Z]{3,5})?)?`
		weekday = `(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? ?)?`
	)
	return []spelling{
		{regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[T ]` + clock + offset + `)?$`), []string{time.DateOnly}},
		{regexp.MustCompile(`^(\d{8})(?:T` + compactClock + offset + `)?$`), []string{"20060102"}},
		{
			regexp.MustCompile(`^` + weekday + `(\d\d? [A-Z]+ \d{2,4})(?: ` + clock + offset + `)?$`),
			[]string{"2 Jan 2006", "2 January 2006", "2 Jan 06"},
		},
	}
})

func (s spelling) parse(text string, zone *time.Location) (time.Time, bool) {
	groups := s.pattern.FindStringSubmatch(text)
	if groups == nil {
		return time.Time{}, false
	}
	date := groups[1]
	clock := cmp.Or(groups[2], "00:00")
	offset := cmp.Or(namedOffsets[groups[3]], groups[3])
	offsetLayout := ""
	if offset != "" {
		offset = (strings.ReplaceAll(offset, ":", "") + "00000")[:5] // A name that is not known fails to parse.
		offsetLayout = "-0700"
		zone = time.UTC // This makes the result keep the offset.
	}
	for _, dateLayout := range s.dateLayouts {
		// A layout with seconds also takes a fraction.
		for _, clockLayout := range []string{"15:04:05", "15:04", "150405", "1504"} {
			t, err := time.ParseInLocation(dateLayout+" "+clockLayout+offsetLayout, date+" "+clock+offset, zone)
			if err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

// namedOffsets has the names of RFC 5322, and UTC. Any other, such as IST, may stand for several offsets.
var namedOffsets = map[string]string{
	"Z": "+00", "UT": "+00", "UTC": "+00", "GMT": "+00",
	"EST": "-05", "EDT": "-04", "CST": "-06", "CDT": "-05", "MST": "-07", "MDT": "-06", "PST": "-08", "PDT": "-07",
}
