// Package duration reads a length of time in the same way for workflows and for settings.
package duration

import (
	"strconv"
	"strings"
	"time"
)

// Parse reads a length of time as Go writes it, or with days before: "2d12h". Go has no unit for days.
func Parse(text string) (time.Duration, error) {
	daysText, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	days, err := strconv.ParseUint(daysText, 10, 32)
	if err != nil {
		return 0, err
	}
	return time.ParseDuration(strconv.FormatUint(24*days, 10) + "h" + rest)
}
