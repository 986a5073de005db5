//go:build unix

package e2e_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

// clusterLoad starts runs on every node, and notes those that were acknowledged.
type clusterLoad struct {
	stop      func()
	runs      sync.Map // id to tag
	completed atomic.Int64
}

func loadCluster(t *testing.T, nodes ...node) *clusterLoad {
	ctx, cancel := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	l := &clusterLoad{stop: func() { cancel(); clients.Wait() }}
	for client := range 3 * len(nodes) {
		clients.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				tag := fmt.Sprintf("c%d-%d", client, n)
				run, err := nodes[client%len(nodes)].Try("run.start", fmt.Sprintf(`{"deployment": "load.default", "input": {"tag": %q}, "wait_seconds": 1}`, tag))
				if err != nil || run.At("status").String() == "unrunnable" {
					<-time.After(20 * time.Millisecond) // As a client would before it tries again.
				} else if l.runs.Store(run.At("id").String(), tag); run.At("status").String() == "completed" {
					l.completed.Add(1)
				}
			}
		})
	}
	return l
}

func (l *clusterLoad) awaitProgress(t *testing.T, runs int64) {
	t.Helper()
	enough := l.completed.Load() + runs
	harness.Eventually(t, "more completed runs", func() bool { return l.completed.Load() >= enough })
}

func TestAClusterOutlastsAKillAFreezeAndARestartOfItsDatabase(t *testing.T) {
	t.Parallel()
	database, ledger := pgtest.Own(t), newLedger(t)
	url, err := database.Database()
	if err != nil {
		t.Fatal(err)
	}
	// The survivor has a call out through all that follows. Its timer makes it one of River's jobs.
	survivor := ledger.node(t, url)
	survivor.publish(t, "load", effectStep("a")+`, {"id": "nap", "sleep": "300ms"}, `+effectStep("b")+", "+effectStep("c"), "")
	survivor.publish(t, "two", effectStep("a")+", "+effectStep("b"), "")
	survivor.publish(t, "long", `{"id": "nap", "sleep": "300ms"}, {"id": "a", "use": "ledger.add", "timeout": "10m", "input": {"body": {"name": "hold long"}}}`, "")
	long := survivor.start("long", "")
	ledger.await(t, "hold long")

	killed, frozen := ledger.node(t, url), ledger.node(t, url)
	orphans := []string{killed.start("two", "hold killed"), frozen.start("two", "hold frozen")}
	ledger.await(t, "hold killed a")
	ledger.await(t, "hold frozen a")
	load := loadCluster(t, survivor, killed, frozen)
	load.awaitProgress(t, 30)

	killed.Kill()
	frozen.Signal(syscall.SIGSTOP)
	since := time.Now()
	for _, id := range orphans {
		survivor.await(id).Want(t, "status", "interrupted", "interrupts/0/kind", "in_doubt")
	}
	t.Logf("the runs of the killed and the frozen node were taken over after %v", time.Since(since).Round(time.Millisecond))
	survivor.Call("status", nil).Want(t, "nodes/0/status", "alive", "nodes/1/status", "silent", "nodes/2/status", "silent")
	if attention := survivor.Call("status", nil).At("attention").String(); strings.Count(attention, `"kind":"node"`) != 2 {
		t.Errorf("the silent nodes need no attention: %s", attention)
	}
	frozen.Signal(syscall.SIGCONT)
	load.awaitProgress(t, 15)

	database.Stop()
	for _, operation := range []string{"run.list", "status"} {
		if _, err := survivor.Try(operation, nil); err == nil || diag.AsError(err).Code != diag.Unavailable {
			t.Fatalf("%s without a database gave %v", operation, err)
		}
	}
	if _, err := frozen.Try("run.start", `{"deployment": "two.default"}`); err == nil || diag.AsError(err).Code != diag.Unavailable {
		t.Fatalf("a start without a database gave %v", err)
	}
	ledger.release() // The answers arrive while nothing can be written.
	survivor.AwaitLog(long)
	if err := database.Start(); err != nil {
		t.Fatal(err)
	}
	since = time.Now()
	survivor.await(long).Want(t, "status", "completed")
	load.awaitProgress(t, 15)
	t.Logf("15 more runs had completed %v after the database was back", time.Since(since).Round(time.Millisecond))
	load.stop()

	frozen.AwaitLog(fmt.Sprintf(`run \"%s\" is not owned at epoch 1`, orphans[1]))
	frozen.await(orphans[1]).Want(t, "status", "interrupted")
	if sent := ledger.count("hold frozen b"); sent != 0 {
		t.Errorf("the thawed node went on with a run that it had lost")
	}
	judgeCluster(t, frozen, ledger, load)
}

func judgeCluster(t *testing.T, n node, ledger *ledger, load *clusterLoad) {
	completed, inDoubt := 0, 0
	for id, tag := range load.runs.Range {
		run := n.await(id.(string))
		if run.At("status").String() == "interrupted" {
			run.Want(t, "interrupts/0/kind", "in_doubt")
			inDoubt++
			continue
		}
		run.Want(t, "status", "completed")
		for _, step := range []string{"a", "b", "c"} {
			if ledger.count(fmt.Sprint(tag, " ", step)) == 0 {
				t.Errorf("%s completed without its effect %s", id, step)
			}
		}
		completed++
	}
	ledger.mu.Lock()
	defer ledger.mu.Unlock()
	for name, times := range ledger.effects {
		if times != 1 {
			t.Errorf("the effect %q happened %d times", name, times)
		}
	}
	t.Logf("%d acknowledged runs completed and %d are in doubt; %d effects", completed, inDoubt, len(ledger.effects))
}
