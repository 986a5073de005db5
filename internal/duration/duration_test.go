package duration_test

import (
	"testing"
	"time"

	"github.com/wf/wf/internal/duration"
)

func TestDaysMayComeFirst(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "30d": 720 * time.Hour, "2d12h": 60 * time.Hour, "0d": 0} {
		if got, err := duration.Parse(text); got != want || err != nil {
			t.Errorf("%q gave %v and %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "-1d", "+1d", "1.5d", "1h2d", "2days", "1d1d", "999999d"} {
		if got, err := duration.Parse(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}
