package workflow

import (
	"fmt"
	"time"

	"github.com/wf/wf/internal/duration"
)

// MaxDuration bounds a sleep, a timeout and a backoff.
const MaxDuration = 100 * 365 * 24 * time.Hour

// ParseDuration reads a length of time as Go writes it, or with days before: "2d12h".
// It refuses a value that is no string, is negative or exceeds MaxDuration.
func ParseDuration(v any) (time.Duration, error) {
	text, _ := v.(string)
	d, err := duration.Parse(text)
	if err != nil || d < 0 || d > MaxDuration {
		return 0, fmt.Errorf(
			`%s is not a length of time, such as "500ms", "30s", "10m", "1h30m" or "2d", of up to 100 years`, preview(v))
	}
	return d, nil
}
