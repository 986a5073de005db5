//go:build unix

package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/internal/harness"
)

// nodeOf starts a node that has a token for ann and one for bob, and calls it as that person.
func (l *ledger) nodeOf(t *testing.T, person, database string) node {
	p := harness.New(t, `{"server": {"store": {"kind": "postgres", "url_env": "WF_DATABASE_URL"}, "sources": [`+l.source("ledger")+`],
		"access": {"tokens": [{"name": "ann", "role": "author", "token_env": "ANN"}, {"name": "bob", "role": "author", "token_env": "BOB"}]}}}`)
	p.Write("ledger.json", ledgerSpec)
	p.Env = []string{"WF_DATABASE_URL=" + database, "WF_STORE_KEY=" + strings.Repeat("k", 32), "ANN=" + tokenOf("ann"), "BOB=" + tokenOf("bob")}
	n := node{p.Serve(), p}
	n.Token = tokenOf(person)
	return n
}

func TestOneOfTwoAnswersThroughDifferentNodesCounts(t *testing.T) {
	t.Parallel()
	url, ledger := newDatabase(t), newLedger(t)
	ann, bob := ledger.nodeOf(t, "ann", url), ledger.nodeOf(t, "bob", url)
	const ask = `{"id": "ask", "interrupt": {"outcomes": ["approved", "rejected"]}, "next": {"rejected": "$end"}}, `
	ann.publish(t, "parked", ask+effectStep("pay"), "")
	// A call that is out keeps the run on one node, so the other's answer has to go through the store.
	ann.publish(t, "owned", `{"id": "both", "parallel": {"asks": {"steps": [`+ask+effectStep("pay")+`]},
		"works": {"steps": [{"id": "busy", "use": "ledger.add", "input": {"body": {"name": "hold ${input.tag}"}}}]}}}`, "")

	// payments has how often each run must pay, by its tag.
	payments := map[string]int{}
	var ids []string
	for i, name := range []string{"parked", "parked", "parked", "parked", "owned", "owned"} {
		tag := fmt.Sprint(name, i)
		id := []node{ann, bob}[i%2].start(name, tag)
		ids = append(ids, id)
		harness.Eventually(t, "the question", func() bool {
			return len(bob.Call("run.inspect", harness.Params{"id": id}).At("interrupts").List()) == 1
		})
		answer := func(n node, outcome string) error {
			_, err := n.Try("run.resume", harness.Params{"id": id, "interrupt": "i1", "outcome": outcome, "wait_seconds": 0})
			return err
		}
		var annsError, bobsError error
		var both sync.WaitGroup
		both.Go(func() { annsError = answer(ann, "approved") })
		both.Go(func() { bobsError = answer(bob, "rejected") })
		both.Wait()

		winner, outcome, refusal := "bob", "rejected", annsError
		if annsError == nil {
			winner, outcome, refusal = "ann", "approved", bobsError
			payments[tag] = 1
		} else if bobsError != nil {
			t.Fatalf("%s: both were refused: %v; %v", tag, annsError, bobsError)
		} else {
			payments[tag] = 0
		}
		var conflict *diag.Error
		want := fmt.Sprintf("already answered %q by %s, so this answer was not used", outcome, winner)
		if !errors.As(refusal, &conflict) || conflict.Code != diag.Conflict || !strings.Contains(conflict.Message, want) {
			t.Errorf("%s: the second answer got %v, want a conflict with: %s", tag, refusal, want)
		}
		for _, n := range []node{ann, bob} {
			n.Call("run.inspect", harness.Params{"id": id}).Want(t,
				"answers/0/interrupt", "i1", "answers/0/by", winner, "answers/0/outcome", outcome, "answers/1", "null")
		}
	}

	ledger.release()
	for _, id := range ids {
		bob.await(id).Want(t, "status", "completed")
	}
	for tag, want := range payments {
		if got := ledger.count(tag + " pay"); got != want {
			t.Errorf("%s has paid %d times, want %d", tag, got, want)
		}
	}
}
