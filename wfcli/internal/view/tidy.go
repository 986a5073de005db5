package view

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/wf/wf/wfcli/internal/object"
)

// tidy drops the members that say nothing or repeat another, and shortens times and bindings.
func tidy(o object.Object) object.Object {
	var kept object.Object
	for _, m := range withRejections(o) {
		repeatsSchema := m.Name == "resume_schema" && o.Get("outcome_schemas") != nil
		if saysNothing(m) || repeatsID(m, o) || repeatsSchema {
			continue
		}
		m.Value = shorten(m)
		kept = append(kept, m)
	}
	return kept
}

// completedBut begins the status of a run that has completed, although someone has said no.
const completedBut = "completed, "

// withRejections moves a completed run's rejections into its status, which no narrow table leaves out.
func withRejections(run object.Object) object.Object {
	count := run.Get("rejections")
	if count == nil || run.Text("status") != "completed" {
		return run
	}
	status := completedBut + string(count) + " rejected"
	return run.With("rejections", nil).With("status", object.Encode(status))
}

// saysNothing reports whether a member is empty, unless its being empty is news.
func saysNothing(m object.Member) bool {
	if isData(m.Name) || m.Name == "items" || m.Name == "attention" {
		return false
	}
	switch string(m.Value) {
	case "null", `""`, "[]":
		return true
	case "{}":
		return m.Name == "resume_schema" || m.Name == "request"
	}
	return false
}

// repeatsID reports whether m is the name of a deployment, in the object that has that name as its id.
func repeatsID(m object.Member, o object.Object) bool {
	if m.Name != "deployment" || o.Get("artifact") == nil {
		return false
	}
	return string(m.Value) == string(o.Get("id"))
}

// shorten returns a member's value as a person would write it.
func shorten(m object.Member) json.RawMessage {
	switch {
	case m.Name == "at" || strings.HasSuffix(m.Name, "_at"):
		return localTime(m.Value, time.DateTime)
	case m.Name == "next_times":
		return mapList(m.Value, localTimeWithZone)
	case m.Name == "answers" || m.Name == "reruns":
		return mapList(m.Value, tidyElement)
	case m.Name == "usage":
		return usageInWords(m.Value)
	case m.Name == "bindings":
		return mapList(m.Value, bindingAsTyped)
	}
	return m.Value
}

// mapList changes each element of a list. It leaves any other value as it is.
func mapList(value json.RawMessage, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	list := object.List(value)
	if list == nil {
		return value
	}
	for i := range list {
		list[i] = change(list[i])
	}
	return object.Encode(list)
}

// tidyElement leaves a value that is no object as it is.
func tidyElement(value json.RawMessage) json.RawMessage {
	element := object.Parse(value)
	if element == nil {
		return value
	}
	return tidy(element).JSON()
}

// localTime leaves a value that is no time as it is.
func localTime(value json.RawMessage, layout string) json.RawMessage {
	var t time.Time
	if t.UnmarshalJSON(value) != nil {
		return value
	}
	return object.Encode(t.Local().Format(layout))
}

// localTimeWithZone is for the times of a schedule, which may have another zone than the reader.
func localTimeWithZone(value json.RawMessage) json.RawMessage {
	return localTime(value, time.DateTime+" MST")
}

// bindingAsTyped writes a binding as --binding takes it, unless it has more members than that can say.
func bindingAsTyped(value json.RawMessage) json.RawMessage {
	binding := object.Parse(value)
	if len(binding) != 2 || binding.Text("logical_source") == "" {
		return value
	}
	return object.Encode(binding.Text("logical_source") + "=" + binding.Text("concrete_source"))
}

// latestOnly keeps a trigger's row to its next time and its last firing.
func latestOnly(row object.Object) object.Object {
	if times := row.List("next_times"); len(times) > 0 {
		row = row.With("next_times", nil).With("next", times[0])
	}
	if firings := row.List("firings"); len(firings) > 0 {
		last := tidy(object.Parse(firings[0]))
		var words []string
		for _, name := range []string{"at", "outcome", "run", "reason"} {
			words = append(words, strings.Fields(last.Text(name))...)
		}
		row = row.With("firings", nil).With("last_firing", object.Encode(strings.Join(words, " ")))
	}
	return row
}
