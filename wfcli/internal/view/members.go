package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/wf/wf/wfcli/internal/object"
)

// isProse reports whether a member holds sentences, which may be broken to fit.
func isProse(name string) bool {
	return slices.Contains([]string{"description", "signature", "message", "error", "reason", "note", "last_firing"}, name)
}

// isData reports whether a member holds a step's value, where even null says something.
func isData(name string) bool { return name == "input" || name == "output" }

// field shows a member that replies share in the form that suits it.
func (p Printer) field(m object.Member) field {
	members, list, inner := object.Parse(m.Value), object.List(m.Value), p.inset(2)
	sentence, isText := object.Text(m.Value)
	switch {
	case isText && isProse(m.Name):
		return field{name: m.Name, short: sentence, fit: Printer.prose}
	case members != nil && (m.Name == "workflow" || m.Name == "step" || strings.HasSuffix(m.Name, "_schema")):
		// These get copied into files.
		return field{name: m.Name, below: lines(IndentedJSON(m.Value))}
	case members != nil && (m.Name == "run" || m.Name == "error"):
		return field{name: m.Name, below: inner.body(members)}
	case members.Text("role") != "" && m.Name == "caller":
		return field{name: m.Name, short: Line(cmp.Or(members.Text("name"), "anonymous") + " (" + members.Text("role") + ")")}
	case members != nil && m.Name == "runs":
		return field{name: m.Name, short: counts(members), fit: Printer.prose}
	case len(list) > 0 && m.Name == "interrupts":
		var below []string
		for _, interrupt := range list {
			below = append(below, hang("- ", inner.inset(2).body(object.Parse(interrupt)))...)
		}
		return field{name: m.Name, below: below}
	case len(list) > 0 && slices.Contains([]string{"sources", "firings", "calls", "steps"}, m.Name) && object.Parse(list[0]) != nil:
		return field{name: m.Name, below: inner.items(without("description", list))}
	case len(list) > 0 && m.Name == "next":
		if sentences, ok := texts(list); ok {
			var below []string
			for _, sentence := range sentences {
				below = append(below, hang("- ", inner.inset(2).prose(sentence))...)
			}
			return field{name: m.Name, below: below}
		}
	case len(list) > 0 && m.Name == "path":
		if steps, ok := texts(list); ok {
			return field{name: m.Name, short: strings.Join(steps, ", "), fit: Printer.prose}
		}
	}
	f := p.fieldOf(m.Name, m.Value)
	f.short = p.paint(verdictStyle(m.Name, f.short), f.short)
	return f
}

// attention comes before all else in a status.
func (p Printer) attention(list []json.RawMessage) []string {
	if len(list) == 0 {
		return []string{p.paint(green, "Nothing needs attention.")}
	}
	return p.titled("Needs attention:", p.inset(2).items(list))
}

func counts(byStatus object.Object) string {
	var parts []string
	for _, m := range byStatus {
		if count := CompactJSON(m.Value); count != "0" {
			parts = append(parts, count+" "+m.Name)
		}
	}
	if parts == nil {
		return "none"
	}
	return strings.Join(parts, ", ")
}

func without(name string, list []json.RawMessage) (kept []json.RawMessage) {
	for _, element := range list {
		kept = append(kept, object.Parse(element).With(name, nil).JSON())
	}
	return kept
}

func texts(list []json.RawMessage) (all []string, ok bool) {
	for _, element := range list {
		text, ok := object.Text(element)
		if !ok {
			return nil, false
		}
		all = append(all, text)
	}
	return all, true
}

// tidy drops the members that say nothing or repeat the id, and shortens times and bindings.
func tidy(o object.Object) object.Object {
	var kept object.Object
	for _, m := range o {
		value := string(m.Value)
		isEmpty := value == "null" || value == `""` || value == "[]" || value == "{}" && (m.Name == "resume_schema" || m.Name == "request")
		switch {
		case isData(m.Name), m.Name == "items", m.Name == "attention":
		case isEmpty, m.Name == "deployment" && value == string(o.Get("id")) && o.Get("artifact") != nil:
			continue
		case m.Name == "at", strings.HasSuffix(m.Name, "_at"):
			m.Value = localTime(m.Value, time.DateTime)
		case m.Name == "next_times":
			// The zone is named, since a schedule may have another.
			m.Value = each(m.Value, func(t json.RawMessage) json.RawMessage { return localTime(t, "2006-01-02 15:04:05 MST") })
		case m.Name == "bindings":
			m.Value = each(m.Value, bindingAsTyped)
		}
		kept = append(kept, m)
	}
	return kept
}

func each(value json.RawMessage, change func(json.RawMessage) json.RawMessage) json.RawMessage {
	list := object.List(value)
	if list == nil {
		return value
	}
	for i := range list {
		list[i] = change(list[i])
	}
	return object.Encode(list)
}

func localTime(value json.RawMessage, layout string) json.RawMessage {
	var t time.Time
	if t.UnmarshalJSON(value) != nil {
		return value
	}
	return object.Encode(t.Local().Format(layout))
}

func bindingAsTyped(value json.RawMessage) json.RawMessage {
	binding := object.Parse(value)
	if len(binding) != 2 || binding.Text("logical_source") == "" {
		return value
	}
	return object.Encode(binding.Text("logical_source") + "=" + binding.Text("concrete_source"))
}
