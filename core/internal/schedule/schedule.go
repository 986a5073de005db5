// Package schedule works out when a cron trigger is due.
package schedule

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/robfig/cron/v3"

	"github.com/wf/wf/core/internal/workflow"
)

// Schedule is a series of times: at a fixed interval, or by the clock on the wall in a zone.
type Schedule struct {
	every time.Duration
	// wall is given the wall clock's readings as if they were UTC. In a zone,
	// it would drop a time that a clock change removes, and repeat one that occurs twice.
	wall cron.Schedule
	zone *time.Location
}

const forms = `write five fields (minute hour day month weekday) such as "30 9 * * mon-fri", @hourly, @daily, @weekly, @monthly, @yearly, or "@every 90s"`

// Parse reads a cron expression and the name of an IANA zone, or "" for UTC. Its errors are for users.
func Parse(expression, zone string) (s Schedule, err error) {
	if s.zone, err = time.LoadLocation(zone); err != nil || zone == "Local" { // Local may differ between servers.
		return s, fmt.Errorf(`there is no timezone %.80q; give an IANA name, such as "Europe/Berlin" or "UTC"`, zone)
	}
	fields := strings.Fields(strings.ToLower(expression))
	switch {
	case strings.Contains(expression, "="):
		return s, fmt.Errorf("the cron %.80q can't hold a zone; give that as timezone", expression)
	case len(fields) == 2 && fields[0] == "@every":
		if s.every, err = workflow.ParseDuration(fields[1]); err != nil || s.every < time.Second {
			return s, fmt.Errorf("@every takes a duration of at least 1s, such as 90s, 1h30m or 2d; found %.80q", fields[1])
		}
		return s, nil
	case len(fields) == 5:
		fields[4] = sundayAsZero(fields[4])
	}
	if s.wall, err = cron.ParseStandard(strings.Join(fields, " ")); err != nil {
		return s, fmt.Errorf("the cron %.80q can't be read (%.200s); %s", expression, err.Error(), forms)
	}
	if s.wall.Next(time.Unix(0, 0).UTC()).IsZero() {
		return s, fmt.Errorf("the cron %.80q names no day that exists", expression)
	}
	return s, nil
}

// sundayAsZero rewrites a Sunday at the end of the week, which crontabs have and the parser lacks.
func sundayAsZero(weekdays string) string {
	parts := strings.Split(weekdays, ",")
	for i, part := range parts {
		if first, last, _ := strings.Cut(part, "-"); part == "7" {
			parts[i] = "0"
		} else if last == "7" || last == "sun" && first != last {
			parts[i] = first + "-6,0"
		}
	}
	return strings.Join(parts, ",")
}

// First returns the first time of a schedule that begins now.
func (s Schedule) First(now time.Time) time.Time { return s.Next(now.Truncate(time.Second)) }

// Next returns the time that follows one, or zero if there is none in five years.
func (s Schedule) Next(after time.Time) time.Time {
	if s.every > 0 {
		return after.Add(s.every).UTC()
	}
	_, offset := after.In(s.zone).Zone()
	for reading := after.UTC().Add(time.Duration(offset) * time.Second); ; {
		if reading = s.wall.Next(reading); reading.IsZero() {
			return reading
		}
		if at := s.reached(reading); at.After(after) {
			return at
		}
	}
}

// reached returns the first moment at which the wall clock reads that much, or more.
func (s Schedule) reached(reading time.Time) time.Time {
	const beyondAnyOffset = 24 * time.Hour
	for from := reading.Add(-beyondAnyOffset).In(s.zone); ; {
		_, offset := from.Zone()
		_, until := from.ZoneBounds()
		at := reading.Add(-time.Duration(offset) * time.Second)
		switch {
		case at.Before(from): // The clock has jumped past the reading.
			return from.UTC()
		case at.Before(until) || !until.After(from): // On a leap year's last day, ZoneBounds may give an end in the past.
			return at
		}
		from = until
	}
}

// Latest returns the last time that is not after now, given one such time.
// Its cost grows only with the logarithm of the time between them.
func (s Schedule) Latest(due, now time.Time) time.Time {
	if s.every > 0 {
		return due.Add(now.Sub(due) / s.every * s.every)
	}
	for back := time.Minute; back < now.Sub(due); back *= 2 {
		if at := s.Next(now.Add(-back)); !at.IsZero() && !at.After(now) {
			due = at
		}
	}
	for at := s.Next(due); !at.IsZero() && !at.After(now); at = s.Next(due) {
		due = at
	}
	return due
}
