package reply

import (
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonOptions sorts the keys of maps, and accepts what a source may have put
// into a value: a reply must not fail on the data that it carries.
var jsonOptions = jsonv2.JoinOptions(
	jsonv2.Deterministic(true),
	jsontext.AllowInvalidUTF8(true),
	jsontext.AllowDuplicateNames(true),
)

// Marshal encodes a reply, or a part of one. A nil slice becomes [], not null.
func Marshal(v any) ([]byte, error) {
	return jsonv2.Marshal(v, jsonOptions)
}

// Unmarshal decodes what Marshal wrote.
func Unmarshal(data []byte, into any) error {
	return jsonv2.Unmarshal(data, into, jsonOptions)
}

// Timestamp writes a time as every reply does: RFC 3339, in UTC, to the millisecond.
func Timestamp(t time.Time) string {
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// Milliseconds writes a duration to the microsecond. A negative one, which a
// clock that was set back can give, becomes 0.
func Milliseconds(d time.Duration) float64 {
	return float64(max(d.Microseconds(), 0)) / 1000
}

// Updated is the part of a reply that says who last changed a stored thing.
type Updated struct {
	UpdatedAt string `json:"updated_at"`
	UpdatedBy string `json:"updated_by,omitzero"`
}

// UpdatedOn returns the Updated for a change at a time, by a principal's name.
func UpdatedOn(at time.Time, by string) Updated {
	return Updated{UpdatedAt: Timestamp(at), UpdatedBy: by}
}
