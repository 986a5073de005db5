package workflow

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/wf/wf/core/internal/value"
)

// MaxDuration bounds a sleep, a timeout and a backoff.
const MaxDuration = 100 * 365 * 24 * time.Hour

var days = regexp.MustCompile(`^(\d{1,5})d`)

// ParseDuration reads a length of time as Go writes it, or with days before: "2d12h".
func ParseDuration(v any) (time.Duration, error) {
	text, _ := v.(string)
	hours := days.ReplaceAllStringFunc(text, func(match string) string {
		n, _ := strconv.Atoi(match[:len(match)-1])
		return strconv.Itoa(24*n) + "h"
	})
	d, err := time.ParseDuration(hours)
	if err != nil || d < 0 || d > MaxDuration {
		return 0, fmt.Errorf(`%s is not a length of time, such as "500ms", "30s", "10m", "1h30m" or "2d", of up to 100 years`, value.Preview(value.Encode(v), 40))
	}
	return d, nil
}
