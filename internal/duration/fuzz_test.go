package duration_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/internal/duration"
)

// Days add their hours to the rest, and never overflow.
func FuzzDuration(f *testing.F) {
	for _, seed := range []string{"2d12h", "1.5h", "106751d23h", "106752d", "1d-1h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := duration.Parse(text)
		daysText, restText, hasDays := strings.Cut(text, "d")
		if err != nil || !hasDays {
			return
		}
		days, _ := strconv.ParseInt(daysText, 10, 64)
		rest, _ := time.ParseDuration(restText) // No rest counts as zero.
		if got < rest || (got-rest)/time.Hour != time.Duration(24*days) {
			t.Errorf("it gives %v", got)
		}
	})
}
