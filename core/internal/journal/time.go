package journal

import "time"

// Time is a moment in microseconds since 1970. Zero stands for no time.
type Time int64

// TimeOf returns t as a Time.
func TimeOf(t time.Time) Time {
	return Time(t.UnixMicro())
}

// Time returns t in UTC.
func (t Time) Time() time.Time {
	return time.UnixMicro(int64(t)).UTC()
}

// Add returns the moment that is d after t.
func (t Time) Add(d time.Duration) Time {
	return t + Time(d.Microseconds())
}

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration {
	return time.Duration(t-earlier) * time.Microsecond
}
