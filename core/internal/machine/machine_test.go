package machine_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
	"github.com/wf/wf/core/record"
)

// anyCatalog has every capability, with any input and output.
type anyCatalog struct{}

func (anyCatalog) Capability(ref workflow.Ref) (*check.Contract, *check.Miss) {
	ref = workflow.Ref{Source: "s", Name: ref.Name}
	return &check.Contract{Ref: ref, Input: schema.Any, Output: schema.Any, Outcomes: []string{workflow.OK}}, nil
}

func (anyCatalog) Workflow(string, int) (*check.Program, *check.Miss) { return nil, nil }

// compile makes a program of a workflow's keys. Its input is any object.
func compile(t *testing.T, keys string) *check.Program {
	t.Helper()
	document, err := value.Decode([]byte(`{"name": "w", "input_schema": {"type": "object", "additionalProperties": true}, ` + keys + `}`))
	if err != nil {
		t.Fatal(err)
	}
	parsed, problems := workflow.Parse(document, 100)
	program, problems := check.Check(parsed, problems, anyCatalog{})
	if diag.HasErrors(problems) {
		t.Fatalf("%+v", problems)
	}
	return program
}

// begin starts a run at the time 1, and sends the calls that are then ready. It returns the entry as it would be stored.
func begin(t *testing.T, program *check.Program, input string, language expr.Version) (*machine.Machine, []byte) {
	t.Helper()
	m := machine.New(program, "run", nil)
	limits := journal.Limits{ValueBytes: 1 << 20, Depth: 100, Steps: 1000, Cost: 1 << 20}
	start := &journal.Start{Input: []byte(input), Limits: limits, Language: int(language)}
	entry, err := m.Apply(journal.Event{Kind: journal.Started, At: 1, Start: start})
	if err != nil {
		t.Fatal(err)
	}
	for call := m.NextCall(); call != nil; call = m.NextCall() {
		entry.Sent = append(entry.Sent, journal.Intent{Step: call.Address, InputHash: journal.HashInput(value.Encode(call.Input))})
		m.MarkSent(call, false)
	}
	return m, journal.Marshal(entry)
}

func replay(t *testing.T, program *check.Program, stored []byte) (*machine.Machine, error) {
	t.Helper()
	entry, err := journal.Decode(stored)
	if err != nil {
		t.Fatal(err)
	}
	m := machine.New(program, "run", nil)
	return m, m.Replay(entry)
}

func TestAReplayThatComputesAnotherInputStops(t *testing.T) {
	pays := func(sum string) *check.Program {
		return compile(t, `"steps": [{"id": "pay", "use": "pay", "input": {"sum": "${`+sum+`}"}}]`)
	}
	_, stored := begin(t, pays("2 + 3"), `{}`, expr.Latest)
	if _, err := replay(t, pays("5"), stored); err != nil {
		t.Errorf("the same input gave %v", err)
	}
	if _, err := replay(t, pays("2 * 3"), stored); !errors.Is(err, journal.ErrUnreadable) || !strings.Contains(err.Error(), "call at pay") {
		t.Errorf("another input gave %v", err)
	}
}

// With several faults under keywords that only jsonschema-go checks, it names one of them at random.
func TestAReplaySeesTheMessageThatTheRunSaw(t *testing.T) {
	const set = `{"type": "array", "uniqueItems": true}`
	program := compile(t, `"steps": [
		{"id": "check", "workflow": "strict", "input": "${input}", "next": {"error": "tell"}},
		{"id": "tell", "use": "tell", "input": {"text": "${errors.?check.message}"}}]`)
	program.Children[program.ByID["check"]] = compile(t, `"steps": [{"id": "a", "value": "${input}"}],
		"output_schema": {"type": "object", "properties": {"a": `+set+`, "b": `+set+`, "c": `+set+`}}`)

	m, stored := begin(t, program, `{"a": [1, 1], "b": [1, 2, 2], "c": [1, 2, 3, 3]}`, expr.Latest)
	if told := value.Text(m.CallsInFlight()[0].Input); !strings.Contains(told, "uniqueItems") {
		t.Fatalf("the call's input is %s", told)
	}
	for range 50 {
		if _, err := replay(t, program, stored); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAReplayKeepsTheWordsOfAnEarlierWf(t *testing.T) {
	for name, step := range map[string]string{
		"a step":    `"value": "${1 / input.zero}"`,
		"its set":   `"set": {"n": "${1 / input.zero}"}`,
		"its block": `"steps": [{"id": "inner", "value": "${1 / input.zero}"}]`,
	} {
		program := compile(t, `"state_schema": {"type": "object", "properties": {"n": {"type": "number"}}},
			"steps": [{"id": "first", "value": 1}, {"id": "a", `+step+`, "next": {"error": "ask"}},
				{"id": "ask", "interrupt": {"message": "${errors.?a.message}"}}]`)
		m, stored := begin(t, program, `{"zero": 0}`, expr.Latest)
		today := m.Interrupts()[0].Message
		m, err := replay(t, program, []byte(strings.ReplaceAll(string(stored), today, "other words")))
		if err != nil || m.Interrupts()[0].Message != "other words" {
			t.Errorf("%s: the replay gave %+v, %v", name, m.Interrupts(), err)
		}
	}
}

func TestARunKeepsItsVersionOfTheLanguage(t *testing.T) {
	hostZone := time.Local
	time.Local = time.FixedZone("east", 5*3600)
	defer func() { time.Local = hostZone }()
	program := compile(t, `"steps": [{"id": "a", "value": "${timestamp('2024-01-01T10:00:00Z').getHours('Local')}"}]`)
	for language, want := range map[expr.Version]int64{0: 15, expr.Version2: 10} {
		_, stored := begin(t, program, `{}`, language)
		m, err := replay(t, program, stored)
		if hour, failure := m.Result(); err != nil || hour != want {
			t.Errorf("version %d gave %v, %v, %v", language, hour, failure, err)
		}
	}
}

func TestARunKeepsWhatItsPatternsMatched(t *testing.T) {
	const word = `{"type": "string", "pattern": "^\\S+$"}`
	for _, keys := range []string{
		`"output_schema": ` + word + `, "steps": [], "output": "${input.text}"`,
		`"state_schema": {"properties": {"s": ` + word + `}}, "steps": [{"id": "a", "set": {"s": "${input.text}"}}]`,
	} {
		program := compile(t, keys)
		for language, isRefused := range map[expr.Version]bool{0: false, expr.Version2: true} {
			_, stored := begin(t, program, `{"text": "a\u00a0b"}`, language)
			m, err := replay(t, program, stored)
			if _, failure := m.Result(); err != nil || (failure != nil) != isRefused {
				t.Errorf("version %d of %s gave %v, %v", language, keys, failure, err)
			}
		}
	}
}

func TestARunSaysWhatItWaitsFor(t *testing.T) {
	m, _ := begin(t, compile(t, `"steps": [{"id": "p", "parallel": {
		"a": {"steps": [{"id": "ask", "interrupt": {"timeout": "1s"}}]},
		"b": {"steps": [{"id": "long", "sleep": "2h"}]},
		"c": {"steps": [{"id": "short", "sleep": "1h"}]},
		"d": {"steps": [{"id": "call", "use": "call"}]}}}]`), `{}`, expr.Latest)
	timer := machine.Wait{Kind: machine.ForTimer, Step: "p.c.short", Until: journal.Time(1).Add(time.Hour)}
	want := []machine.Wait{{Kind: machine.ForCall}, timer, {Kind: machine.ForAnswer}}
	if got := m.Detail().WaitingFor; !slices.Equal(got, want) {
		t.Errorf("it waits for %+v", got)
	}
	if address, _ := m.NextTimer(); address != "p.a.ask" {
		t.Errorf("the next timer is that of %s", address)
	}
	if _, err := m.Apply(journal.Event{Kind: journal.Cancelled, At: 2}); err != nil || m.Detail().WaitingFor != nil {
		t.Errorf("after a cancel it waits for %+v (%v)", m.Detail().WaitingFor, err)
	}
}

// The machine imports neither record nor capability, so it spells these itself.
func TestItsWordsAreThoseOfThePorts(t *testing.T) {
	for own, theirs := range map[machine.Status]record.Status{
		machine.Running: record.Running, machine.Waiting: record.Waiting, machine.Interrupted: record.Interrupted,
		machine.Completed: record.Completed, machine.Failed: record.Failed, machine.Cancelled: record.Cancelled,
	} {
		if string(own) != string(theirs) {
			t.Errorf("%s is not %s", own, theirs)
		}
	}
	if journal.CodeSessionLost != capability.SessionLost {
		t.Errorf("%s is not %s", journal.CodeSessionLost, capability.SessionLost)
	}
}
