// Package schedule works out when a cron trigger is due.
//
// A cron expression speaks of the wall clock in a zone, and that clock jumps.
// A time that a clock change skips is due at the moment of the change, and a
// time that occurs twice is due only the first time.
package schedule

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"github.com/robfig/cron/v3"

	"github.com/wf/wf/core/internal/workflow"
)

// Schedule is a series of times: at a fixed interval, or by the wall clock in a zone.
// It is safe for concurrent use.
type Schedule struct {
	// every is the interval. It is zero if the schedule goes by the wall clock.
	every time.Duration
	// wall is given the wall clock's readings as if they were UTC. In a zone,
	// it would drop a time that a clock change removes, and repeat one that occurs twice.
	wall cron.Schedule
	zone *time.Location
}

const acceptedForms = `write five fields (minute hour day month weekday) such as "30 9 * * mon-fri", ` +
	`@hourly, @daily, @weekly, @monthly, @yearly, or "@every 90s"`

// Parse reads a cron expression and the name of an IANA zone, or "" for UTC. Its errors are for users.
// It takes whatever a stored trigger may hold: a new schedule must pass CheckSteps too.
func Parse(expression, zoneName string) (Schedule, error) {
	zone, err := loadZone(zoneName)
	if err != nil {
		return Schedule{}, err
	}
	// The cron library would read a prefix such as TZ=Europe/Berlin.
	if strings.Contains(expression, "=") {
		return Schedule{}, fmt.Errorf("the cron %.80q can't hold a zone; give that as timezone", expression)
	}
	fields := fieldsOf(expression)
	if len(fields) == 2 && fields[0] == "@every" {
		return parseInterval(fields[1], zone)
	}
	if len(fields) == len(cronFields) {
		fields[weekdayField] = sundayAsZero(fields[weekdayField])
	}
	wall, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		const format = "the cron %.80q can't be read (%.200s); %s"
		return Schedule{}, fmt.Errorf(format, expression, err.Error(), acceptedForms)
	}
	if wall.Next(time.Unix(0, 0).UTC()).IsZero() {
		return Schedule{}, fmt.Errorf("the cron %.80q names no day that exists", expression)
	}
	return Schedule{wall: wall, zone: zone}, nil
}

// loadZone refuses "Local", which may differ between servers.
func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf(`there is no timezone %.80q; give an IANA name, such as "Europe/Berlin" or "UTC"`, name)
	}
	return zone, nil
}

func parseInterval(text string, zone *time.Location) (Schedule, error) {
	every, err := workflow.ParseDuration(text)
	if err != nil || every < time.Second {
		const format = "@every takes a duration of at least 1s, such as 90s, 1h30m or 2d; found %.80q"
		return Schedule{}, fmt.Errorf(format, text)
	}
	return Schedule{every: every, zone: zone}, nil
}

// First returns the first time of a schedule that begins now.
func (s Schedule) First(now time.Time) time.Time { return s.Next(now.Truncate(time.Second)) }

// Next returns the time that follows one, or zero if there is none in five years.
func (s Schedule) Next(after time.Time) time.Time {
	if s.every > 0 {
		return after.Add(s.every).UTC()
	}
	_, offset := after.In(s.zone).Zone()
	reading := after.UTC().Add(time.Duration(offset) * time.Second)
	for {
		reading = s.wall.Next(reading)
		if reading.IsZero() {
			return time.Time{}
		}
		// After the clock was set back, a later reading may have been reached already.
		if at := s.firstReached(reading); at.After(after) {
			return at
		}
	}
}

// firstReached returns the first moment at which the wall clock reads that much, or more.
// It walks through the periods in which the zone's offset stays the same.
func (s Schedule) firstReached(reading time.Time) time.Time {
	const beyondAnyOffset = 24 * time.Hour
	from := reading.Add(-beyondAnyOffset).In(s.zone)
	for {
		_, offset := from.Zone()
		_, until := from.ZoneBounds()
		at := reading.Add(-time.Duration(offset) * time.Second)
		if at.Before(from) {
			return from.UTC() // The clock has jumped over the reading.
		}
		// The last period has no end. On a leap year's last day, ZoneBounds may give an end in the past.
		isEndless := !until.After(from)
		if isEndless || at.Before(until) {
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
	hasCome := func(at time.Time) bool { return !at.IsZero() && !at.After(now) }
	// Look ever further back from now for a recent time, and then step forward from that.
	for back := time.Minute; back < now.Sub(due); back *= 2 {
		if at := s.Next(now.Add(-back)); hasCome(at) {
			due = at
		}
	}
	for {
		next := s.Next(due)
		if !hasCome(next) {
			return due
		}
		due = next
	}
}
