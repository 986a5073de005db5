package public

import (
	"strings"
	"time"
)

// A browser's picker for a date and a time sends no zone, and a page without a script can't
// learn the person's. So such a time is taken as UTC, and the field says so.

// The picker sends seconds only if there are any.
const (
	pickerMinutes = "2006-01-02T15:04"
	pickerSeconds = "2006-01-02T15:04:05"
)

func (f *field) isDateTime() bool {
	return f.Control == textControl && get[string](f.shape.object, "format") == "date-time"
}

// hasTimePicker is false for a text that the picker would drop, such as a time with its offset.
func (f *field) hasTimePicker() bool {
	_, fits := parsePickedTime(f.Text())
	return f.isDateTime() && (fits || f.Text() == "")
}

// parsePickedTime reads a time without a zone. A space may stand for its "T".
func parsePickedTime(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{pickerMinutes, pickerSeconds} {
		if at, err := time.Parse(layout, text); err == nil && at.Format(layout) == text {
			return at, true
		}
	}
	return time.Time{}, false
}

// forTimePicker returns a time in UTC as the picker would send it, and any other text as it is.
func forTimePicker(text string) string {
	local, isUTC := strings.CutSuffix(text, "Z")
	at, fits := parsePickedTime(local)
	switch {
	case !isUTC || !fits:
		return text
	case at.Second() == 0:
		return at.Format(pickerMinutes)
	}
	return local
}

// readDateTime leaves a text that the picker can't have sent to the validator.
func readDateTime(text string) string {
	if at, fits := parsePickedTime(text); fits {
		return at.Format(time.RFC3339)
	}
	return text
}
