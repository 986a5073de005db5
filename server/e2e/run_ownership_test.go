package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

// ownedProject has the workflow w, and the gates shut and open.
func ownedProject(t *testing.T, steps string) *harness.Project {
	t.Helper()
	p := projectWithGates(t, "open")
	p.Write("w.json", `{"name": "w", "steps": [`+steps+`]}`)
	p.WF("publish", "w.json").Reply(t, 0)
	return p
}

const (
	ownedShut = `{"id": "a", "use": "py.pass_gate", "input": {"gate": "shut"}}`
	ownedOpen = `{"id": "b", "use": "py.pass_gate", "input": {"gate": "open"}}`
)

// startOwner returns a local command that has its first call out, and the id of its run.
func startOwner(t *testing.T, p *harness.Project) (*harness.Process, string) {
	t.Helper()
	owner := harness.Start(t, p.Command("wf", "--local", "run", "start", "w.default"))
	awaitGates(t, p, "shut")
	return owner, p.WF("--local", "run", "list").Reply(t, 0).At("items/0/id").String()
}

func TestEachCallCarriesItsKeyToAnMCPServer(t *testing.T) {
	t.Parallel()
	p := effectProject(t, map[string]string{})
	p.Write("w.json", `{"name": "w", "steps": [{"id": "each", "foreach": [1, 2], "steps": [{"id": "a", "use": "fx.about"}]}]}`)
	run := p.WF("publish", "w.json", "--input", "{}").Reply(t, 0).At("run")
	for i, output := range run.Want(t, "status", "completed").At("output").List() {
		meta := output.At("meta").Data.(map[string]any)
		if meta["wf/run"] != run.At("id").String() || meta["wf/step"] != fmt.Sprintf("each[%d].a", i) {
			t.Errorf("the call's _meta is %v", meta)
		}
	}
}

func TestAnMCPServerThatDiesOrStallsLeavesItsCallInDoubt(t *testing.T) {
	t.Parallel()
	p := effectProject(t, map[string]string{})
	p.Write("w.json", `{"name": "w", "steps": [
		{"id": "dies", "use": "fx.die", "retry": {"attempts": 3}, "next": {"ok": "$end", "in_doubt": "warm"}},
		{"id": "warm", "use": "fx.echo", "retry": {"attempts": 10, "backoff": "100ms"}},
		{"id": "stalls", "use": "fx.effect", "input": {"value": "once", "ms": 600000}, "timeout": "2s", "retry": {"attempts": 3}}]}`)
	server := p.Serve()
	run := server.Call("publish", `{"workflow": `+p.Read("w.json")+`, "input": {}, "wait_seconds": 100}`).At("run")
	run.Want(t, "status", "interrupted", "interrupts/0/kind", "in_doubt", "interrupts/0/request/use", "fx.effect")
	server.Call("run.resume", harness.Params{"id": run.At("id"), "outcome": "done", "payload": harness.Params{"value": "seen"}}).Want(t, "output/value", "seen")
	harness.Eventually(t, "one effect", func() bool { return p.Read("effects") == "once\n" })
}

func TestAServerAdoptsTheRunOfAKilledCommand(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, ownedShut+", "+ownedOpen)
	server := p.Serve()
	owner, id := startOwner(t, p)
	owner.Signal(syscall.SIGKILL)
	harness.Eventually(t, "the adoption", func() bool { return server.Call("status", nil).At("runs/interrupted").String() == "1" })
	server.Call("run.resume", harness.Params{"id": id, "outcome": "done", "payload": harness.Params{"result": "shut"}}).Want(t, "status", "completed")
	wantGates(t, p, "shut open")
}

func TestAnotherProcessResumesAndCancelsARun(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, `{"id": "p", "parallel": {"a": {"steps": [`+ownedShut+`]}, "b": {"steps": [{"id": "ask", "interrupt": {}}, `+ownedOpen+`]}}}`)
	owner, id := startOwner(t, p)
	var racers []*harness.Process
	for range 2 {
		racers = append(racers, harness.Start(t, p.Command("wf", "run", "resume", id, "--interrupt", "i1", "--wait-seconds", "0")))
	}
	first, second := racers[0].Wait(), racers[1].Wait()
	if first.Exit+second.Exit != 1 || !strings.Contains(first.Stdout+first.Stderr+second.Stdout+second.Stderr, diag.Conflict) {
		t.Fatalf("want one winner and one conflict, got %+v and %+v", first, second)
	}
	awaitGates(t, p, "shut open")
	p.WF("run", "cancel", id).Reply(t, 0).Want(t, "status", "cancelled")
	owner.Wait().Reply(t, 1).Want(t, "status", "cancelled")
	wantGates(t, p, "shut open")
}

func TestSIGTERMDrainsAServer(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, ownedShut+", "+ownedOpen)
	server := p.Serve()
	id := server.Call("run.start", `{"deployment": "w.default", "wait_seconds": 0}`).At("id").String()
	awaitGates(t, p, "shut")
	server.Signal(syscall.SIGTERM)
	server.AwaitLog("calls in flight")
	p.Write("shut", "")
	if exit := server.Wait().Exit; exit != 0 {
		t.Fatalf("exit status %d", exit)
	}
	// Whether the second call went out depends on how soon the drain began. Nothing is in doubt either way.
	p.WF("--local", "run", "inspect", id, "--wait-seconds", "100").Reply(t, 0).Want(t, "status", "completed", "trace_count", "2")
	wantGates(t, p, "shut open")
}

func TestALocalCommandLeavesOtherRunsAlone(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, `{"id": "a", "use": "py.pass_gate", "input": {"gate": "shut"}, "idempotent": true}, {"id": "nap", "sleep": "600ms"}`)
	owner, id := startOwner(t, p)
	owner.Signal(syscall.SIGKILL)
	owner.Wait()
	p.Write("shut", "")
	p.WF("run", "start", "w.default").Reply(t, 0).Want(t, "status", "completed")
	p.WF("run", "inspect", id).Reply(t, 0).Want(t, "status", "running", "trace_count", "0")
	wantGates(t, p, "shut shut")
	p.WF("run", "inspect", id, "--wait-seconds", "100").Reply(t, 0).Want(t, "status", "completed")
}

func TestSeveralProcessesShareAStore(t *testing.T) {
	t.Parallel()
	p := effectProject(t, map[string]string{})
	server := p.Serve()
	server.Call("publish", `{"workflow": {"name": "w", "input_schema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}},
		"steps": [{"id": "each", "foreach": [0, 1, 2], "steps": [{"id": "a", "use": "fx.effect", "input": {"value": "${input.n}-${item}"}}, {"id": "nap", "sleep": "300ms"}]}]}}`)
	var commands []*harness.Process
	for i := range 6 { // Two commands have each key, and every timer is also the server's to fire.
		key := fmt.Sprint(i / 2)
		commands = append(commands, harness.Start(t, p.Command("wf", "--local", "run", "start", "w.default", "--input", `{"n": `+key+`}`, "--idempotency-key", key)))
	}
	for _, command := range commands {
		command.Wait().Reply(t, 0).Want(t, "status", "completed")
	}
	effects := strings.Fields(p.Read("effects"))
	for i := range 9 {
		if len(effects) != 9 || !strings.Contains(p.Read("effects"), fmt.Sprintf("%d-%d\n", i/3, i%3)) {
			t.Fatalf("the effects were %v", effects)
		}
	}
}

func TestADamagedOrNewerStoreIsRefusedUntouchedAndABackupRestores(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, ownedOpen)
	id := p.WF("run", "start", "w.default").Reply(t, 0).At("id").String()
	p.WF("store", "backup", "backup").Reply(t, 0)
	file := filepath.Join(".wf_store", "workflow.db")
	refused := func(cause string) {
		t.Helper()
		before := p.Read(file)
		for _, command := range [][]string{{"wf", "run", "start", "w.default"}, {"wf-rpc-server", "--config", harness.ConfigName}} {
			got := harness.Start(t, p.Command(command[0], command[1:]...)).Wait()
			if said := got.Stdout + got.Stderr; got.Exit != 1 || !strings.Contains(said, "workflow.db") || !strings.Contains(said, cause) || p.Read(file) != before {
				t.Fatalf("%s did not say %q, or changed the file: %+v", command[0], cause, got)
			}
		}
	}
	upgrade := `import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("UPDATE schema_versions SET version = version + 1")
db.commit()
db.close()`
	if got := harness.Start(t, p.Command("python3", "-c", upgrade, file)).Wait(); got.Exit != 0 {
		t.Fatal(got.Stderr)
	}
	refused("newer")
	whole := p.Read(file)
	p.Write(file, whole[:100]+strings.Repeat("\xff", len(whole)-100))
	refused("damaged")

	if err := os.RemoveAll(filepath.Join(p.Dir, ".wf_store")); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(filepath.Join(p.Dir, "backup"), filepath.Join(p.Dir, ".wf_store")); err != nil {
		t.Fatal(err)
	}
	p.WF("run", "inspect", id).Reply(t, 0).Want(t, "output/result", "open")
	wantGates(t, p, "open")
}
