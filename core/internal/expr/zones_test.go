package expr

import (
	"errors"
	"fmt"
	"testing"
	"time"
	_ "time/tzdata" // The tests name zones.

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/value"
)

func setHostZone(t *testing.T, name string) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	original := time.Local
	time.Local = zone
	t.Cleanup(func() { time.Local = original })
}

// newYearsEve is 23:45 on a Thursday in UTC, and 05:15 on the next day in Kolkata.
const newYearsEve = "timestamp('2026-12-31T23:45:10.5Z')"

func TestOnlyVersion1ReadsTheHostsZone(t *testing.T) {
	for _, c := range []struct{ host, code, first, second string }{
		{"Asia/Kolkata", newYearsEve + ".getFullYear('Local')", "2027", "2026"},
		{"Asia/Kolkata", newYearsEve + ".getMonth('Local')", "0", "11"},
		{"Asia/Kolkata", newYearsEve + ".getDayOfYear('Local')", "0", "364"},
		{"Asia/Kolkata", newYearsEve + ".getDayOfMonth('Local')", "0", "30"},
		{"Asia/Kolkata", newYearsEve + ".getDate('Local')", "1", "31"},
		{"Asia/Kolkata", newYearsEve + ".getDayOfWeek('Local')", "5", "4"},
		{"Asia/Kolkata", newYearsEve + ".getHours('Local')", "5", "23"},
		{"Asia/Kolkata", newYearsEve + ".getMinutes('Local')", "15", "45"},
		{"Asia/Kolkata", newYearsEve + ".getHours(input.zone)", "5", "23"},
		{"Asia/Kolkata", "['Lo'].map(z, " + newYearsEve + ".getHours(z + 'cal'))", "[5]", "[23]"},
		{"Asia/Kolkata", newYearsEve + ".getHours('Asia/Tokyo')", "8", "8"},
		{"Asia/Kolkata", newYearsEve + ".getHours()", "23", "23"},
		{"Europe/Berlin", "timestamp('2027-03-27T12:00:00+01:00') + duration('24h')", "2027-03-28T13:00:00+02:00", "2027-03-28T12:00:00+01:00"},
		{"Europe/London", "timestamp('2027-03-27T12:00:00+00:00') + duration('24h')", "2027-03-28T13:00:00+01:00", "2027-03-28T12:00:00Z"},
		{"Asia/Kolkata", "timestamp('2027-03-27T12:00:00+01:00') + duration('24h')", "2027-03-28T12:00:00+01:00", "2027-03-28T12:00:00+01:00"},
		{"Europe/Berlin", "yaml.parse('2027-03-27T12:00:00+01:00')", "2027-03-27T12:00:00+01:00", "2027-03-27T12:00:00+01:00"},
	} {
		t.Run(c.code, func(t *testing.T) {
			setHostZone(t, c.host)
			// The runs of both versions share one template, and take turns.
			template, _ := Parse("${"+c.code+"}", "")
			for _, version := range []Version{Version2, 0, Version2, Version1} {
				want := c.first
				if version == Version2 {
					want = c.second
				}
				got, err := template.Eval(scope{map[string]any{"zone": "Local"}}, Limits{Cost: 1000, Version: version})
				if err != nil || value.Text(got) != want {
					t.Errorf("version %d gives %v, %v; want %s", version, got, err, want)
				}
			}
		})
	}
}

func TestVersion2DoesNotFollowTheLinkToTheHostsZone(t *testing.T) {
	for _, zone := range []string{"localtime", "./localtime"} {
		template, _ := Parse("${"+newYearsEve+".getHours('"+zone+"')}", "")
		if got, err := template.Eval(scope{}, Limits{Cost: 1000, Version: Version2}); got != int64(23) {
			t.Errorf("%s gives %v, %v", zone, got, err)
		}
	}
}

func TestTimeFunctionsCostAndFailAlikeInBothVersions(t *testing.T) {
	setHostZone(t, "Etc/UTC")
	codes := []string{"timestamp(1.5)", "timestamp()", "timestamp(1, 2)", "timestamp(1 / 0)", "timestamp(timestamp(9))"}
	for _, name := range zoneAccessors {
		for _, receiver := range []string{newYearsEve, "duration('90m')", "'text'", "null", "(1 / 0)"} {
			// With the sizes of the receiver and the result, the padded offsets lie around a unit of cost.
			for _, args := range []string{"", "'Local'", "'Nowhere'", "'+000000000001:00'", "'+00000000001:00'", "7", "1 / 0", "'UTC', 1"} {
				codes = append(codes, fmt.Sprintf("%s.%s(%s)", receiver, name, args))
			}
		}
	}
	for _, code := range codes {
		e, _ := parse(code)
		answer := func(version Version) string {
			plan, err := e.plan(Limits{Cost: 1000, Version: version})
			if err != nil {
				return err.Error()
			}
			result, details, err := plan.run(scope{}, &Meter{})
			return fmt.Sprint(result, err, *details.ActualCost())
		}
		if first, second := answer(Version1), answer(Version2); first != second {
			t.Errorf("%s gives %s, and in version 2 %s", code, first, second)
		}
	}
}

func TestAnExceededLimitIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"${lists.range(99)}": "in ${lists.range(99)}: the expression exceeds the limit max_expression_cost (10)",
		"a ${'long text'}":   "the text exceeds the limit max_value_bytes (5)",
	} {
		template, _ := Parse(text, "")
		if _, err := template.Eval(scope{}, Limits{Cost: 10, Bytes: 5}); !errors.Is(err, ErrLimit) || err.Error() != want {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestTheCheckWarnsOfTheZoneLocal(t *testing.T) {
	template, _ := Parse(`Local $${x} ${timestamp(0).getHours('Local')}:${string(timestamp(0).getMinutes("Local")) + 'Local'}`, "/at")
	_, _, found := template.Type(sample())
	if len(found) != 1 || found[0].Code != diag.InvalidValue || found[0].Severity != diag.SeverityWarning || len(found[0].Fix) != 1 {
		t.Fatalf("got %v", found)
	}
	want := `Local $${x} ${timestamp(0).getHours('UTC')}:${string(timestamp(0).getMinutes("UTC")) + 'Local'}`
	if got, _ := value.Decode(found[0].Fix[0].Value); got != want {
		t.Errorf("the fix gives %s", got)
	}

	template, _ = Parse(want, "/at")
	if _, _, found := template.Type(sample()); len(found) > 0 {
		t.Errorf("after the fix, got %v", found)
	}
}
