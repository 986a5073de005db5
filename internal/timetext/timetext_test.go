package timetext

import (
	"strings"
	"testing"
	"time"
)

func TestTimesAsAPIsSpellThem(t *testing.T) {
	zone := time.FixedZone("", 9*60*60)
	for want, texts := range map[string][]string{
		"2026-01-02T03:04:05+01:00": {
			"2026-01-02T03:04:05+01:00", "2026-01-02T03:04:05+0100", "2026-01-02 03:04:05+01", "2026-01-02 03:04:05 +0100 CET",
			"2026-01-02T03:04:05+01:00[Europe/Paris]", "20260102T030405+0100",
			"Fri, 02 Jan 2026 03:04:05 +0100", "Fri,  2 Jan 2026 03:04:05 +0100 (CET)", "2 January 2026 3:04:05 GMT+0100",
		},
		"2026-01-02T03:04:05Z": {
			" 2026-01-02t03:04:05z\n", "2026-01-02 03:04:05 UTC", "20260102T030405Z", "Fri, 02 Jan 2026 03:04:05 GMT", "02 Jan 26 03:04:05 -0000",
		},
		"2026-01-02T03:04:05.25Z":   {"2026-01-02T03:04:05.250+0000", "2026-01-02T03:04:05,25Z"},
		"2026-01-02T03:04:00-05:00": {"2026-01-02T03:04-05:00", "Friday, 2 Jan 2026 03:04 EST"},
		"2026-01-02T03:04:00+09:00": {"2026-01-02 03:04", "2026-01-02T03:04:00", "20260102T0304"},
		"2026-01-02T00:00:00+09:00": {"2026-01-02", "20260102", "2 Jan 2026"},
	} {
		for _, text := range texts {
			if got, err := Parse(text, zone); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q gives %v, %v", text, got, err)
			}
		}
	}
}

func TestWhatIsNoTimeIsRefused(t *testing.T) {
	for says, texts := range map[string][]string{
		"ambiguous": {"03/04/2026", "3.4.26 10:00"},
		"not a valid time": {
			"", "soon", "2026-02-30", "2026-01-02T25:00", "1767323045", "2026-01-02 03:04 PM", "Fri, 02 Jan 2026 03:04:05 IST", "2026-01-02T03:04:05+9900",
		},
	} {
		for _, text := range texts {
			if got, err := Parse(text, time.UTC); err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%q gives %v, %v", text, got, err)
			}
		}
	}
}
