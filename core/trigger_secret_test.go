package core_test

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/store"
)

var (
	rightStoreKey = strings.Repeat("right", 8)
	wrongStoreKey = strings.Repeat("wrong", 8)
)

// storeKeyTest is triggerTest for a test that changes the store's key, and so can't run beside others.
func storeKeyTest(t *testing.T, key string, test func(t *testing.T, r *crashRig)) {
	onFakeClock(t, func(t *testing.T) {
		t.Setenv("WF_STORE_KEY", key)
		r := crashSetUp(t, func(o *core.Options) { o.WebhookPath = "/hooks" })
		r.publish(tickFlow)
		test(t, r)
	})
}

func (r *crashRig) storedTrigger(id string) record.Trigger {
	r.t.Helper()
	db, err := store.Open(r.t.Context(), storeFor(r.t, r.dir))
	if err != nil {
		r.t.Fatal(err)
	}
	defer db.Close()
	stored, err := db.Ports().Triggers.Get(r.t.Context(), id)
	if err != nil {
		r.t.Fatal(err)
	}
	return stored
}

// isSealed reports whether a webhook's secret is encrypted, and fails unless its needs say the same.
func (r *crashRig) isSealed(id string) bool {
	r.t.Helper()
	stored := r.storedTrigger(id)
	sealed := stored.Secret != "" && !strings.Contains(stored.Secret, "wfh_")
	if sealed != slices.Contains(stored.Needs, "trigger.sealed_secret") {
		r.t.Fatalf("the secret %q is stored with the needs %v", stored.Secret, stored.Needs)
	}
	return sealed
}

func (r *crashRig) wantSealed(id string, want bool) {
	r.t.Helper()
	if got := r.isSealed(id); got != want {
		r.t.Fatalf("the secret of %s is encrypted: %v, want %v", id, got, want)
	}
}

// wantDelivery expects an error's code, or "run_".
func (r *crashRig) wantDelivery(trigger, secret, prefix string) {
	r.t.Helper()
	if got := r.deliver(trigger, secret, "", ""); !strings.HasPrefix(got, prefix) {
		r.t.Fatalf("the delivery gave %s, want %s", got, prefix)
	}
}

func (r *crashRig) newBackup() reply {
	r.t.Helper()
	return r.do("store.backup", object{"path": filepath.Join(r.t.TempDir(), "backup")})
}

func TestSecretsAreEncryptedOnceTheStoreHasAKey(t *testing.T) {
	storeKeyTest(t, "", func(t *testing.T, r *crashRig) {
		early := r.schedule("early", "tick.default", `"webhook": true, "input": {"count": 2}`).is("/diagnostics", "[]").text("/secret")
		elapse(time.Minute)
		r.wantSealed("early", false)
		r.newBackup().is("/needs_key", "false").is("/message", "null")

		t.Setenv("WF_STORE_KEY", rightStoreKey)
		late := r.schedule("late", "tick.default", `"webhook": true`).is("/diagnostics", "[]").text("/secret")
		r.wantSealed("late", true)
		r.wantDelivery("early", early, "run_")
		elapse(time.Minute)
		r.wantSealed("early", true)
		r.newBackup().is("/needs_key", "true").says("/message", "$WF_STORE_KEY")

		r.schedule("late", "tick.default", `"webhook": true`).is("/secret", "null")
		r.wantDelivery("late", late, "run_")
		r.wantDelivery("late", r.storedTrigger("late").Secret, diag.Forbidden)
		r.settled(r.deliver("early", early, "", ""), "completed").is("/output/count", "2")
		r.schedule("late", "tick.default", `"cron": "@daily"`)
		r.wantSealed("late", false)
	})
}

func TestASecretThatCannotBeReadIsReportedUntilItIsRotated(t *testing.T) {
	for cause, key := range map[string]string{"key is missing": "", "is not the one": wrongStoreKey} {
		storeKeyTest(t, rightStoreKey, func(t *testing.T, r *crashRig) {
			secret := r.schedule("t", "tick.default", `"webhook": true`).text("/secret")
			t.Setenv("WF_STORE_KEY", key)
			r.wantDelivery("t", secret, diag.Unavailable)
			r.do("status", `{}`).is("/attention/0/kind", `"trigger"`).is("/attention/0/id", `"t"`).says("/attention/0/message", cause)
			r.trigger("t").is("/firings", "[]").says("/diagnostics/0/message", "rotate")

			t.Setenv("WF_STORE_KEY", rightStoreKey)
			r.wantDelivery("t", secret, "run_")

			t.Setenv("WF_STORE_KEY", key)
			rotated := r.schedule("t", "tick.default", `"webhook": true, "rotate": true`).is("/diagnostics", "[]").text("/secret")
			r.wantSealed("t", key != "")
			r.wantDelivery("t", rotated, "run_")
			r.wantDelivery("t", secret, diag.Forbidden)
			r.do("status", `{}`).is("/attention", "[]")
		})
	}
}

func TestADamagedSecretOrAnotherWebhooksIsNotRead(t *testing.T) {
	storeKeyTest(t, rightStoreKey, func(t *testing.T, r *crashRig) {
		triggers := r.withTriggers()
		secret := r.schedule("a", "tick.default", `"webhook": true`).text("/secret")
		r.schedule("b", "tick.default", `"webhook": true`)
		for _, text := range []string{r.storedTrigger("a").Secret, "not base64", "AQ=="} {
			b := r.storedTrigger("b")
			b.Secret = text
			if err := triggers.Put(t.Context(), b); err != nil {
				t.Fatal(err)
			}
			r.wantDelivery("b", secret, diag.Unavailable)
			r.do("status", `{}`).says("/attention/0/message", "damaged")
		}
	})
}

func TestAKeyThatDoesNotFitTheAuthRecordsEncryptsNothing(t *testing.T) {
	storeKeyTest(t, rightStoreKey, func(t *testing.T, r *crashRig) {
		r.do("auth.set", `{"id": "a", "record": {"kind": "bearer", "token": "a-token-of-the-test"}}`)
		r.newBackup().is("/needs_key", "true")
		t.Setenv("WF_STORE_KEY", wrongStoreKey)
		r.schedule("t", "tick.default", `"webhook": true`).says("/diagnostics/0/message", "stored unencrypted")
		elapse(time.Minute)
		r.wantSealed("t", false)
		t.Setenv("WF_STORE_KEY", rightStoreKey)
		elapse(time.Minute)
		r.wantSealed("t", true)
	})
}

func TestAKeyThatDoesNotFitTheOtherSecretsEncryptsNoEarlierOne(t *testing.T) {
	storeKeyTest(t, rightStoreKey, func(t *testing.T, r *crashRig) {
		r.schedule("sealed", "tick.default", `"webhook": true`)
		t.Setenv("WF_STORE_KEY", "")
		r.schedule("plain", "tick.default", `"webhook": true`)
		elapse(0)
		t.Setenv("WF_STORE_KEY", wrongStoreKey)
		elapse(time.Minute)
		r.wantSealed("plain", false)
	})
}

// upgradingCluster is led by this process, and has an older node until olderLeaves.
type upgradingCluster struct {
	*appointedNode
	olderLeaves time.Time
}

func (c upgradingCluster) Nodes(context.Context) ([]record.Node, error) {
	return []record.Node{{Version: "v2", Alive: true}, {Version: "v1", Alive: time.Now().Before(c.olderLeaves)}}, nil
}

func TestEarlierSecretsAreEncryptedOnlyOnceEveryNodeIsUpgraded(t *testing.T) {
	storeKeyTest(t, "", func(t *testing.T, r *crashRig) {
		r.schedule("t", "tick.default", `"webhook": true`)
		r.stop()
		t.Setenv("WF_STORE_KEY", rightStoreKey)
		cluster := upgradingCluster{appointedNode: &appointedNode{}, olderLeaves: time.Now().Add(90 * time.Second)}
		cluster.leads.Store(true)
		r.start(func(s *record.Store) { s.Cluster = cluster })
		elapse(time.Minute)
		r.wantSealed("t", false)
		elapse(time.Minute)
		r.wantSealed("t", true)
	})
}

// BenchmarkDelivery compares a delivery to a webhook with a plain secret, and with an encrypted one.
func BenchmarkDelivery(b *testing.B) {
	for name, key := range map[string]string{"plain": "", "encrypted": rightStoreKey} {
		b.Run(name, func(b *testing.B) {
			b.Setenv("WF_STORE_KEY", key)
			r := &crashRig{host: newHost(b, map[string]capability.Source{})}
			secret := r.schedule("t", r.deploy("w", ""), `"webhook": true`).text("/secret")
			for b.Loop() {
				r.wantDelivery("t", secret, "run_")
			}
		})
	}
}
