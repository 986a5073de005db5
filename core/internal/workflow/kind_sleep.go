package workflow

import (
	"fmt"
	"time"

	"github.com/wf/wf/internal/timetext"
)

// Sleep is the kind of a step that waits for a length of time, or until a time.
const Sleep Kind = "sleep"

// untilTime is the Step.Settings of a sleep whose template gives the time at which it ends.
type untilTime struct{}

var sleepObject = newObjectType("sleep", `"sleep", if not a duration,`, []key{{
	name:   "until",
	doc:    `When to go on, such as "2027-03-28T09:00:00+02:00", or a template. A time that has passed doesn't wait.`,
	schema: stringSchema,
	form: formField{
		hint:    "Such as 2027-03-28T09:00:00+02:00. A time that has passed doesn't wait.",
		control: templateControl,
	},
	required: true,
	aliases:  []string{"at", "time", "till"},
}})

func init() {
	register(&Description{
		Kind: Sleep,
		key: key{
			doc:    `How long to wait, such as "30s", "1h30m" or "2d", or a template. Or {"until": a time}.`,
			schema: `{"anyOf": [` + durationSchema + `, ` + sleepObject.ref() + `]}`,
			form: formField{
				label:   "Wait",
				hint:    "For a time such as 30s, 1h30m or 2d, or until a moment.",
				control: templateControl,
			},
			aliases: []string{"delay"},
		},
		objects: []*objectType{sleepObject},
		read:    readSleep,
		Title:   "Pause for a time",
		Starter: `{"id": "pause", "sleep": "1m"}`,
		Look: Look{
			Detail:  sleepDetail,
			Summary: "waits {detail}",
			Purpose: "Waits for a time.",
			Icon:    "M8 2a6 6 0 1 0 .01 0M8 5v3.3l2.2 1.4",
		},
		docs: kindDocs{
			guide:  "`\"sleep\": \"10m\"`",
			takes:  "a duration, or `{\"until\": time}`",
			output: "null",
		},
	})
}

// SleepsUntil reports whether the step is a sleep whose Template gives a time, and not a duration.
func (s *Step) SleepsUntil() bool {
	_, ok := s.Settings.(untilTime)
	return ok
}

func readSleep(p *parser, step *object, s *Step) {
	given := step.values["sleep"]
	if _, err := ParseTime(given); err == nil {
		given = map[string]any{"until": given}
		d := p.problem(step.at("sleep"), `a sleep until a time is written {"until": …}`)
		d.Fix = Put("replace", d.Path, given)
	}
	if _, isObject := given.(map[string]any); !isObject {
		s.Template = step.duration("sleep")
		return
	}
	o := p.object(given, step.at("sleep"), sleepObject)
	s.Settings = untilTime{}
	s.Template = o.template("until")
	if s.Template == nil {
		if !o.hasUnknownKey {
			p.problem(o.path, `"sleep" is a duration such as "10m", or {"until": a time}`)
		}
		s.Template = p.template("", o.path) // The check needs one.
		return
	}
	// The check judges the type of any other value, and the run a template's time.
	if text, isText := s.Template.Source.(string); isText && s.Template.Parts == nil {
		if _, err := ParseTime(text); err != nil {
			p.problem(s.Template.Path,
				`%v; write it in ISO 8601, as in "2027-03-28T09:00:00+02:00", or read it with wf.std.parse_time and a "format"`, err)
		}
	}
}

// ParseTime reads the time of "until". One that names no offset is in UTC.
func ParseTime(v any) (time.Time, error) {
	text, ok := v.(string)
	if !ok {
		return time.Time{}, fmt.Errorf(`%s is not a time, such as "2027-03-28T09:00:00+02:00"`, preview(v))
	}
	return timetext.Parse(text, time.UTC)
}

func sleepDetail(s *Step) string {
	if s.SleepsUntil() {
		return "until " + templateDetail(s)
	}
	return templateDetail(s)
}
