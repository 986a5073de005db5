package schema

import (
	"cmp"
	"net/netip"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/internal/lazy"
)

// checkFormatMarker stands beside each "format" that is checked. So a stored schema, such as an interrupt's, keeps that meaning.
const checkFormatMarker = "x-wf-check-format"

// format is a value of the keyword "format" that wf can check.
type format struct {
	fits func(string) bool
	// example completes "must be …".
	example string
}

// formats must not change what they accept, since stored runs are replayed through them.
var formats = map[string]format{
	"date":      {isTime(`\d{4}-\d\d-\d\d`, time.DateOnly), "a date such as 2027-01-31"},
	"time":      {isTime(clockPattern, "15:04:05Z07:00"), "a time of day with its offset, such as 09:00:00Z"},
	"date-time": {isTime(`\d{4}-\d\d-\d\dT`+clockPattern, time.RFC3339), "a time such as 2027-01-31T09:00:00Z"},
	"email":     {matches(atomPattern + `(\.` + atomPattern + `)*@` + hostPattern), "an email address such as ann@example.com"},
	"hostname":  {matches(hostPattern + `\.?`), "a host name such as example.com"},
	"uri":       {matches(`[a-z][a-z\d+.-]*:([\w.~:/?#\[\]@!$&'()*+,;=-]|%[\da-f]{2})*`), "an address such as https://example.com/a"},
	"uuid":      {matches(`[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}`), "a UUID such as 3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b"},
	"ipv4":      {isIP(netip.Addr.Is4), "an IPv4 address such as 192.0.2.1"},
	"ipv6":      {isIP(netip.Addr.Is6), "an IPv6 address such as 2001:db8::1"},
}

const (
	clockPattern = `\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)`
	atomPattern  = "[\\w!#$%&'*+/=?^`{|}~-]+"
	labelPattern = `[a-z\d]([a-z\d-]{0,61}[a-z\d])?`
	hostPattern  = labelPattern + `(\.` + labelPattern + `)*`
)

// matches returns a test of a whole string, in upper or lower case. It compiles the pattern at first use.
func matches(source string) func(string) bool {
	compiled := lazy.Regexp(`(?i)^(?:` + source + `)$`)
	return func(s string) bool { return compiled().MatchString(s) }
}

// isTime takes the spelling from the pattern, since time.Parse allows more, and the calendar from the layout.
func isTime(source, layout string) func(string) bool {
	isSpelt := matches(source)
	return func(s string) bool {
		_, err := time.Parse(layout, strings.ToUpper(s))
		return err == nil && isSpelt(s)
	}
}

func isIP(isOfVersion func(netip.Addr) bool) func(string) bool {
	return func(s string) bool {
		address, err := netip.ParseAddr(s)
		return err == nil && isOfVersion(address) && address.Zone() == ""
	}
}

// markFormat has a format checked, or notes that wf doesn't know it.
func (n *normalizer) markFormat(out map[string]any, name, path string) {
	if _, known := formats[name]; known {
		out[checkFormatMarker] = true
		return
	}
	names := value.Keys(formats)
	hint := cmp.Or(diag.Hint(name, names), "; those that are checked are "+strings.Join(names, ", "))
	n.note(path, "the format %q is not checked%s", name, hint).Harmless = true
}

// formatsOf returns a rule for each format of the parts that is to be checked.
func formatsOf(parts []part) []stringRule {
	var rules []stringRule
	for _, p := range parts {
		name, _ := p.schema["format"].(string)
		f, known := formats[name]
		if known && p.schema[checkFormatMarker] == true && !p.isChoice() {
			fits := func(s string, _ Dialect) bool { return f.fits(s) }
			rules = append(rules, stringRule{description: "format " + name, fits: fits, message: "must be " + f.example})
		}
	}
	return rules
}
