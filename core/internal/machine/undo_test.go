package machine_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/expr"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// In these steps @ is a number, and BLOCK is more steps. An id tells the test what to expect of its step:
// "made" and "whole" have an undo, "caught" routes its error, and "lenient" goes on after an item's.
var (
	undoLeaves = []string{
		`{"id": "made@", "use": "do", "undo": {"use": "revert", "input": "${steps.made@}"}}`,
		`{"id": "made@", "use": "do", "undo": {"use": "revert", "input": "${steps.made@}"}}`,
		`{"id": "plain@", "use": "do"}`,
	}
	undoBlocks = []string{
		`{"id": "group@", "steps": [BLOCK]}`,
		`{"id": "whole@", "steps": [BLOCK], "undo": {"use": "revert"}}`,
		`{"id": "caught@", "steps": [BLOCK], "next": {"ok": "after@", "error": "after@"}}, {"id": "after@", "use": "do"}`,
		`{"id": "each@", "foreach": [1, 2], "steps": [BLOCK]}`,
		`{"id": "each@", "foreach": [1, 2, 3], "concurrency": 2, "steps": [BLOCK]}`,
		`{"id": "lenient@", "foreach": [1, 2], "concurrency": 2, "on_error": "continue", "steps": [BLOCK]}`,
		`{"id": "both@", "parallel": {"a": {"steps": [BLOCK]}, "b": {"steps": [BLOCK]}}}`,
		`{"id": "child@", "workflow": "child"}`,
	}
	hasUndo = regexp.MustCompile(`(made|whole)\d+$`)
	// catcher finds the innermost block or item around an address that catches a failure.
	catcher = regexp.MustCompile(`^(.*(?:caught\d+|lenient\d+\[\d\]))\.`)
)

type undoGenerator struct {
	*rand.Rand
	t   *testing.T
	ids int
}

func (g *undoGenerator) program(depth int) *check.Program {
	program := compile(g.t, `"steps": [`+g.number(undoLeaves[0])+`, `+g.steps(depth)+`]`)
	for _, step := range program.Steps {
		if step.Kind == workflow.Subworkflow {
			program.Children[step] = g.program(max(depth-2, 0))
		}
	}
	return program
}

func (g *undoGenerator) number(text string) string {
	g.ids++
	return strings.ReplaceAll(text, "@", fmt.Sprint(g.ids))
}

func (g *undoGenerator) steps(depth int) string {
	list := make([]string, 1+g.IntN(2))
	for i := range list {
		choices := undoLeaves
		if depth > 0 && g.IntN(4) > 0 {
			choices = undoBlocks
		}
		list[i] = g.number(choices[g.IntN(len(choices))])
		for strings.Contains(list[i], "BLOCK") {
			list[i] = strings.Replace(list[i], "BLOCK", g.steps(depth-1), 1)
		}
	}
	return strings.Join(list, ", ")
}

// undoTrial is one run, whose calls end in a random order. Each gives its own address.
type undoTrial struct {
	t       *testing.T
	machine *machine.Machine
	// calls has the address of each call that is no undo, and succeeded that of each step that has an undo.
	calls     []string
	succeeded []string
	undone    []string
}

// runUndoTrial makes the call at an address fail, or else cancels the run while that call is out.
func runUndoTrial(t *testing.T, program *check.Program, random *rand.Rand, address string, cancels bool) *undoTrial {
	m, _ := begin(t, program, `{}`, expr.Latest)
	trial := &undoTrial{t: t, machine: m}
	for !m.HasEnded() {
		out := m.CallsInFlight()
		call := out[random.IntN(len(out))]
		result := journal.Event{Kind: journal.Returned, Step: call.Address, Outcome: workflow.OK, Output: value.Encode(call.Address)}
		trial.noteCall(call, len(out))
		if call.Address == address && cancels {
			trial.apply(journal.Event{Kind: journal.Cancelled, Undo: true})
		} else if call.Address == address {
			result = journal.Event{Kind: journal.Returned, Step: address, Error: journal.Failuref("call_failed", "no")}
		}
		trial.apply(result)
	}
	return trial
}

func (trial *undoTrial) noteCall(call *machine.Call, callsOut int) {
	step, isUndo := strings.CutSuffix(call.Address, ".undo")
	if !isUndo {
		trial.calls = append(trial.calls, step)
		return
	}
	trial.undone = append(trial.undone, step)
	if given, isText := call.Input.(string); isText && given != step {
		trial.t.Fatalf("the undo of %s was given the output of %s", step, given)
	}
	if callsOut > 1 && !catcher.MatchString(step) {
		trial.t.Fatalf("%s was undone while another call was out", step)
	}
}

func (trial *undoTrial) apply(event journal.Event) {
	entry, err := trial.machine.Apply(event)
	if err != nil {
		trial.t.Fatal(err)
	}
	for _, item := range entry.Trace {
		if item.Error == nil && hasUndo.MatchString(item.Step) {
			// A block's own undo replaces those inside it that have not run.
			trial.succeeded = slices.DeleteFunc(trial.succeeded, func(inner string) bool {
				return machine.IsWithin(inner, item.Step) && !slices.Contains(trial.undone, inner)
			})
			trial.succeeded = append(trial.succeeded, item.Step)
		}
	}
	for call := trial.machine.NextCall(); call != nil; call = trial.machine.NextCall() {
		trial.machine.MarkSent(call, false)
	}
}

func TestAFailureAtAnyStepUndoesEachEffectOnceAndTheLastFirst(t *testing.T) {
	trials, undos := 0, 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		program := (&undoGenerator{Rand: random, t: t}).program(3)
		whole := runUndoTrial(t, program, random, "", false)
		if whole.undone != nil || whole.machine.Status() != machine.Completed {
			t.Fatalf("seed %d: a run without a failure is %s, and has undone %v", seed, whole.machine.Status(), whole.undone)
		}
		for _, address := range whole.calls {
			for _, cancels := range []bool{false, true} {
				trial := runUndoTrial(t, program, random, address, cancels)
				status, want := trial.expected(address, cancels)
				if !slices.Equal(trial.undone, want) || trial.machine.Status() != status {
					t.Fatalf("seed %d, at %s: the run is %s and has undone\n%v\nwant %s and\n%v",
						seed, address, trial.machine.Status(), trial.undone, status, want)
				}
				trials++
				undos += len(want)
			}
		}
	}
	t.Logf("%d runs have made %d undos", trials, undos)
}

// expected returns how the run should end, and what it should undo.
func (trial *undoTrial) expected(address string, cancels bool) (machine.Status, []string) {
	lastFirst := slices.Clone(trial.succeeded)
	slices.Reverse(lastFirst)
	if cancels {
		return machine.Cancelled, lastFirst
	}
	caught := catcher.FindStringSubmatch(address)
	if caught == nil {
		return machine.Failed, lastFirst
	}
	return machine.Completed, slices.DeleteFunc(lastFirst, func(step string) bool { return !machine.IsWithin(step, caught[1]) })
}
