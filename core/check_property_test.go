package core_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/schema"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// checkCatalog has one capability and one workflow, under every name.
type checkCatalog struct {
	contract *check.Contract
	child    *check.Program
}

func (c checkCatalog) Capability(workflow.Ref) (*check.Contract, *check.Miss) { return c.contract, nil }
func (c checkCatalog) Workflow(string, int) (*check.Program, *check.Miss)     { return c.child, nil }

func (c checkCatalog) check(doc any) (*check.Program, []diag.Diagnostic) {
	parsed, problems := workflow.Parse(doc, 1000)
	return check.Check(parsed, problems, c)
}

func checkCatalogOf(output string) (c checkCatalog) {
	const input = `{'type':'object','required':['n'],'properties':{'n':{'type':'integer'},'s':{'type':'string'}}}`
	c.contract = &check.Contract{Ref: workflow.Ref{Source: "t", Name: "tool"}, Outcomes: []string{"ok"}}
	c.contract.Input, _ = schema.New(checkDecode(input))
	c.contract.Output, _ = schema.New(checkDecode(output))
	c.child, _ = c.check(checkDecode(`{'name':'child','input_schema':` + input + `,'steps':[],'output':{'a':'${input.n + 1}','b':'${input.?s}'}}`))
	return c
}

var checkTypeFailure = regexp.MustCompile(`"code":"(expression_error|invalid_\w+)","message":"(\\.|[^"])*`)

// checkRun runs a program on values that fit their schemas, and returns the first failure that is about a type.
func checkRun(g *checkGenerator, program *check.Program, output *schema.Type) string {
	m := machine.New(program, "r", nil)
	limits := journal.Limits{ValueBytes: 1 << 20, Depth: 100, Steps: 10_000, Cost: 1 << 20}
	event := journal.Event{Kind: journal.Started, At: 1, Start: &journal.Start{Input: value.Encode(g.value(program.Input.Type)), Limits: limits}}
	for {
		entry, err := m.Apply(event)
		if err != nil {
			return err.Error()
		}
		_, failure := m.Result()
		if found := checkTypeFailure.Find(encode([]any{entry.Trace, failure})); found != nil || m.HasEnded() {
			return string(found)
		}
		event = journal.Event{Kind: journal.Continued, At: event.At}
		if call := m.NextCall(); call != nil {
			if issues := call.Pinned.Input.Validate(call.Input); len(issues) > 0 {
				return call.Address + ": " + schema.Summary(issues)
			}
			m.MarkSent(call, true)
			event.Kind, event.Step, event.Outcome, event.Output = journal.Returned, call.Address, "ok", value.Encode(g.value(output))
			if g.below(5) == 0 {
				event.Output, event.Error = nil, &journal.Failure{Code: "call_failed"}
			}
		} else if address, due := m.NextTimer(); address != "" {
			event.Kind, event.Step, event.At = journal.Woke, address, due
		} else if open := m.Interrupts(); len(open) > 0 {
			event.Kind, event.Step, event.Outcome, event.Output = journal.Resumed, open[0].ID, "submitted", value.Encode(g.value(output))
		}
	}
}

type checkTrial struct {
	refused  bool
	accepted int
	failure  string
}

// checkTry fills a workflow's holes with random expressions, and keeps each one of
// which the check says nothing. Every third workflow or so gets one that it has not seen.
func checkTry(t *rapid.T) (trial checkTrial) {
	g := &checkGenerator{t: t}
	output := g.object(2)
	catalog := checkCatalogOf(output)
	text := `{'name':'w','input_schema':` + g.object(2) + `,'state_schema':{'properties':{'a':{'type':['string','null']},'b':{'type':'integer','reducer':'add'}}},` +
		strings.ReplaceAll(g.block(1), "OUT", output) + `,'description':''}`
	hole := regexp.MustCompile(strings.Join(value.Keys(checkHoles), "|"))
	around, holes := hole.Split(text, -1), hole.FindAllString(text, -1)
	filling := make([]string, len(around))
	for i, name := range holes {
		filling[i] = checkHoles[name]
	}
	document := func() any {
		var doc strings.Builder
		for i := range around {
			doc.WriteString(around[i] + filling[i])
		}
		return checkDecode(doc.String())
	}
	for range min(8*len(holes), 60) {
		i := g.below(len(holes))
		before := filling[i]
		filling[i] = g.expression(holes[i])
		if _, found := catalog.check(document()); len(found) > 0 {
			filling[i] = before
		} else {
			trial.accepted++
		}
	}
	if len(holes) > 0 && g.below(3) == 0 {
		filling[0] = g.expression(holes[0])
	}
	program, found := catalog.check(document())
	for i := 0; i < 10 && len(found) == 0 && trial.failure == ""; i++ {
		if failure := checkRun(g, program, catalog.contract.Output.Type); failure != "" {
			trial.failure = failure + "\nwith the output " + output + "\nin " + value.Text(document())
		}
	}
	trial.refused = diag.HasErrors(found)
	return trial
}

func TestAWorkflowWithNoDiagnosticMeetsNoWrongType(t *testing.T) {
	const trials = 120
	refused, accepted := 0, 0
	for seed := range trials {
		trial := rapid.Custom(checkTry).Example(seed)
		if trial.failure != "" {
			t.Errorf("seed %d: %s", seed, trial.failure)
		}
		if accepted += trial.accepted; trial.refused {
			refused++
		}
	}
	if t.Logf("%d refused; %d expressions accepted", refused, accepted); refused < trials/10 || refused > trials/2 || accepted < 2*trials {
		t.Error("the generator is lopsided")
	}
}

func FuzzDocument(f *testing.F) {
	for _, row := range checkMistakes() {
		f.Add([]byte(row[0]))
	}
	for _, doc := range checkValid() {
		f.Add([]byte(doc))
	}
	catalog := checkCatalogOf(`{'properties':{'content':{'type':'string'}}}`)
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := value.Decode(data)
		if err != nil {
			return
		}
		program, found := catalog.check(doc)
		if i := slices.IndexFunc(found, func(d diag.Diagnostic) bool { return d.Code == "" || d.Message == "" }); i >= 0 {
			t.Errorf("%+v says nothing", found[i])
		}
		if _, notes := schema.New(program.OutputType.Doc()); len(notes) > 0 {
			t.Errorf("the inferred output schema is not sound: %v", notes)
		}
		if _, again := catalog.check(doc); string(encode(again)) != string(encode(found)) {
			t.Errorf("one check found %s, and the next %s", encode(found), encode(again))
		}
	})
}

// checkLong returns a workflow of n steps: calls, guards, error routes, loops and state.
func checkLong(name string, n int) json.RawMessage {
	steps := []string{`{'id':'s0','use':'t.get_issue','input':{'id':1}}`}
	for i := 0; len(steps) < n; i++ {
		steps = append(steps, strings.NewReplacer("N", fmt.Sprint(i+1), "M", fmt.Sprint(i)).Replace(`
			{'id':'sN','use':'t.get_issue','input':{'id':'${steps.sM.id + 1}'},'next':{'error':'$end'}}`),
			fmt.Sprintf(`{'id':'v%d','if':'${has(steps.s%[1]d.body)}','value':{'body':'${steps.s%[1]d.body}'}}`, i),
			fmt.Sprintf(`{'id':'t%d','use':'t.send','input':{'text':'${steps.?v%[1]d.body.orValue(´´)}'},'set':{'n':1}}`, i),
			fmt.Sprintf(`{'id':'b%d','if':'${state.n < 0}','next':'v%[1]d'}`, i))
	}
	return json.RawMessage(checkJSON(`{'name':'` + name + `','state_schema':{'properties':{'n':{'type':'integer','reducer':'add'}}},'steps':[` + strings.Join(steps[:n], ",") + `]}`))
}

// BenchmarkCheck holds 5,000 steps to 12 times the cost of 500, and their check to a second.
func BenchmarkCheck(b *testing.B) {
	for _, operation := range []string{"draft.create", "publish"} {
		b.Run(operation, func(b *testing.B) {
			h, made := newHost(b, checkSources()), 0
			took := func(n, times int) (total time.Duration) {
				for range times {
					made++
					params := object{"workflow": checkLong(fmt.Sprint("w", made), n)}
					if operation == "draft.create" {
						params["id"] = fmt.Sprint("w", made)
					}
					data, start := string(encode(params)), time.Now()
					h.do(operation, data).is("/valid", "true")
					total += time.Since(start)
				}
				return total / time.Duration(times)
			}
			var short, long []time.Duration
			for b.Loop() {
				short, long = append(short, took(500, 10)), append(long, took(5000, 1))
			}
			ratio := float64(slices.Min(long)) / float64(slices.Min(short))
			b.ReportMetric(ratio, "5000/500")
			b.ReportMetric(slices.Min(long).Seconds(), "s/5000")
			if ratio > 12 || operation == "draft.create" && slices.Min(long) > time.Second {
				b.Errorf("5,000 steps take %v, which is %.1f times 500", slices.Min(long), ratio)
			}
		})
	}
}
