package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// codeWorkers returns the directories in /proc of a server's code workers.
func codeWorkers(server int) []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	var workers []string
	for _, dir := range all {
		command, _ := os.ReadFile(dir + "/cmdline")
		status, _ := os.ReadFile(dir + "/status")
		if strings.Contains(string(command), "--wf-code-worker") && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", server)) {
			workers = append(workers, dir)
		}
	}
	return workers
}

func TestTheCheckWarnsOfCodeThatCompilesAndIsWrong(t *testing.T) {
	n := serveNode(harness.New(t, `{"version": 1, "server": {}}`))
	for i, c := range []struct{ code, input, want string }{
		{`return "${input.a}"`, `{}`, "literal_reference"},
		{"const a = 1\nreturn 'n: ${steps.a.n}'", `{"a": 1}`, "literal_reference"},
		{"return {n: input.n}", `{}`, "missing_input"},
		{"const {n} = input; return n", `{}`, "missing_input"},
		{"return `${input.n}`", `{}`, "missing_input"},
		{"function main(input) { return 1 }", `{}`, "code_syntax"},
		{"const main = async (input) => { return 1 }", `{}`, "code_syntax"},
		{"function main(input) { return input.a }\nreturn main(input)", `"${input}"`, "null"},
		{"return `<a\nhref=\"${input.a}\">`", `{"a": 1}`, "null"},
		{"return `${[1].map(n => `<a href=\"${input.a}\">`)}`", `{"a": 1}`, "null"},
		{"// input.a, '${input.a}'\nreturn 'input.a costs ${5}'", `{}`, "null"},
	} {
		const draft = `{"id": "d%d", "workflow": {"name": "w", "steps": [{"id": "c", "code": %q, "input": %s}]}}`
		n.Call("draft.create", fmt.Sprintf(draft, i, c.code, c.input)).Want(t, "valid", "true", "diagnostics/0/code", c.want, "diagnostics/1", "null")
	}
}

func TestCodeIsCheckedTestedTracedAndRerun(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		p := rig.project(`"sources": []`)
		n := serveNode(p)
		flow := func(line string) string {
			return fmt.Sprintf(`{"name": "w", "steps": [
				{"id": "draw", "code": "return Math.random()"},
				{"id": "add", "input": {"id": "${input.id}"}, "code": ["console.log('got', input.id)", %q],
				 "output_schema": {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}}],
				"output": {"id": "${steps.add.id}", "drawn": "${steps.draw}"}}`, line)
		}
		const input = `"input": {"id": 9007199254740993}`
		const sound = "return {id: input.id + 2n}"

		n.Call("draft.create", `{"id": "bad", "workflow": `+flow("return {id: }")+`}`).
			Want(t, "valid", "false", "diagnostics/0/code", "code_syntax", "diagnostics/0/path", "/steps/1/code/1")
		n.Call("draft.create", `{"id": "typo", "workflow": `+strings.Replace(flow(sound), "add.id", "add.idd", 1)+`}`).
			Want(t, "diagnostics/0/code", "unknown_field")
		n.Call("draft.create", `{"id": "raw", "workflow": {"name": "raw", "steps": [
			{"id": "a", "use": {"source": "wf code", "capability": "run"}}, {"id": "b", "code": "input.a + 1"}]}}`).
			Want(t, "diagnostics/0/code", "unknown_capability", "diagnostics/1/code", "code_syntax")
		n.Call("draft.create", `{"id": "good", "workflow": `+flow(sound)+`}`)
		n.Call("draft.test", `{"id": "good", `+input+`}`).
			Want(t, "status", "completed", "output/id", "9007199254740995", "log/0", "add: got 9007199254740993")

		publishFlow(t, n, flow("return {id: 'x'}"))
		failed := n.Call("run.start", `{"deployment": "w.default", `+input+`}`).Want(t, "status", "failed", "error/code", "invalid_output")
		run := harness.Params{"id": failed.At("id").String()}
		trace := n.Call("run.trace", run).Want(t, "items/1/log/0", "got 9007199254740993", "items/1/input", `{"id":9007199254740993}`)
		if shown := p.WF("run", "trace", failed.At("id").String()).Stdout; !strings.Contains(shown, "got 9007199254740993") {
			t.Errorf("the command shows %s", shown)
		}

		publishFlow(t, n, flow(sound))
		rerun := n.Call("run.rerun", harness.Params{"id": run["id"], "latest": true}).Want(t, "output/id", "9007199254740995", "output/drawn", trace.At("items/0/output").String())
		publishFlow(t, n, flow("return {id: 1}"))
		n.Call("run.rerun", harness.Params{"id": rerun.At("id").String(), "latest": true}).Want(t, "output/id", "1")
	})
}

func TestRunawayCodeFailsOnlyItsStep(t *testing.T) {
	t.Parallel()
	n := serveNode(waitRig{t: t}.project(`"sources": []`))
	branch := func(id, timeout, code string) string {
		return fmt.Sprintf(`%q: {"steps": [{"id": %q, "timeout": %q, "code": %q, "next": {"error": "after_%[1]s"}},
			{"id": "after_%[1]s", "value": "${errors.?%[1]s.code.orValue('')}"}]}`, id, id, timeout, code)
	}
	publishFlow(t, n, `{"name": "w", "steps": [{"id": "all", "parallel": {`+strings.Join([]string{
		branch("loop", "300ms", "for (;;) {} return 1"),
		branch("pattern", "300ms", "return /^(a+)+$/.test('a'.repeat(99) + 'b')"),
		branch("deep", "1m", "const f = () => f() + 1; return f()"),
		branch("huge", "1m", "return 'x'.repeat(5e8)"),
		branch("fine", "1m", "return 1"),
	}, ",")+`}}]}`)
	n.Call("run.start", `{"deployment": "w.default", "wait_seconds": 60}`).
		Want(t, "output", `{"deep":"call_failed","fine":"","huge":"too_large","loop":"timeout","pattern":"timeout"}`)
}

func TestCodeWorkersEndWithTheServerAndARecoveryNeedsNone(t *testing.T) {
	onBothStores(t, func(t *testing.T, rig waitRig) {
		n := serveNode(rig.project(`"sources": []`))
		publishFlow(t, n, `{"name": "asks", "steps": [{"id": "draw", "code": "return Math.random()"},
			{"id": "ask", "interrupt": {"message": "?"}}], "output": "${steps.draw}"}`)
		publishFlow(t, n, `{"name": "spins", "steps": [{"id": "a", "code": "for (;;) {} return 1", "timeout": "1h"}]}`)
		asked := harness.Params{"id": n.Call("run.start", `{"deployment": "asks.default"}`).At("id").String()}
		drawn := n.Call("run.trace", asked).At("items/0/output").String()

		n.Kill()
		n.Restart()
		n.Call("run.resume", asked).Want(t, "status", "completed", "output", drawn)
		if workers := codeWorkers(n.PID()); len(workers) > 0 {
			t.Errorf("the server has started %v", workers)
		}

		n.Call("run.start", `{"deployment": "spins.default", "wait_seconds": 0}`)
		harness.Eventually(t, "a worker has started", func() bool { return len(codeWorkers(n.PID())) == 1 })
		worker := codeWorkers(n.PID())[0]
		if environment, _ := os.ReadFile(worker + "/environ"); string(environment) != "TZ=UTC0\x00" {
			t.Errorf("the worker's environment is %q", environment)
		}
		n.Kill()
		harness.Eventually(t, "the worker has ended", func() bool {
			command, _ := os.ReadFile(worker + "/cmdline")
			return len(command) == 0
		})
	})
}
