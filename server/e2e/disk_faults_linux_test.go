package e2e_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

// A limit on the size of its files makes the server's writes fail as on a full disk.
func TestAFullDiskHoldsAResultUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, ownedShut+", "+ownedOpen)
	cmd := p.Command("wf-rpc-server", "--config", harness.ConfigName)
	server := p.Serve()
	server.Terminate()
	server.Process = harness.Start(t, cmd)
	server.AwaitLog(p.URL("/"))
	limit := func(bytes uint64) {
		if err := unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	id := server.Call("run.start", `{"deployment": "w.default", "wait_seconds": 0}`).At("id")
	awaitGates(t, p, "shut")

	limit(1)
	p.Write("shut", "")
	server.AwaitLog("writing the journal failed")
	if _, err := server.Try("run.start", `{"deployment": "w.default"}`); err == nil || diag.AsError(err).Code != diag.Unavailable || !strings.Contains(err.Error(), "disk") {
		t.Errorf("a start on a full disk gave %v", err)
	}
	server.Call("run.inspect", harness.Params{"id": id}).Want(t, "status", "running", "trace_count", "0")
	wantGates(t, p, "shut")

	limit(unix.RLIM_INFINITY)
	server.Call("run.inspect", harness.Params{"id": id, "wait_seconds": 100}).Want(t, "status", "completed", "trace_count", "2")
	server.Call("run.start", `{"deployment": "w.default"}`).Want(t, "status", "completed")
	wantGates(t, p, "shut open shut open")
}

func TestAReadOnlyStoreIsRefusedAndLosesNothing(t *testing.T) {
	t.Parallel()
	p := ownedProject(t, ownedOpen)
	id := p.WF("run", "start", "w.default").Reply(t, 0).At("id").String()
	if os.Geteuid() == 0 { // Root ignores file modes, but not in the children of this thread, which ends with the test.
		runtime.LockOSThread()
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_DAC_OVERRIDE, 0, 0, 0); err != nil {
			t.Skipf("root can't give up ignoring file modes here: %v", err)
		}
	}
	chmod := func(mode os.FileMode) {
		if err := os.Chmod(filepath.Join(p.Dir, ".wf_store", "workflow.db"), mode); err != nil {
			t.Fatal(err)
		}
	}
	chmod(0o400)
	got := p.WF("run", "start", "w.default")
	if said := got.Stdout + got.Stderr; got.Exit != 1 || !strings.Contains(said, "workflow.db") || !strings.Contains(said, "read-only") {
		t.Errorf("a start on a read-only store gave %+v", got)
	}
	wantGates(t, p, "open")
	chmod(0o600)
	p.WF("run", "inspect", id).Reply(t, 0).Want(t, "status", "completed")
	p.WF("run", "start", "w.default").Reply(t, 0).Want(t, "status", "completed")
}
