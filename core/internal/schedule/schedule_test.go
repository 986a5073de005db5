package schedule

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func parsed(t *testing.T, expression, zone string) Schedule {
	t.Helper()
	s, err := Parse(expression, zone)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTimes(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"15 2 * * *", "Europe/Berlin", "2027-03-27T00:00:00Z", "03-27T02:15+01 03-28T03:00+02 03-29T02:15+02"},
		{"15 2 * * *", "Europe/Berlin", "2027-10-30T00:00:00Z", "10-30T02:15+02 10-31T02:15+02 11-01T02:15+01"},
		{"15 2 * * *", "Europe/Berlin", "2027-10-31T01:05:00Z", "11-01T02:15+01"},
		{"*/30 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "03-28T01:30+01 03-28T03:00+02 03-28T03:30+02"},
		{"*/30 * * * *", "Europe/Berlin", "2027-10-31T00:00:00Z", "10-31T02:30+02 10-31T03:00+01"},
		{"30 1 * * *", "America/New_York", "2027-11-07T00:00:00Z", "11-07T01:30-04 11-08T01:30-05"},
		{"@daily", "America/Sao_Paulo", "2018-11-03T12:00:00Z", "11-04T01:00-02 11-05T00:00-02"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29T12:00:00Z", "12-29T12:00-10 12-31T00:00+14 12-31T12:00+14"},
		{"0 12 * * *", "Europe/Berlin", "2040-12-30T00:00:00Z", "12-30T12:00+01 12-31T12:00+01 01-01T12:00+01 01-02T12:00+01"},
		{"0 0 29 2 *", "", "2027-01-01T00:00:00Z", "02-29T00:00+00 02-29T00:00+00"},
		{"0 9 * * 7", "", "2027-01-01T00:00:00Z", "01-03T09:00+00 01-10T09:00+00"},
		{"0 9 * * 6-7", "", "2027-01-01T00:00:00Z", "01-02T09:00+00 01-03T09:00+00 01-09T09:00+00"},
		{" 0\t9  * JAN Sat-Sun\r\n", "UTC", "2027-01-01T00:00:00Z", "01-02T09:00+00 01-03T09:00+00 01-09T09:00+00"},
		{"0 0 5 * mon", "", "2027-01-01T00:00:00Z", "01-04T00:00+00 01-05T00:00+00 01-11T00:00+00"},
		{"0 0 * * 5-7/2", "", "2026-12-31T00:00:00Z", "01-01T00:00+00 01-03T00:00+00 01-08T00:00+00"},
		{"0 0 * * tue,Fri-Sun/2", "", "2026-12-31T00:00:00Z", "01-01T00:00+00 01-03T00:00+00 01-05T00:00+00 01-08T00:00+00"},
		{"0 0 * * 4-7/2", "", "2026-12-31T00:00:00Z", "01-02T00:00+00 01-07T00:00+00"},
		{"0 0 * * 0-7/3", "", "2026-12-31T00:00:00Z", "01-02T00:00+00 01-03T00:00+00 01-06T00:00+00"},
		{"*/90 * * * *", "", "2027-01-01T00:00:00Z", "01-01T01:00+00 01-01T02:00+00"},
		{"@weekly", "", "2027-01-01T00:00:00Z", "01-03T00:00+00"},
		{"@every 1d", "Europe/Berlin", "2027-03-27T00:07:00.9Z", "03-28T01:07+01 03-29T02:07+02"},
	} {
		s := parsed(t, c.cron, c.zone)
		from, _ := time.Parse(time.RFC3339, c.from)
		var got []string
		for at := s.First(from); len(got) < len(strings.Fields(c.want)); at = s.Next(at) {
			got = append(got, at.In(s.zone).Format("01-02T15:04-07"))
		}
		if got := strings.Join(got, " "); got != c.want {
			t.Errorf("%q in %q from %s:\n got %s\nwant %s", c.cron, c.zone, c.from, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "five fields"}, {"* * * *", "", "found 4"}, {"0 * * * * *", "", "found 6"}, {"61 * * * *", "", "above maximum"},
		{"*/0 * * * *", "", "positive"}, {"0 0 * * 8", "", "above maximum"}, {"@reboot", "", "@daily"}, {"@every", "", "@every 90s"},
		{"0 0 30 2 *", "", "no day"}, {", * * * *", "", "no day"}, {"TZ=UTC", "", "timezone"}, {"CRON_TZ=UTC * * * * *", "", "timezone"},
		{"0 0 * * 5-7/0", "", "five fields"}, {"0 0 * * 8-7/2", "", "five fields"}, {"0 0 * * x-7/2", "", "five fields"},
		{"@every 10ms", "", "at least 1s"}, {"@every -1h", "", "at least 1s"}, {"@every 5", "", "at least 1s"},
		{"@daily", "Berlin", "IANA"}, {"@daily", "Local", "IANA"}, {"@daily", "+02:00", "IANA"}, {"@daily", "UTC\x00", "IANA"},
	} {
		if _, err := Parse(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q in %q: got %v, want %q", c[0], c[1], err, c[2])
		}
	}
}

func TestAStepLongerThanItsFieldIsRefused(t *testing.T) {
	for expression, want := range map[string]string{
		"*/90 * * * *": `"@every 90m"`, "5,0-59/61 * * * *": `"@every 61m"`, "0 */36 * * *": `"@every 36h"`,
		"0 0 */45 * *": `"@every 45d"`, "0 0 1 */18 *": "in days", "0 0 * * */14": `"@every 14d"`,
	} {
		if err := CheckSteps(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", expression, err, want)
		}
	}
	for _, expression := range []string{"*/60 */24 */31 */12 */7", "*/45 * * * *", "@every 90m", "@daily"} {
		if err := CheckSteps(expression); err != nil {
			t.Errorf("%q: %v", expression, err)
		}
	}
}

// byWatching is the rule itself: fire when the clock first reaches or passes a reading that matches.
func byWatching(s Schedule, from, to time.Time) (times []time.Time) {
	reading := func(at time.Time) time.Time {
		_, offset := at.In(s.zone).Zone()
		return at.Add(time.Duration(offset) * time.Second)
	}
	next := s.wall.Next(reading(from))
	for at := from; !at.After(to); at = at.Add(time.Minute) {
		if !reading(at).Before(next) {
			times, next = append(times, at), s.wall.Next(reading(at))
		}
	}
	return times
}

func TestNextAndLatestAgreeWithWatchingTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo", "Pacific/Chatham", "Antarctica/Troll"} {
		for _, expression := range []string{"15 2 * * *", "*/20 * * * *", "0,45 0-3,23 * * *", "@daily", "* 2 * * *"} {
			s := parsed(t, expression, zone)
			for _, month := range []time.Month{time.January, time.July} {
				_, change := time.Date(2027+random.IntN(10), month, 1, 0, 0, 0, 0, s.zone).ZoneBounds()
				from, to := change.UTC().Add(-48*time.Hour), change.UTC().Add(48*time.Hour)
				var got []time.Time
				for at := s.Next(from); !at.After(to); at = s.Next(at) {
					got = append(got, at)
				}
				want := byWatching(s, from, to)
				if !slices.EqualFunc(got, want, time.Time.Equal) || len(want) < 3 {
					t.Fatalf("%q in %s:\n got %v\nwant %v", expression, zone, got, want)
				}
				for i := 1; i < len(want); i++ {
					now := want[i-1].Add(time.Duration(random.Int64N(int64(want[i].Sub(want[i-1])))))
					if latest := s.Latest(want[0], now); !latest.Equal(want[i-1]) {
						t.Fatalf("%q in %s: the latest at %v is %v, want %v", expression, zone, now, latest, want[i-1])
					}
				}
			}
		}
	}
}

func TestLatestAfterYears(t *testing.T) {
	due, now := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2027, 6, 1, 0, 2, 59, 0, time.UTC)
	for expression, want := range map[string]string{"* * * * *": "2027-06-01 00:02:00", "* * * 1 *": "2027-01-31 23:59:00", "@every 90s": "2027-06-01 00:01:30"} {
		if got := parsed(t, expression, "").Latest(due, now).Format(time.DateTime); got != want {
			t.Errorf("%q: got %s, want %s", expression, got, want)
		}
	}
}
