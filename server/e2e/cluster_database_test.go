//go:build unix

package e2e_test

import (
	"strings"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/internal/pgtest"
)

// napBetweenEffects needs River, a claim and the notices, besides commits.
var napBetweenEffects = effectStep("a") + `, {"id": "nap", "sleep": "100ms"}, ` + effectStep("b")

func TestANodeFollowsAFailoverWithACallOut(t *testing.T) {
	t.Parallel()
	for name, demote := range map[string]func(*pgtest.Pair){
		"the primary comes back as a standby": (*pgtest.Pair).RestartPrimaryAsStandby,
		"the primary keeps its connections":   (*pgtest.Pair).MakePrimaryReadOnly,
	} {
		t.Run(name, func(t *testing.T) {
			pair, ledger := pgtest.NewPair(t), newLedger(t)
			n := ledger.node(t, pair.URL)
			n.publish(t, "w", napBetweenEffects, "")
			held := n.start("w", "hold")
			ledger.await(t, "hold a")

			demote(pair)
			ledger.release()
			n.AwaitLog("writing the journal failed")
			_, err := n.Try("run.start", `{"deployment": "w.default"}`)
			if err == nil || diag.AsError(err).Code != diag.Unavailable || !strings.Contains(err.Error(), "read-only") {
				t.Errorf("a start without a primary gave %v", err)
			}

			pair.PromoteStandby()
			n.await(held).Want(t, "status", "completed")
			n.await(n.start("w", "later")).Want(t, "status", "completed")
			wantEachOnce(t, ledger, "hold a", "hold b", "later a", "later b")
		})
	}
}

func TestTwoNodesServeThroughPgBouncerInSessionMode(t *testing.T) {
	t.Parallel()
	url := pgtest.PgBouncer(t, pgtest.URL(t), "pool_mode = session", "default_pool_size = 32")
	ledger := newLedger(t)
	first, second := ledger.node(t, url), ledger.node(t, url)
	first.publish(t, "w", napBetweenEffects, "")
	first.await(second.start("w", "plain")).Want(t, "status", "completed")

	held := first.start("w", "hold")
	ledger.await(t, "hold a")
	second.Call("run.cancel", harness.Params{"id": held})
	second.await(held).Want(t, "status", "cancelled")
	second.Call("status", nil).Want(t, "nodes/0/status", "alive", "nodes/1/status", "alive")
	wantEachOnce(t, ledger, "plain a", "plain b", "hold a")
}

func TestAServerRefusesPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	p := harness.New(t, `{"version": 1, "server": {"store": {"kind": "postgres", "url_env": "WF_DATABASE_URL"}}}`)
	p.Env = []string{"WF_DATABASE_URL=" + pgtest.PgBouncer(t, pgtest.URL(t), "pool_mode = transaction")}
	if got := p.WF("serve"); got.Exit == 0 || !strings.Contains(got.Stderr, "pool_mode = session") {
		t.Errorf("a start behind a pooler in transaction mode gave %+v", got)
	}
}

func wantEachOnce(t *testing.T, ledger *ledger, effects ...string) {
	t.Helper()
	for _, effect := range effects {
		if times := ledger.count(effect); times != 1 {
			t.Errorf("the effect %q happened %d times", effect, times)
		}
	}
}
