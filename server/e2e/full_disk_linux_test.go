package e2e_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

// diskProject is a project whose store is on a small disk.
type diskProject struct {
	*harness.Project
	t     *testing.T
	disk  string
	store string
}

func newDiskProject(t *testing.T, kind string) diskProject {
	p := diskProject{Project: harness.New(t, `{"version": 1}`), t: t, disk: harness.Disk(t, "8m")}
	p.Env = []string{"WF_STORE_KEY=" + strings.Repeat("k", 32)}
	p.store = fmt.Sprintf(`{"kind": "filesystem", "root": %q}`, p.disk)
	if kind == "PostgreSQL" {
		p.store = `{"kind": "postgres", "url_env": "WF_DATABASE_URL"}`
		p.Env = append(p.Env, "WF_DATABASE_URL="+pgtest.OnDisk(t, p.disk))
	}
	return p
}

// serve starts a server that has these further members in its config.
func (p diskProject) serve(members string) node {
	p.Write(harness.ConfigName, fmt.Sprintf(
		`{"version": 1, "server": {"transports": [{"kind": "rpc_http", "port": %d}], "store": %s%s}}`, p.Port, p.store, members))
	n := serveNode(p.Project)
	n.Token = p.AdminToken()
	return n
}

// startLarge starts a run whose input has 100 kB that can't be compressed.
func startLarge(n node) (harness.Value, error) {
	noise := make([]byte, 75_000)
	_, _ = rand.Read(noise) // It never fails.
	input := harness.Params{"tag": base64.StdEncoding.EncodeToString(noise)}
	return n.Try("run.start", harness.Params{"deployment": "w.default", "input": input})
}

// startUntilFull returns the ids of the runs that fitted on the disk.
func startUntilFull(t *testing.T, n node) (ids []string) {
	t.Helper()
	for {
		run, err := startLarge(n)
		if err == nil {
			ids = append(ids, run.Want(t, "status", "completed").At("id").String())
			continue
		}
		if diag.AsError(err).Code != diag.Unavailable || !strings.Contains(err.Error(), "space") {
			t.Fatalf("a start on a full disk gave %v", err)
		}
		return ids
	}
}

func TestAFullDiskCanBeEmptied(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"SQLite", "PostgreSQL"} {
		t.Run(kind, func(t *testing.T) {
			p := newDiskProject(t, kind)
			n := p.serve("")
			n.publish(t, "w", `{"id": "a", "set": {"vars.done": true}}`, "")
			ids := startUntilFull(t, n)
			n.Call("run.delete", harness.Params{"id": ids[0], "confirm": true})

			// Now another program takes the rest of the disk, also what the server frees as it stops.
			n.Terminate()
			harness.FillDisk(t, p.disk)
			p.WF("--local", "run", "delete", ids[1], "--yes").Reply(t, 0)
			harness.FillDisk(t, p.disk)
			n = p.serve(`, "retention": "1s"`)
			harness.Eventually(t, "retention to delete every run", func() bool {
				return n.Call("run.list", nil).At("items").String() == "[]"
			})
			if kind == "SQLite" { // PostgreSQL reuses the space only after a vacuum.
				n.Call("run.start", `{"deployment": "w.default"}`).Want(t, "status", "completed")
			}
		})
	}
}
