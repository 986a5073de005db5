package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"math"
	"time"
)

// nanos returns a time as it is stored, in nanoseconds since 1970. A time outside
// the years 1678 to 2262 becomes the nearer of them, so that it keeps its order.
func nanos(t time.Time) int64 {
	return max(int64(t.Sub(time.Unix(0, 0))), math.MinInt64+1)
}

// optionalTime stores the zero time as NULL.
func optionalTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return nanos(t)
}

// timeColumn scans a stored time, in UTC. NULL gives the zero time.
type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(value any) error {
	var stored sql.NullInt64
	if err := stored.Scan(value); err != nil {
		return err
	}
	*c.into = time.Time{}
	if stored.Valid {
		*c.into = time.Unix(0, stored.Int64).UTC()
	}
	return nil
}

// jsonColumn stores a list as JSON, or scans one through a pointer.
type jsonColumn struct{ value any }

func (c jsonColumn) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	if err != nil {
		return nil, err
	}
	return string(text), nil
}

func (c jsonColumn) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text.String), c.value)
}

// bytesColumn scans users' text, which is stored as bytes since it may hold NUL
// or invalid UTF-8, which PostgreSQL's text type refuses.
type bytesColumn struct{ into *string }

func (c bytesColumn) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	*c.into = text.String
	return nil
}

// optionalBytes stores users' text for a bytesColumn, and the empty text as NULL.
func optionalBytes(text string) any {
	if text == "" {
		return nil
	}
	return []byte(text)
}
