package pgtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Pair is a primary with a standby that streams from it. Both end with the test.
type Pair struct {
	// URL is that of an empty database. It names both servers, the primary first.
	URL string

	t       testing.TB
	primary *Server
	standby *Server
}

// NewPair returns once a commit on the primary waits for the standby to apply it.
func NewPair(t testing.TB) *Pair {
	t.Helper()
	primary := Own(t, "fsync=off", "synchronous_commit=remote_apply")
	standby, err := newServer([]string{"fsync=off"}, "pg_basebackup", "--no-sync", "--checkpoint=fast",
		"--write-recovery-conf", "--host=127.0.0.1", "--port="+strconv.Itoa(primary.port), "--username=wf")
	require(t, err)
	t.Cleanup(func() { require(t, standby.Close()) })
	p := &Pair{t: t, primary: primary, standby: standby}
	p.URL = fmt.Sprintf("postgres://wf@127.0.0.1:%d,127.0.0.1:%d/postgres?sslmode=disable", primary.port, standby.port)
	p.setOnPrimary("synchronous_standby_names", "*")
	p.awaitOnPrimary("EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')")
	return p
}

// RestartPrimaryAsStandby ends the primary as a crash would, and brings it back read-only.
func (p *Pair) RestartPrimaryAsStandby() {
	p.t.Helper()
	p.primary.Stop()
	require(p.t, os.WriteFile(filepath.Join(p.primary.dir, "data", "standby.signal"), nil, 0o644))
	require(p.t, p.primary.Start())
}

// MakePrimaryReadOnly makes the primary refuse writes, and keeps its connections.
func (p *Pair) MakePrimaryReadOnly() {
	p.t.Helper()
	p.setOnPrimary("default_transaction_read_only", "on")
}

// StopStandby ends the standby as a crash would. Commits on the primary then wait for it.
func (p *Pair) StopStandby() {
	p.standby.Stop()
}

// StartStandby brings a stopped standby back.
func (p *Pair) StartStandby() {
	p.t.Helper()
	require(p.t, p.standby.Start())
}

// PromoteStandby returns once the standby takes writes.
func (p *Pair) PromoteStandby() {
	p.t.Helper()
	require(p.t, p.standby.exec("SELECT pg_promote()"))
}

// setOnPrimary returns once a new session has the setting.
func (p *Pair) setOnPrimary(setting, value string) {
	p.t.Helper()
	require(p.t, p.primary.exec(fmt.Sprintf("ALTER SYSTEM SET %s = '%s'", setting, value)))
	require(p.t, p.primary.exec("SELECT pg_reload_conf()"))
	p.awaitOnPrimary(fmt.Sprintf("current_setting('%s') = '%s'", setting, value))
}

func (p *Pair) awaitOnPrimary(condition string) {
	p.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for {
		err := p.primary.exec("DO $$ BEGIN ASSERT " + condition + "; END $$")
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("waited a minute for %s: %v", condition, err)
		}
		time.Sleep(pollEvery)
	}
}
