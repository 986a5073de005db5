package core_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const (
	// mailFlow is the child in these tests, and pollFlow starts it for each item of input.ids.
	mailFlow = `{"name": "mail", "steps": [{"id": "act", "use": "s.read", "input": {"id": "${input.id}"}}], "output": "${input}",
		"input_schema": {"type": "object", "required": ["id"], "properties": {
			"id": {"type": ["string", "integer"]}, "folder": {"type": "string", "default": "inbox"}}}}`
	pollFlow = `{"name": "poll", "input_schema": {"type": "object", "required": ["ids"], "properties": {"ids": {"type": "array"}}},
		"steps": [{"id": "each", "foreach": "${input.ids}", "concurrency": 4, "steps": [
			{"id": "one", "start": "mail.default", "input": {"id": "${item}"}, "key": "${item}"}]}]}`
	startStep = `{"id": "one", "start": "mail.default", "input": {"id": "a"}}`
)

func startSetUp(t *testing.T) *crashRig {
	t.Parallel()
	return withMailAndPoll(crashSetUp(t))
}

func withMailAndPoll(r *crashRig) *crashRig {
	r.publish(mailFlow)
	r.publish(pollFlow)
	return r
}

func (r *crashRig) poll(ids ...any) reply {
	r.t.Helper()
	return r.do("run.start", object{"deployment": "poll.default", "input": object{"ids": ids}, "wait_seconds": crashTimeout.Seconds()})
}

func (r *crashRig) runsWith(filter object) []reply {
	r.t.Helper()
	filter["limit"] = 200
	return r.do("run.list", filter).items("/items")
}

func (r *crashRig) wantMailRuns(want int) {
	r.t.Helper()
	if got := len(r.runsWith(object{"deployment": "mail.default"})); got != want {
		r.t.Fatalf("there are %d runs of mail.default, want %d", got, want)
	}
}

func TestAStartCreatesALinkedRunAndDoesNotWait(t *testing.T) {
	r := startSetUp(t)
	r.deploy("slow", `{"id": "ask", "interrupt": {"message": "Well?"}}`)
	parent := r.settled(r.begin(r.deploy("w", startStep+`, {"id": "two", "start": "slow.default"}`)), "completed")
	id := parent.is("/parent", "null").is("/output/created", "true").text("/id")
	slow := r.settled(parent.text("/output/id"), "interrupted").is("/parent", `"`+id+`"`).is("/started_by", `"tester"`).text("/id")

	item := r.do("run.trace", object{"id": id}).is("/items/0/use", `"wf run.start"`).
		is("/items/0/input", `{"deployment": "mail.default", "input": {"id": "a"}}`)
	mail := r.settled(item.text("/items/0/output/id"), "completed").is("/output", `{"id": "a", "folder": "inbox"}`).text("/id")

	wantEach(t, r.runsWith(object{"parent": id}), "/id", slow+" "+mail)
	wantEach(t, r.runsWith(object{"parent": id, "status": "completed"}), "/id", mail)
	wantEach(t, r.runsWith(object{"parent": id, "deployment": "mail.default"}), "/id", mail)
	wantEach(t, r.runsWith(object{"parent": id, "asking": true}), "/id", slow)
	cursor := r.do("run.list", object{"parent": id, "limit": 1}).text("/next_cursor")
	wantEach(t, r.runsWith(object{"parent": id, "cursor": cursor}), "/id", mail)

	r.do("run.delete", object{"id": id, "confirm": true})
	r.resume(slow, "", "{}")
	r.settled(slow, "completed").is("/parent", `"`+id+`"`)
}

func TestAKeyStartsOneRunOfItsDeployment(t *testing.T) {
	r := startSetUp(t)
	first := r.poll(42).is("/output/0/created", "true").text("/output/0/id")
	seen := fmt.Sprintf(`{"id": %q, "created": false}`, first)
	r.poll("42", "b\x00").is("/output/0", seen).is("/output/1/created", "true")
	r.wantMailRuns(2)

	// Neither the input nor the parent matters, and the key outlasts its run.
	r.settled(first, "completed")
	r.do("run.delete", object{"id": first, "confirm": true})
	other := r.deploy("other", `{"id": "one", "start": "mail.default", "input": {"id": "else"}, "key": 42}`)
	r.settled(r.begin(other), "completed").is("/output", seen)

	r.do("run.start", object{"deployment": "mail.default", "input": object{"id": 1}, "idempotency_key": "c"})
	r.poll("c").is("/output/0/created", "true")
	r.settled(r.begin(r.deploy("apart", `{"id": "one", "start": "other.default", "key": 42}`)), "completed").is("/output/created", "true")

	r.do("deploy.delete", object{"id": "mail.default", "confirm": true})
	r.publish(mailFlow)
	r.poll(42).is("/output/0/created", "true")
}

func TestOfStartsThatRaceForAKeyOneCreatesTheRun(t *testing.T) {
	r := startSetUp(t)
	other := r.beside()
	params := object{"deployment": "poll.default", "input": object{"ids": []int{1, 1, 2, 2, 3, 3, 4, 4}}, "wait_seconds": 120}
	created := 0
	for _, result := range crashRace(r.racer("run.start", params), other.racer("run.start", params)) {
		created += strings.Count(string(result.is("/status", `"completed"`).raw), `"created":true`)
	}
	if created != 4 {
		t.Errorf("%d steps say that they created a run, want 4", created)
	}
	r.wantMailRuns(4)
}

func TestAKeyLastsNinetyDaysFromItsLastOffer(t *testing.T) {
	r := startSetUp(t)
	r.poll("offered", "young", "old")
	const day = 24 * time.Hour
	for key, age := range map[string]time.Duration{"offered": 100 * day, "young": 90 * day, "old": 92 * day} {
		if err := r.db.Ports().Children.RenewKey(t.Context(), "mail.default", "key "+key, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
	}
	r.poll("offered").is("/output/0/created", "false")
	r.through(func(store *record.Store) { store.Cluster = nil }) // So it needn't wait to be elected.
	r.eventually("the old key to be deleted", func() bool {
		_, err := r.db.Ports().Children.Key(t.Context(), "mail.default", "key old")
		return errors.Is(err, record.ErrNotFound)
	})
	r.poll("offered", "young", "old").is("/output/0/created", "false").is("/output/1/created", "false").is("/output/2/created", "true")
}

func TestAStartThatFailsSaysWhyAndLeavesItsKeyUnused(t *testing.T) {
	r := startSetUp(t)
	stepsFailed(r.poll(nil), `expression_error at each[0].one: in ${item}: no part of a key may be null`)
	stepsFailed(r.poll(""), `expression_error at each[0].one: in ${item}: the key is empty`)
	stepsFailed(r.poll(strings.Repeat("k", 1025)), `too_large at each[0].one: "key" has at most 1024 bytes`)
	stepsFailed(r.poll(1.5), `invalid_input at each[0].one: the input doesn't fit the input schema of mail`)

	r.source.offer()
	r.do("source.refresh", object{"id": "s"})
	stepsFailed(r.poll("a"), `unavailable at each[0].one: the deployment mail.default can't run`)
	r.source.offer(tool{name: "read", idempotent: true})
	r.poll("a").is("/output/0/created", "true")

	r.do("deploy.delete", object{"id": "mail.default", "confirm": true})
	stepsFailed(r.poll("b"), `not_found at each[0].one: there is no deployment "mail.default"`)
}

func TestTheCheckTypesAStart(t *testing.T) {
	r := startSetUp(t)
	for step, want := range map[string]string{
		`"start": "mail", "input": {"id": 1}`:                                      "unknown_deployment /steps/0/start true",
		`"start": "nothing.like.it"`:                                               "unknown_deployment /steps/0/start false",
		`"start": "${input.which}"`:                                                "invalid_value /steps/0/start false",
		`"start": 7`:                                                               "invalid_document /steps/0/start false",
		`"start": "mail.default"`:                                                  "missing_input /steps/0/input false",
		`"start": "mail.default", "input": {"id": 1, "foldr": "a"}`:                "unknown_field /steps/0/input/foldr true",
		`"start": "mail.default", "input": {"id": [1]}`:                            "type_mismatch /steps/0/input/id false",
		`"start": "mail.default", "input": {"id": 1}, "key": [1]`:                  "type_mismatch /steps/0/key false",
		`"start": "mail.default", "input": {"id": 1}, "idempotency_key": "a"`:      "invalid_document /steps/0/idempotency_key true",
		`"start": "w.default", "input": {"n": [1]}`:                                "type_mismatch /steps/0/input/n false",
		`"start": "w.default"}, {"id": "two", "value": "${steps.one.output.done}"`: "unknown_field /steps/1/value false",
	} {
		found := r.do("publish", `{"workflow": {"name": "w", "input_schema": {"type": "object", "properties": {"n": {"type": "integer"}}},
			"steps": [{"id": "one", `+step+`}]}}`)
		got := fmt.Sprint(found.text("/diagnostics/0/code"), " ", found.text("/diagnostics/0/path"), " ", found.at("/diagnostics/0/fix") != nil)
		if got != want {
			t.Errorf("%s: got %s, want %s, in %s", step, got, want, found.raw)
		}
	}
}

func TestTheCheckWarnsOfAKeyThatEveryItemShares(t *testing.T) {
	r := startSetUp(t)
	for key, isShared := range map[string]bool{
		"item": true, "m-${run.id}": true, "${steps.before}": true,
		"m-${item}": false, "${run.id}-${index}": false, "${steps.inner}": false, "${[item].map(x, x + 'a')[0]}": false,
	} {
		found := r.do("publish", `{"workflow": {"name": "w", "steps": [{"id": "before", "value": "a"}, {"id": "each", "foreach": ["a", "b"], "steps": [
			{"id": "inner", "value": "${item}"}, {"id": "one", "start": "mail.default", "input": {"id": 1}, "key": "`+key+`"}]}]}}`)
		if !isShared {
			found.is("/diagnostics", "[]")
			continue
		}
		found.is("/diagnostics/0/severity", `"warning"`).is("/diagnostics/0/path", `"/steps/1/steps/1/key"`)
	}
}

func TestADraftsTestStartsNothing(t *testing.T) {
	r := startSetUp(t)
	r.do("draft.create", `{"id": "poll", "workflow": `+pollFlow+`}`)
	test := func(more string) reply { return r.do("draft.test", `{"id": "poll", `+more+`}`) }
	test(`"input": {"ids": [7]}`).is("/output/0/created", "true").
		is("/calls/0/input", `{"deployment": "mail.default", "input": {"id": 7}, "key": "7"}`)
	test(`"input": {"ids": [1.5]}`).is("/error/code", `"invalid_input"`)
	test(`"input": {"ids": [7]}, "mocks": {"one": {"output": {"id": "x", "created": false}}}`).is("/output/0/created", "false")
	test(`"input": {"ids": [7]}, "mocks": {"one": {"error": "no"}}`).is("/error/message", `"no"`)
	r.wantMailRuns(0)

	run := r.poll(7)
	test(`"replay": "`+run.text("/id")+`"`).is("/output/0/id", `"`+run.text("/output/0/id")+`"`)
}

func TestARerunCopiesAStartAndRepeatsOneOnlyIfConfirmed(t *testing.T) {
	r := startSetUp(t)
	first := r.settled(r.begin(r.deploy("w", startStep+", "+failStep)), "failed").text("/id")
	second := r.do("run.rerun", object{"id": first}).is("/status", `"failed"`).text("/id")
	r.do("run.trace", object{"id": second}).is("/items/0/copied", "true")
	r.wantMailRuns(1)

	r.refused("run.rerun", object{"id": second, "from_step": "one"}, diag.ConfirmationRequired, "one")
	r.do("run.rerun", object{"id": second, "from_step": "one", "confirm": true})
	r.wantMailRuns(2)

	// A key makes the repeat harmless.
	r.do("run.rerun", object{"id": r.poll("k").text("/id"), "from_step": "each"}).is("/output/0/created", "false")
}

func TestAChainOfStartsEndsAtItsDepth(t *testing.T) {
	r := startSetUp(t)
	root := r.begin(r.deploy("again", `{"id": "next", "start": "again.default"}`))
	last := root
	for range 32 {
		last = r.settled(last, "completed").text("/output/id")
	}
	stepsFailed(r.settled(last, "failed"), "too_large at next: a chain of starts is at most 32 deep, and this one began with the run "+root)
}

// crowdedChildren counts so many more unfinished descendants than there are.
type crowdedChildren struct {
	record.Children
	more int
}

func (c crowdedChildren) CountUnfinished(ctx context.Context, root string) (int, error) {
	count, err := c.Children.CountUnfinished(ctx, root)
	return count + c.more, err
}

func TestARunHasABoundedNumberOfUnfinishedDescendants(t *testing.T) {
	r := startSetUp(t)
	r.through(func(store *record.Store) { store.Children = crowdedChildren{store.Children, 100_000 - 4} })
	r.deploy("leaf", askStep)
	r.deploy("middle", `{"id": "each", "foreach": [1, 2, 3, 4], "steps": [{"id": "one", "start": "leaf.default"}]}`)
	root := r.settled(r.begin(r.deploy("root", `{"id": "one", "start": "middle.default"}`)), "completed")
	stepsFailed(r.settled(root.text("/output/id"), "failed"),
		"too_large at each[3].one: the run "+root.text("/id")+" has 100000 unfinished descendants")

	// The refused step had no effect, so this needs no confirming. The rerun is a root of its own.
	r.do("run.rerun", object{"id": root.text("/output/id")}).is("/status", `"completed"`).is("/parent", "null")
}

func TestWhatAnAlertStartsRaisesNoAlert(t *testing.T) {
	t.Parallel()
	r := crashSetUp(t, alerting)
	bad := r.deploy("bad", failStep)
	r.deploy("alert", `{"id": "one", "start": "bad.default"}`)
	r.settled(r.begin(r.deploy("w", `{"id": "one", "start": "bad.default"}`)), "completed")
	r.eventually("the child and the alert's child to fail", func() bool {
		return len(r.runsWith(object{"deployment": bad, "status": "failed"})) >= 2
	})
	if waiting, _, err := r.db.Ports().Alerts.Backlog(t.Context()); waiting > 0 || err != nil {
		t.Errorf("%d alerts wait: %v", waiting, err)
	}
	wantEach(t, r.runsWith(object{"deployment": "alert.default"}), "/started_by", "on_attention")
}

func TestAStartWaitsForTheStore(t *testing.T) {
	r := startSetUp(t)
	var attempts atomic.Int64
	r.through(func(store *record.Store) {
		store.Journal = crashJournal{Journal: store.Journal, commit: func(c record.Commit) error {
			if c.Create != nil && c.Create.ChildKey != nil && attempts.Add(1) == 1 {
				return record.ErrUnavailable
			}
			return nil
		}}
	})
	r.poll("a").is("/output/0/created", "true")
	r.wantMailRuns(1)
}

// The store takes so many commits, and then the process dies. The last round is the first that nothing cuts.
func TestAStartCutAtAnyCommitCreatesOneRun(t *testing.T) {
	r := startSetUp(t)
	flow := r.deploy("w", `{"id": "plain", "start": "mail.default", "input": {"id": 1}},
		{"id": "keyed", "start": "mail.default", "input": {"id": 2}, "key": "${run.id}"},
		{"id": "both", "value": ["${steps.plain}", "${steps.keyed}"]}`)
	var isCut atomic.Bool
	for allowed := int64(1); allowed == 1 || isCut.Load(); allowed++ {
		isCut.Store(false)
		var commits atomic.Int64
		isOver := make(chan struct{})
		end := sync.OnceFunc(func() { close(isOver) })
		r.through(func(store *record.Store) {
			store.Journal = crashJournal{Journal: store.Journal, commit: func(c record.Commit) error {
				if commits.Add(1) > allowed {
					isCut.Store(true)
					end()
					return errors.New("the process is dead")
				}
				if c.State != nil && strings.Contains(string(c.State.Detail), `"created"`) {
					end() // This ends the parent.
				}
				return nil
			}}
		})
		id := r.begin(flow)
		<-isOver
		r.crash()
		r.start()

		parent := r.settled(id, "completed").is("/output/0/created", "true").is("/output/1/created", "true")
		want := []string{parent.text("/output/0/id"), parent.text("/output/1/id")}
		slices.Sort(want)
		wantEach(t, r.runsWith(object{"parent": id}), "/id", want[1]+" "+want[0])
		r.settled(want[0], "completed")
		r.settled(want[1], "completed")
	}
}
