package store

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"testing"
	"time"

	"go.uber.org/goleak"
	driver "modernc.org/sqlite"

	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/pgtest"
)

func TestMain(m *testing.M) {
	if config := os.Getenv("WF_STORE_TEST_CHILD"); config != "" {
		driver.MustRegisterScalarFunction("crash", 0, crash)
		play, run := child, os.Getenv("WF_STORE_TEST_RUN")
		if run == asOlderWf {
			play = olderChild
		}
		if err := play(config, run); err != nil {
			fmt.Println(err)
		}
		return
	}
	goleak.VerifyTestMain(pgtest.Closing(m))
}

// child waits for a line, opens the store and creates a run. For each further
// byte of input it appends an entry. It prints the Seq of each commit.
func child(configJSON, run string) error {
	ctx, input := context.Background(), bufio.NewReader(os.Stdin)
	var config Config
	fmt.Println("ready")
	if err := errors.Join(json.Unmarshal([]byte(configJSON), &config), errOf(input.ReadByte())); err != nil {
		return err
	}
	s, err := Open(ctx, config)
	if err != nil {
		return err
	}
	defer s.Close()
	_, err = s.Ports().Artifacts.Save(ctx, record.Artifact{ArtifactRef: report, Hash: "h1"})
	c := record.Commit{Create: newRun(run, running()), Run: run, Epoch: 1}
	for seq := 0; err == nil; seq++ {
		c.Entries = entry(seq)
		if err = s.Ports().Journal.Commit(ctx, c); err == nil {
			fmt.Println(seq)
			c.Create, err = nil, errOf(input.ReadByte())
		}
	}
	return err
}

type process struct {
	*exec.Cmd
	input  io.Writer
	output *bufio.Scanner
}

func spawn(t *testing.T, config Config, run string) *process {
	cmd := exec.Command(must(os.Executable()))
	cmd.Env = append(os.Environ(), "WF_STORE_TEST_CHILD="+string(must(json.Marshal(config))), "WF_STORE_TEST_RUN="+run)
	cmd.Stderr = os.Stderr
	p := &process{cmd, must(cmd.StdinPipe()), bufio.NewScanner(must(cmd.StdoutPipe()))}
	ok(t, cmd.Start())
	t.Cleanup(p.kill)
	equal(t, p.line(), "ready")
	return p
}

func (p *process) allow(commits int) { must(p.input.Write(make([]byte, commits))) }

func (p *process) line() string {
	p.output.Scan()
	return p.output.Text()
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func TestAKilledOwnerLosesItsRunsAndNoCommit(t *testing.T) {
	onBackends(t, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		victim, bystander := spawn(t, f.config, "victim"), spawn(t, f.config, "bystander")
		for _, p := range []*process{victim, bystander} {
			p.allow(1)
			equal(t, p.line(), "0")
		}
		is(t, errOf(f.Owners.Claim(ctx, "victim")), record.ErrConflict)
		equal(t, must(f.Owners.ReleaseOrphans(ctx)), 0)

		victim.allow(2000)
		acknowledged := 0
		for victim.output.Scan() {
			if acknowledged = must(strconv.Atoi(victim.output.Text())); acknowledged == 50 {
				ok(t, victim.Process.Kill())
			}
		}
		victim.kill()
		if stored := len(f.entries("victim", 0)) - 1; stored != acknowledged && stored != acknowledged+1 {
			t.Fatalf("entries up to %d are stored, and up to %d were acknowledged", stored, acknowledged)
		}
		f.outlive("victim")
		equal(t, must(f.Owners.ReleaseOrphans(ctx)), 1)
		equal(t, ids(f.Owners.ClaimDue(ctx, time.Now(), 9)), []string{"victim"})

		bystander.kill()
		f.outlive("bystander")
		stores := []*fixture{f, f.beside(), f.beside()}
		oneWinner(t, together(3, func(i int) error { return errOf(stores[i].Owners.Claim(ctx, "bystander")) }))
	})
}

func TestProcessesOpenANewStoreAtOnce(t *testing.T) {
	for kind, place := range backends {
		t.Run(kind, func(t *testing.T) {
			config := place(t)
			var all []*process
			for i := range 6 {
				all = append(all, spawn(t, config, name(i)))
			}
			for _, p := range all {
				p.allow(1)
			}
			for _, p := range all {
				equal(t, p.line(), "0")
			}
			f := open(t, config)
			equal(t, must(f.Runs.Count(t.Context())), map[record.Status]int{record.Running: 6})
			equal(t, must(f.Artifacts.Versions(t.Context(), "report")), []int{1})
			equal(t, must(f.Owners.ReleaseOrphans(t.Context())), 0)
		})
	}
}

func TestLockFilesAreTakenLateAndCleanedUp(t *testing.T) {
	f := seeded(t, inDir(t.TempDir()))
	locks := func() int { return len(must(filepath.Glob(filepath.Join(f.dir(), "*-owners", "*")))) }
	f.create("parked", parked(record.Interrupted))
	equal(t, locks(), 0)
	p := spawn(t, f.config, "r")
	p.allow(1)
	equal(t, p.line(), "0")
	p.kill()
	equal(t, locks(), 1)
	f.create("mine", running())
	equal(t, locks(), 1)
	ok(t, f.store.Close())
	equal(t, locks(), 0)
}

func TestAnOwnerTakenForDeadCanWriteNoMore(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a held lock file can't be removed")
	}
	f := seeded(t, inDir(t.TempDir()))
	for _, run := range []string{"claimed", "released"} {
		f.create(run, running())
		ok(t, f.commit(record.Commit{Run: run, Epoch: 1, Entries: entry(1)}))
	}
	ok(t, os.RemoveAll(filepath.Join(f.dir(), "workflow.db-owners")))
	other := f.beside()
	equal(t, must(other.Owners.Claim(t.Context(), "claimed")).Epoch, 2)
	equal(t, other.run("released").Owned, false)
	for _, run := range []string{"claimed", "released"} {
		is(t, f.commit(record.Commit{Run: run, Epoch: 1, Entries: entry(2)}), record.ErrConflict)
	}
	ok(t, other.store.Close())
	equal(t, must(f.Owners.Claim(t.Context(), "claimed")).Epoch, 3)
	is(t, f.commit(record.Commit{Run: "claimed", Epoch: 2, Entries: entry(2)}), record.ErrConflict)
	ok(t, f.commit(record.Commit{Run: "claimed", Epoch: 3, Entries: entry(2)}))
}
