package view

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/wf/wf/wfcli/internal/object"
)

var proseMembers = []string{"description", "signature", "message", "error", "reason", "note", "last_firing", "says", "about"}

// isProse reports whether a member holds sentences, which may be broken to fit.
func isProse(name string) bool { return slices.Contains(proseMembers, name) }

// isData reports whether a member holds a step's value, where even null says something.
func isData(name string) bool { return name == "input" || name == "output" }

// memberField shows a member that replies share in the form that suits it, and any other as data.
func (p Printer) memberField(m object.Member) field {
	if sentence, ok := object.Text(m.Value); ok && isProse(m.Name) {
		return proseField(m.Name, sentence)
	}
	if f, ok := p.objectField(m); ok {
		return f
	}
	if f, ok := p.listField(m); ok {
		return f
	}
	f := p.dataField(m.Name, m.Value)
	f.short = p.paint(statusStyle(m.Name, f.short), f.short)
	return f
}

func proseField(name, text string) field { return field{name: name, short: text, fit: Printer.prose} }

// objectField has the forms of the known members that are objects. It reports false for any other member.
func (p Printer) objectField(m object.Member) (field, bool) {
	members := object.Parse(m.Value)
	if members == nil {
		return field{}, false
	}
	getsCopiedIntoFiles := m.Name == "workflow" || m.Name == "step" || strings.HasSuffix(m.Name, "_schema") || m.Name == "outcome_schemas"
	switch {
	case getsCopiedIntoFiles:
		return field{name: m.Name, below: lines(IndentedJSON(m.Value))}, true
	case m.Name == "run" || m.Name == "error":
		return field{name: m.Name, below: p.inset(2).body(members)}, true
	case m.Name == "caller" && members.Text("role") != "":
		caller := cmp.Or(members.Text("name"), "anonymous") + " (" + members.Text("role") + ")"
		return field{name: m.Name, short: Line(caller)}, true
	case m.Name == "runs":
		return proseField(m.Name, counts(members)), true
	}
	return field{}, false
}

// listField has the forms of the known members that are lists. It reports false for any other member.
func (p Printer) listField(m object.Member) (field, bool) {
	list := object.List(m.Value)
	if len(list) == 0 {
		return field{}, false
	}
	inner := p.inset(2)
	var below []string
	switch m.Name {
	case "interrupts":
		for _, interrupt := range withoutMember(list, "cause") { // The message has it.
			below = append(below, hang("- ", inner.inset(2).body(object.Parse(interrupt)))...)
		}
		return field{name: m.Name, below: below}, true
	case "sources", "firings", "calls", "steps":
		if object.Parse(list[0]) != nil {
			return field{name: m.Name, below: inner.items(withoutMember(list, "description"))}, true
		}
	case "waiting_for":
		return proseField(m.Name, describeWaits(list)), true
	case "next", "log":
		below = inner.bullets(texts(list))
		return field{name: m.Name, below: below}, below != nil
	case "warnings":
		below = inner.bullets(messages(list))
		return field{name: m.Name, below: below}, below != nil
	case "path", "undone", "not_undone":
		if steps := texts(list); steps != nil {
			return proseField(m.Name, strings.Join(steps, ", ")), true
		}
	}
	return field{}, false
}

// bullets shows each sentence as an item of a list.
func (p Printer) bullets(sentences []string) []string {
	var out []string
	for _, sentence := range sentences {
		out = append(out, hang("- ", p.inset(2).prose(sentence))...)
	}
	return out
}

// messages returns the message of each object in a list, or nil if one has none.
func messages(list []json.RawMessage) []string {
	var all []json.RawMessage
	for _, element := range list {
		all = append(all, object.Parse(element).Get("message"))
	}
	return texts(all)
}

// describeWaits writes what a run waits for, as in "call, timer at nap until 2026-01-02T03:04:05.000Z".
func describeWaits(list []json.RawMessage) string {
	var parts []string
	for _, element := range list {
		wait := object.Parse(element)
		part := wait.Text("kind")
		if source := wait.Text("source"); source != "" {
			part += " " + source
		}
		if event := wait.Text("event"); event != "" {
			part += " " + event
		}
		if key := wait.Text("key"); key != "" {
			part += " (key " + key + ")"
		}
		if run := wait.Text("run"); run != "" {
			part += " behind " + run
		}
		if step := wait.Text("step"); step != "" {
			part += " at " + step
		}
		if until := wait.Text("until"); until != "" {
			part += " until " + until
		}
		if passedOver := wait.Text("passed_over"); passedOver != "" {
			part += " (passed over " + passedOver + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// attention comes before all else in a status.
func (p Printer) attention(list []json.RawMessage) []string {
	if len(list) == 0 {
		return []string{p.paint(green, "Nothing needs attention.")}
	}
	// An item's message has all of these already.
	for _, part := range []string{"step", "reason", "in_doubt", "notify_error", "more_interrupts"} {
		list = withoutMember(list, part)
	}
	// The first of a group of failures counts the others.
	list = slices.DeleteFunc(list, func(item json.RawMessage) bool { return object.Parse(item).Get("repeat") != nil })
	list = withoutMember(list, "error_code")
	return p.titled("Needs attention:", p.inset(2).items(list))
}

// counts writes the numbers of runs that aren't zero, as in "1 failed, 2 running".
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

// withoutMember takes one member out of each object in a list.
func withoutMember(list []json.RawMessage, name string) []json.RawMessage {
	var kept []json.RawMessage
	for _, element := range list {
		kept = append(kept, object.Parse(element).With(name, nil).JSON())
	}
	return kept
}

// texts returns the strings of a list, or nil if it holds anything else.
func texts(list []json.RawMessage) []string {
	var all []string
	for _, element := range list {
		text, ok := object.Text(element)
		if !ok {
			return nil
		}
		all = append(all, text)
	}
	return all
}
