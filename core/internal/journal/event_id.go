package journal

import (
	"strconv"
	"strings"
)

const eventIDPrefix = "evt_"

// EventID returns the id that people see of the record.Event with that Seq.
func EventID(seq int64) string {
	return eventIDPrefix + strconv.FormatInt(seq, 36)
}

// ParseEventID is the reverse of EventID.
func ParseEventID(id string) (seq int64, ok bool) {
	digits, hasPrefix := strings.CutPrefix(id, eventIDPrefix)
	seq, err := strconv.ParseInt(digits, 36, 64)
	return seq, hasPrefix && err == nil
}
