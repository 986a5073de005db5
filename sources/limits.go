package sources

import (
	"strconv"
	"strings"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/duration"
)

const defaultOutageWait = 15 * time.Minute

// namedPeriods are the periods of a rate that are written without a number, as in "5/s".
var namedPeriods = map[string]time.Duration{
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour,
}

// limitSettings are a source's "limits" as a user writes them. The catalog only
// reports them, and the engine enforces them.
type limitSettings struct {
	MaxConcurrent *int    `json:"max_concurrent"`
	Rate          *string `json:"rate"`
	OutageWait    *string `json:"outage_wait"`
}

// parse fills in the defaults. Its diagnostics point into the source's spec.
func (l limitSettings) parse() (core.SourceLimits, []diag.Diagnostic) {
	limits := core.SourceLimits{OutageWait: defaultOutageWait}
	var problems []diag.Diagnostic
	refuse := func(key, want string, got any) {
		problem := diag.Problem(diag.InvalidConfig, "/limits/"+key, "%q must be %s, not %#v", key, want, got)
		problems = append(problems, problem)
	}
	if l.MaxConcurrent != nil {
		limits.MaxConcurrent = *l.MaxConcurrent
		if limits.MaxConcurrent < 1 {
			refuse("max_concurrent", "at least 1, or left out for no limit", *l.MaxConcurrent)
		}
	}
	if l.Rate != nil {
		spacing, ok := parseRate(*l.Rate)
		if !ok {
			refuse("rate", `a whole number of calls in a period, such as "5/s", "100/m" or "1/10s"`, *l.Rate)
		}
		limits.Spacing = spacing
	}
	if l.OutageWait != nil {
		wait, err := duration.Parse(*l.OutageWait)
		if err != nil || wait < 0 {
			refuse("outage_wait", `a duration such as "15m", or "0s" to fail at once`, *l.OutageWait)
		}
		limits.OutageWait = wait
	}
	return limits, problems
}

// parseRate returns the time between two calls at a rate such as "100/1m".
func parseRate(rate string) (spacing time.Duration, ok bool) {
	countText, periodText, _ := strings.Cut(rate, "/")
	count, err := strconv.Atoi(strings.TrimSpace(countText))
	if err != nil || count < 1 {
		return 0, false
	}
	period, ok := parsePeriod(strings.TrimSpace(periodText))
	if !ok {
		return 0, false
	}
	return period / time.Duration(count), true
}

func parsePeriod(text string) (period time.Duration, ok bool) {
	if named, ok := namedPeriods[text]; ok {
		return named, true
	}
	period, err := duration.Parse(text)
	return period, err == nil && period > 0
}
