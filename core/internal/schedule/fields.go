package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// cronFields describes the fields of a cron expression, in their order.
var cronFields = []struct {
	name string
	// values is how many the field has. A step can't reach further.
	values int
	// unit is that of @every. Months have none.
	unit string
}{
	{name: "minute", values: 60, unit: "m"},
	{name: "hour", values: 24, unit: "h"},
	{name: "day", values: 31, unit: "d"},
	{name: "month", values: 12},
	{name: "weekday", values: 7, unit: "d"},
}

const (
	weekdayField = 4
	// lastWeekday is Sunday as the end of the week. The cron library knows it only as 0.
	lastWeekday = 7
)

var weekdayNames = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

func fieldsOf(expression string) []string { return strings.Fields(strings.ToLower(expression)) }

// CheckSteps refuses a step that is longer than its field, such as */90 for the minute.
// That reads as every 90 minutes, and fires every hour.
func CheckSteps(expression string) error {
	fields := fieldsOf(expression)
	if len(fields) != len(cronFields) {
		return nil
	}
	for i, field := range cronFields {
		for part := range strings.SplitSeq(fields[i], ",") {
			_, stepText, _ := strings.Cut(part, "/")
			step, _ := strconv.Atoi(stepText) // No step is zero.
			if step <= field.values {
				continue
			}
			fix := "give the interval in days, as in \"@every 90d\""
			if field.unit != "" {
				fix = fmt.Sprintf(`write "@every %d%s"`, step, field.unit)
			}
			return fmt.Errorf("the cron %.80q has the step %d, but the %s field starts again after %d; %s",
				expression, step, field.name, field.values, fix)
		}
	}
	return nil
}

// HasStepToSunday reports whether a weekday range ends on Sunday and has a step, as 5-7/2 does.
// An older wf can't read that.
func HasStepToSunday(expression string) bool {
	fields := fieldsOf(expression)
	if len(fields) != len(cronFields) {
		return false
	}
	return slices.ContainsFunc(strings.Split(fields[weekdayField], ","), func(part string) bool {
		_, isStepped := listStepsToSunday(part)
		return isStepped
	})
}

// sundayAsZero rewrites a Sunday at the end of the week, which crontabs have and the parser lacks.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		first, last, _ := strings.Cut(part, "-")
		rangeEndsOnSunday := last == "7" || (last == "sun" && first != "sun")
		days, isStepped := listStepsToSunday(part)
		switch {
		case part == "7":
			parts[i] = "0"
		case isStepped:
			parts[i] = days
		case rangeEndsOnSunday:
			parts[i] = first + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// listStepsToSunday turns a range such as 5-7/2 or fri-sun/2 into its days, "5,0". It reports false for anything else.
func listStepsToSunday(part string) (string, bool) {
	span, stepText, _ := strings.Cut(part, "/")
	firstText, last, _ := strings.Cut(span, "-")
	first, err := strconv.Atoi(firstText)
	if err != nil {
		first = slices.Index(weekdayNames, firstText)
	}
	step, _ := strconv.Atoi(stepText)
	endsOnSunday := last == "7" || (last == "sun" && first > 0)
	if !endsOnSunday || first < 0 || first > lastWeekday || step < 1 {
		return "", false
	}
	var days []string
	for day := first; day <= lastWeekday; day++ {
		if (day-first)%step == 0 {
			days = append(days, strconv.Itoa(day%lastWeekday))
		}
	}
	return strings.Join(days, ","), true
}
