package journal

import (
	"strconv"
	"strings"
	"time"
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

// EventWindow says which of the events that are sent to wf a run may take. Only a run with a wait step has one.
type EventWindow struct {
	// OpenedAt is when the run started, or the first run that it reruns.
	OpenedAt Time `json:"opened_at"`
	// Latest is the highest Seq that an event had then. It tells earlier events from later ones without trusting a clock.
	Latest int64 `json:"latest"`
	// Taken has, for a rerun, the Seq of each event that the earlier runs took.
	Taken []int64 `json:"taken,omitzero"`
}

// After returns the Seq above which a wait with that "since" may take an event.
func (w EventWindow) After(since time.Duration) int64 {
	if since == 0 {
		return w.Latest
	}
	return min(w.Latest, int64(w.OpenedAt.Add(-since))-1)
}
