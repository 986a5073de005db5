package web

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // The clock stands at the start of the year 2000.
		for header, want := range map[string]time.Duration{
			"2":                                2 * time.Second,
			"2.0":                              2 * time.Second,
			"0.25":                             250 * time.Millisecond,
			"31536000":                         365 * 24 * time.Hour,
			"9223372037":                       maxRetryAfter,
			strings.Repeat("9", 400):           maxRetryAfter,
			"Sat, 01 Jan 2000 00:01:30 GMT":    90 * time.Second,
			"Saturday, 01-Jan-00 00:01:30 GMT": 90 * time.Second,
			"Sat Jan  1 00:01:30 2000":         90 * time.Second,
			"Fri, 31 Dec 9999 23:59:59 GMT":    maxRetryAfter,
			"Fri, 31 Dec 1999 23:59:59 GMT":    0,
		} {
			if got := RetryAfter(header); got != want {
				t.Errorf("%q gives %v, want %v", header, got, want)
			}
		}
		for _, header := range []string{"", "soon", "-1", "NaN", "Inf", "0x1p4", "1.2.3", "."} {
			if got := RetryAfter(header); got != 0 {
				t.Errorf("%q gives %v, want no wait", header, got)
			}
		}
	})
}
