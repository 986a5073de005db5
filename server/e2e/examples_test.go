package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wf/wf/internal/harness"
)

// followReadme runs the commands of an example's README, and returns a way to the reply of each.
func followReadme(t *testing.T, p *harness.Project) (transcript, func(command string) harness.Value) {
	t.Helper()
	printed := transcript{}
	printed.run(t, p, filepath.Join(p.Dir, "..", ".."), shellCommands(p.Read("README.md")))
	return printed, func(command string) harness.Value { return harness.Parse(t, printed.of(t, command)) }
}

func TestPayBills(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "pay_bills")
	_, reply := followReadme(t, p)
	reply("publish").Want(t, "diagnostics", "[]", "run/output/total", "1570.5", "run/output/workbook/name", "payments.xlsx")
	asking := reply("run start").Want(t, "interrupts/0/message", "Pay 3 bills, 6370.5 in all?")
	p.WF("run", "resume", asking.At("id").String(), "--outcome", "approved").Reply(t, 0).Want(t, "output/workbook/name", "payments.xlsx")
}

func TestTodoDigest(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "todo_digest")
	_, reply := followReadme(t, p)
	digest := reply("publish").Want(t, "diagnostics", "[]", "run/output/count", "3").At("run/output/digest").String()
	if !strings.Contains(p.Read("README.md"), "```\n"+digest+"```") {
		t.Errorf("the README doesn't show the digest:\n%s", digest)
	}
	reply("run start").Want(t, "output/count", "2")

	p.Write("notes/home.md", "\ufeff"+strings.ReplaceAll(p.Read("notes/home.md"), "\n", "\r\n"))
	p.WF("run", "start", "todo_digest.default", "--input-file", "input.json").Reply(t, 0).Want(t, "output/digest", digest)
	p.Write("empty/.keep", "")
	p.WF("run", "start", "todo_digest.default", "--input", `{"folder": "empty"}`).Reply(t, 0).Want(t, "output/count", "0")
}

func TestCloseStaleTickets(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "close_stale_tickets")
	_, reply := followReadme(t, p)
	reply("run inspect").Want(t, "status", "interrupted", "interrupts/0/message", "Close 6 stale tickets?", "interrupts/0/request",
		`{"api":["Document the rate limit","Audit trail for refunds","Drop version 1"],"ops":["Retire the staging database"],`+
			`"web":["Old logo on the login page","Footer overlaps on phones"]}`)
	reply("run resume").Want(t, "output", `{"closed":[1,2,5,7,8],"failed":[{"id":4,"why":"PermissionError: ticket 4 is locked"}]}`)

	const nothing = `{"closed":[],"failed":[]}`
	again := p.WF("publish", "workflow.json", "--input", `{"idle_days": 0}`).Reply(t, 0).Want(t, "diagnostics", "[]", "run/interrupts/0/message", "Close 3 stale tickets?")
	p.WF("run", "resume", again.At("run/id").String(), "--outcome", "rejected").Reply(t, 0).Want(t, "output", nothing)
	p.WF("run", "start", "close_stale.default", "--input", `{"idle_days": 999}`).Reply(t, 0).Want(t, "output", nothing)
}

func TestProvisionServer(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "provision_server")
	printed, reply := followReadme(t, p)
	reply("publish").Want(t, "diagnostics", "[]", "run/output", `{"ready":"web1"}`)
	reply("web2").Want(t, "error/message", "web2 was deleted: it crashed while booting")
	reply("web3").Want(t, "error/message", "web3 was deleted: the block boot did not end within its timeout")
	if left := printed.of(t, "ls .data"); left != "web1.json\n" {
		t.Errorf("the servers left are %q", left)
	}
	p.WF("run", "start", "provision.default", "--input-file", "input.json").Reply(t, 1).Want(t, "error/step", "create")
	harness.Parse(t, p.Read(".data/web1.json")).Want(t, "polls", "3")
}

func TestOrderUndo(t *testing.T) {
	t.Parallel()
	printed, reply := followReadme(t, harness.Example(t, "order_undo"))
	reply("publish").Want(t, "diagnostics", "[]", "run/output", `{"tracking":"track-A-1041"}`)
	reply("run start").Want(t, "error/step", "ship", "undone", `["charge","items[1].reserve","items[0].reserve"]`)
	reply("run rerun").Want(t, "output", `{"tracking":"track-A-1042"}`)
	const (
		first  = "reserved lamp for A-1041\ncharged 4900 for A-1041\nshipped A-1041\n"
		made   = "reserved desk for A-1042\nreserved chair for A-1042\ncharged 31000 for A-1042\n"
		undone = "refunded pay-A-1042\nreleased A-1042/chair\nreleased A-1042/desk\n"
	)
	if got := printed.of(t, "cat "); got != first+made+undone+made+"shipped A-1042\n" {
		t.Errorf("the ledger has:\n%s", got)
	}
}

func TestNewItems(t *testing.T) {
	t.Parallel()
	printed, reply := followReadme(t, harness.Example(t, "new_items"))
	reply("publish").Want(t, "diagnostics", "[]", "run/output", `{"announced":["r-101","r-102"],"failures":[]}`)
	reply("monday").Want(t, "output/announced", "[]")
	reply("tuesday").Want(t, "output/announced", `["r-103"]`)
	reply("deploy state").Want(t, "state", `{"seen":["r-101","r-102","r-103"]}`)
	if got := printed.of(t, "cat "); got != "Version 1.0 is out\nVersion 1.1 mends the installer\nVersion 1.2 adds dark mode\n" {
		t.Errorf("the channel has:\n%s", got)
	}
}

func TestNotesToMemory(t *testing.T) {
	t.Parallel()
	p := harness.Example(t, "notes_to_memory")
	useInstalledServers(t, p)
	_, reply := followReadme(t, p)
	const output = `{"found":[{"entityType":"note","name":"Checkout","observations":["Launches on 15 February","Led by Ada"]}],"stored":2}`
	reply("cap list").Want(t, "items/9", "null", "items/0/name", "memory.create_entities")
	reply("publish").Want(t, "diagnostics", "[]", "run/output", output)
	reply("cap call").Want(t, "output/entities/0/observations", `["Leads the checkout team","Prefers written updates"]`)
	p.WF("run", "start", "notes_to_memory.default", "--input-file", "input.json").Reply(t, 0).Want(t, "output", output)
	if graph := p.Read(".memory.jsonl"); strings.Count(graph, "Led by Ada") != 1 {
		t.Errorf("the graph is:\n%s", graph)
	}
}

// useInstalledServers gives the project an npx that starts the packages of .ci/npm, and so needs no network.
func useInstalledServers(t *testing.T, p *harness.Project) {
	t.Helper()
	modules := filepath.Join(harness.Root(t), ".ci", "npm", "node_modules")
	_, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat(modules)
	}
	if err != nil && os.Getenv("CI") != "true" {
		t.Skipf("needs Node, and npm ci --prefix .ci/npm: %v", err)
	}
	bin := t.TempDir()
	script := "#!/bin/sh\npackage=$2\nshift 2\nexec node '" + modules + "'/\"$package\"/dist/index.js \"$@\"\n"
	if err := os.WriteFile(filepath.Join(bin, "npx"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	path := []string{bin, filepath.Dir(harness.Binary(t, "wf")), os.Getenv("PATH")}
	p.Env = append(p.Env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
}
