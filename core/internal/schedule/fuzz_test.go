package schedule

import (
	"testing"
	"time"
)

// An expression is refused, or gives rising times that Latest finds again.
func FuzzSchedule(f *testing.F) {
	for _, expression := range []string{"30 2 * * *", "*/7 1-3 29 feb mon-7", "0 0 1,15 * fri-sun", "0 0 * * 5-7/2", "? ? ? ? ?", "@weekly", "@every 1h30m", "TZ=UTC @daily"} {
		f.Add(expression, uint8(1), uint32(1774744200))
	}
	zones := []string{"", "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia", "Africa/Casablanca"}
	f.Fuzz(func(t *testing.T, expression string, zone uint8, unix uint32) {
		s, err := Parse(expression, zones[int(zone)%len(zones)])
		if err != nil {
			return
		}
		first := s.Next(time.Unix(int64(unix), 0))
		for before, at, n := time.Unix(int64(unix), 0), first, 0; n < 3; before, at, n = at, s.Next(at), n+1 {
			if at.IsZero() && before.Year() >= 2096 { // 2100 has no 29 February.
				return
			}
			if !at.After(before) {
				t.Fatalf("%v follows %v", at, before)
			}
			if n > 1 && s.every > 0 {
				return // Three of the longest intervals are more than a Duration holds.
			}
			if got := s.Latest(first, at); !got.Equal(at) {
				t.Fatalf("the latest time at %v is %v", at, got)
			}
			if got := s.Latest(first, at.Add(-time.Nanosecond)); n > 0 && !got.Equal(before) {
				t.Fatalf("the latest time before %v is %v, want %v", at, got, before)
			}
		}
	})
}
