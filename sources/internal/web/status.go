package web

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// maxRetryAfter is longer than anybody waits, and short enough to add to the time without an overflow.
const maxRetryAfter = 100 * 365 * 24 * time.Hour

// RetryAfter reads the value of a Retry-After header: a date, or seconds, to
// which some servers add a fraction. Anything else means no wait.
func RetryAfter(header string) time.Duration {
	if at, err := http.ParseTime(header); err == nil {
		return min(max(0, time.Until(at)), maxRetryAfter)
	}
	// Go also parses what is no number of seconds, such as -1, NaN and 0x1p4.
	isDecimal := strings.Trim(header, "0123456789.") == ""
	seconds, err := strconv.ParseFloat(header, 64)
	if !isDecimal || errors.Is(err, strconv.ErrSyntax) {
		return 0
	}
	return time.Duration(min(seconds, maxRetryAfter.Seconds()) * float64(time.Second))
}

// The statuses with which Cloudflare says that it got no proper answer from the server behind it.
const (
	statusUnknownError       = 520
	statusConnectionTimedOut = 522
	statusAnswerTimedOut     = 524
)

// GatewayGaveUp reports whether a status comes from a gateway that can't tell
// whether the server behind it acted.
func GatewayGaveUp(status int) bool {
	switch status {
	case http.StatusBadGateway, http.StatusGatewayTimeout,
		statusUnknownError, statusConnectionTimedOut, statusAnswerTimedOut:
		return true
	}
	return false
}

// IsRedirect reports whether a status sends the client elsewhere. A server may do that after it has acted.
func IsRedirect(status int) bool { return status/100 == 3 && status != http.StatusNotModified }
