package core

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
)

// rerunRisks is what a rerun may do a second time, or build on though it has been undone. Steps are given by address.
type rerunRisks struct {
	// after is the latest run of the chain. The same calls are a new risk once another rerun has made them.
	after     string
	isBeside  bool
	suspects  []string
	handlers  []string
	changed   []string
	repeats   []string
	stale     []string
	hasUndo   bool
	persists  bool
	recounted []string
}

func risksOf(rerun *admit.Rerun, program *check.Program, repeats replay.Repeats) rerunRisks {
	risks := rerunRisks{
		after:    rerun.Last.ID,
		isBeside: !rerun.Last.Status.Ended(),
		changed:  repeats.Changed,
		repeats:  repeats.Others,
		hasUndo:  rerun.HasUndo,
	}
	risks.suspects, risks.handlers = rerun.SuspectEffects()
	risks.stale = slices.DeleteFunc(slices.Clone(rerun.StaleEffects), func(address string) bool {
		_, isChanged := slices.BinarySearchFunc(risks.changed, address, machine.CompareAddresses)
		_, isRepeated := slices.BinarySearchFunc(risks.repeats, address, machine.CompareAddresses)
		return isChanged || isRepeated
	})
	if program.Persists && rerun.AnyCompleted {
		risks.persists = true
		risks.recounted = machine.RecountedVariables(program)
	}
	return risks
}

// warning returns the value that stands for the risks. It covers whole lists, which a message may shorten.
func (k rerunRisks) warning() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", k))
	return "w" + hex.EncodeToString(sum[:8])
}

// clauses names every risk, since one confirmation accepts them all.
func (k rerunRisks) clauses(rerun *admit.Rerun) []string {
	var clauses []string
	if k.isBeside {
		clauses = append(clauses, fmt.Sprintf("run beside the earlier rerun %s, which is %s and may make the same calls", k.after, rerun.Last.Status))
	}
	if len(k.suspects) > 0 {
		clauses = append(clauses, fmt.Sprintf("reuse the results of %s, which %s may have undone after an error",
			shortList(k.suspects), shortList(k.handlers)))
	}
	if len(k.changed) > 0 {
		clauses = append(clauses, describeChanged(k.changed))
	}
	if len(k.repeats) > 0 {
		clauses = append(clauses, "send again calls that are not idempotent and had succeeded or were in doubt: "+shortList(k.repeats))
	}
	if len(k.stale) > 0 {
		clauses = append(clauses, "make undone steps again, and then repeat calls that are not idempotent and had used their results: "+shortList(k.stale))
	}
	if k.hasUndo && len(k.changed)+len(k.repeats)+len(k.stale) > 0 {
		clauses = append(clauses, "leave the earlier effects of those calls as they are, since the new run will not undo them")
	}
	if len(k.recounted) > 0 {
		clauses = append(clauses, fmt.Sprintf("add to %s in the persisted state a second time whatever the reused steps have added, "+
			"though their calls are not made again", shortList(k.recounted)))
	} else if k.persists {
		clauses = append(clauses, "write to the deployment's persisted state again, as a completed run has already")
	}
	return clauses
}

func describeChanged(addresses []string) string {
	if len(addresses) == 1 {
		return "repeat the effect of 1 call that had succeeded, because its input or capability has changed: " + addresses[0]
	}
	return fmt.Sprintf("repeat the effects of %d calls that had succeeded, because their input or capability has changed: %s",
		len(addresses), shortList(addresses))
}

// approve asks for a confirmation if there are risks. One that comes with a warning covers only the risks of that warning.
func (r rerunRequest) approve(rerun *admit.Rerun, risks rerunRisks) error {
	clauses := risks.clauses(rerun)
	isOutdated := r.Warning != "" && r.Warning != risks.warning()
	if len(clauses) == 0 || r.Confirm && !isOutdated {
		return nil
	}

	offered := r.params()
	offered["warning"] = risks.warning()
	refusal := diag.AsError(confirmed{}.require("run.rerun", offered, "%s", strings.Join(clauses, "; and ")))
	if isOutdated {
		refusal.Diagnostics = append(refusal.Diagnostics, diag.Warning(diag.ConfirmationRequired, "",
			"nothing was started, because the risks have changed since the warning that you confirmed"))
	}
	if len(risks.recounted) > 0 {
		refusal.Diagnostics = append(refusal.Diagnostics, diag.Warning(diag.ConfirmationRequired, "",
			`once the rerun has completed, take what was added twice out of %s, on the page of the deployment %s or with deploy.state; `+
				`a variable with "persist": "step" needs no such repair`, shortList(risks.recounted), rerun.Of.Deployment))
	}
	if len(risks.changed) > 0 {
		refusal.NextActions[0].Why = "only if those effects should happen a second time, go ahead"
		refusal.NextActions = slices.Insert(refusal.NextActions, 0, r.waysToCopy(rerun.Of.Deployment, risks.changed[0])...)
	}
	if len(risks.suspects) > 0 {
		// The safe way comes first. It has no confirm, so that the caller is shown which calls it repeats.
		params := r.params()
		params["from_step"] = risks.suspects[0]
		redo := diag.NextAction{Operation: "run.rerun", Params: params, Why: "if that was undone, do it again"}
		refusal.NextActions = slices.Insert(refusal.NextActions, 0, redo)
	}
	if risks.after == r.ID {
		return refusal
	}
	return reply.Advise(refusal, "run.inspect", reply.Params{"id": risks.after},
		"see the latest rerun of this run; a rerun of that one reuses its results")
}

// waysToCopy returns the next actions that lead to a rerun which copies the changed calls. The first of those has the address.
func (r rerunRequest) waysToCopy(deployment, address string) []diag.NextAction {
	actions := []diag.NextAction{{
		Operation: "run.trace",
		Params:    reply.Params{"id": r.ID, "within": address},
		Why:       "see what was sent: a call with the same input as before is copied, and not repeated",
	}}
	switch {
	case r.Input != nil:
		params := r.params()
		params["input"] = "<the input, with the earlier values for the calls that had succeeded>"
		return append(actions, diag.NextAction{Operation: "run.rerun", Params: params, Why: "correct only what has failed"})
	case r.Latest:
		params := reply.Params{"workflow": "<the workflow, giving the calls that had succeeded their earlier input>", "deployment": deployment}
		return append(actions, diag.NextAction{Operation: "publish", Params: params, Why: "change only what has failed, and then rerun"})
	}
	return actions
}

func shortList(names []string) string {
	return reply.Shorten(strings.Join(names, ", "))
}
