package core_test

import (
	"sync"
	"testing"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
)

func TestAConfirmationCoversOnlyItsWarning(t *testing.T) {
	r := crashSetUp(t)
	first := r.failed(crashRerunSteps)
	second := r.rerun(object{"id": first})
	call := r.next()
	beside := r.refused("run.rerun", object{"id": first}, diag.ConfirmationRequired, "run beside").NextActions[0].Params
	call.finish()
	r.settled(second, "completed")

	anew := r.refused("run.rerun", beside, diag.ConfirmationRequired, ": c, d;").NextActions[0].Params
	r.do("run.rerun_many", object{"ids": []string{first}, "confirm": true}).is("/done", `0`)
	r.wantCalls("a b c  c d")

	third := r.rerun(anew)
	r.next().finish()
	r.settled(third, "completed")
	// The words are the same, but the calls have been made once more.
	r.refused("run.rerun", anew, diag.ConfirmationRequired, ": c, d;")
}

func TestOfThoseWhoConfirmOneWarningAtOnceOneStarts(t *testing.T) {
	h, _ := echoHost(t)
	id := h.run(countingFlow, `{}`).text("/id")
	refusal := h.refused("run.rerun", object{"id": id}, diag.ConfirmationRequired, "add to n in the persisted state a second time")
	params := encode(refusal.NextActions[0].Params)
	admin := core.WithPrincipal(t.Context(), core.Principal{Name: "ann", Role: core.Admin})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			_, err := h.api.Invoke(admin, "run.rerun", params)
			if err != nil && diag.AsError(err).Code != diag.ConfirmationRequired {
				t.Errorf("got %v, want the new warning", err)
			}
		})
	}
	callers.Wait()
	h.do("deploy.inspect", `{"id": "count.default"}`).is("/state/n", "20")
}

func TestAPreviewOfManyRerunsNamesThoseThatItWouldSkip(t *testing.T) {
	h, _ := echoHost(t)
	safe := h.run(`{"name": "w", "steps": [{"id": "f", "fail": "no"}]}`, `{}`).text("/id")
	risky := h.run(countingFlow, `{}`).text("/id")
	refusal := h.refused("run.rerun_many", object{"ids": []string{safe, risky}}, diag.ConfirmationRequired)
	if skips := refusal.Diagnostics; len(skips) != 1 || skips[0].Path != "/ids/1" {
		t.Errorf("got %v, want only the second run", skips)
	}
	h.do("run.rerun_many", object{"ids": []string{safe, risky}, "confirm": true}).is("/done", `1`).is("/skipped/0/code", `"confirmation_required"`)
}
