package core

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/lookup"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

// An answer is checked against its interrupt by whoever has that at hand. A run's row lists them
// all, unless they are hundreds. It then lists the oldest, and the others are known only to the run's owner.

// maxInterruptsNamed bounds the open interrupts that an error lists.
const maxInterruptsNamed = 20

// unlistedAnswerTimeout bounds how long a run's owner looks for the files of an answer.
const unlistedAnswerTimeout = 10 * time.Second

// checkListedAnswer returns the event that resumes the run. It returns nil, and no error, if the run's row can't tell.
// The answer need not name its interrupt if only one is open.
func (a *WorkflowApi) checkListedAnswer(ctx context.Context, run record.Run, answer driver.Answer) (*journal.Event, error) {
	detail, err := replay.DetailOf(run)
	if err != nil {
		return nil, err
	}
	listed := detail.Interrupts
	if len(listed) == 0 {
		return nil, diag.Errorf(diag.Conflict, "the run %s is %s, and has no open interrupt", run.ID, run.Status)
	}
	if answer.Interrupt == "" {
		if detail.OpenInterrupts() > 1 {
			return nil, diag.Errorf(diag.InvalidParams, "several interrupts are open, so name one: %s", nameInterrupts(listed))
		}
		return a.checkAnswer(ctx, &listed[0], answer)
	}
	i := slices.IndexFunc(listed, func(interrupt machine.Interrupt) bool { return interrupt.ID == answer.Interrupt })
	if i >= 0 {
		return a.checkAnswer(ctx, &listed[i], answer)
	}
	if detail.MayOmit(answer.Interrupt) {
		return nil, nil
	}
	return nil, notOpen(answer.Interrupt, listed)
}

// checkUnlistedAnswer is the driver's CheckAnswer.
func (a *WorkflowApi) checkUnlistedAnswer(m *machine.Machine, answer driver.Answer) (journal.Event, *diag.Error) {
	interrupt := m.Interrupt(answer.Interrupt)
	if interrupt == nil {
		return journal.Event{}, refuseAnswer(notOpen(answer.Interrupt, m.Detail().Interrupts), m.ID())
	}
	ctx, cancel := context.WithTimeout(context.Background(), unlistedAnswerTimeout)
	defer cancel()
	event, err := a.checkAnswer(ctx, interrupt, answer)
	if err != nil {
		return journal.Event{}, refuseAnswer(err, m.ID())
	}
	return *event, nil
}

// checkAnswer checks the caller's role, the outcome and the payload. It returns the event that resumes the run.
func (a *WorkflowApi) checkAnswer(ctx context.Context, interrupt *machine.Interrupt, answer driver.Answer) (*journal.Event, error) {
	caller := Principal{Name: answer.By, Role: RoleNamed(answer.Role)}
	if needed := RoleNamed(interrupt.Role); caller.Role < needed {
		return nil, forbidden("answering "+interrupt.Step, needed, caller)
	}
	outcome, err := interrupt.ChooseOutcome(answer.Outcome)
	if err != nil {
		return nil, err
	}
	wanted := interrupt.PayloadSchema(outcome)
	given := interrupt.DefaultPayload(outcome)
	if len(answer.Payload) > 0 {
		given, err = a.decoder.Decode(answer.Payload, wanted)
		if err != nil {
			return nil, err
		}
	}
	_, payload, err := interrupt.CheckAnswer(outcome, given)
	if err != nil {
		return nil, err
	}
	// A call in doubt is answered with the call's own output, whose keys the caller didn't choose.
	if nearMisses := wanted.Type.NearMisses(given); len(nearMisses) > 0 && interrupt.Kind == machine.KindStep {
		return nil, interrupt.RefusePayload(outcome, nearMisses)
	}
	if err := a.decoder.CheckFiles(ctx, payload, wanted, "payload"); err != nil {
		return nil, err
	}
	return &journal.Event{
		Kind:    journal.Resumed,
		Step:    interrupt.ID,
		Outcome: outcome,
		Output:  value.Encode(payload),
		By:      caller.Name,
	}, nil
}

// nameEarlierAnswer adds who came first to the refusal of an answer that came second.
// Any other refusal stays as it is, and so does this one if the journal can't be read.
func (a *WorkflowApi) nameEarlierAnswer(ctx context.Context, refusal error, r resumeRequest) error {
	if reply.AsError(refusal).Code != diag.Conflict || r.Interrupt == "" {
		return refusal
	}
	run, err := lookup.Run(ctx, a.store.Runs, r.ID) // The other answer may have come since the row was read.
	if err != nil {
		return refusal
	}
	earlier, err := a.journals.AnswerTo(ctx, run, r.Interrupt)
	if err != nil || earlier == nil {
		return refusal
	}
	what := strconv.Quote(earlier.Outcome)
	if earlier.By != "" {
		what += " by " + earlier.By
	}
	conflict := diag.Errorf(diag.Conflict,
		"the question was already answered %s, so this answer was not used: %s", what, reply.AsError(refusal).Message)
	return refuseAnswer(conflict, run.ID)
}

func refuseAnswer(cause error, run string) *diag.Error {
	return reply.Advise(cause, "run.inspect", reply.Params{"id": run}, "see where the run stands")
}

func notOpen(id string, open []machine.Interrupt) error {
	if len(open) == 0 {
		return diag.Errorf(diag.Conflict, "the interrupt %q is not open, and no other is", id)
	}
	return diag.Errorf(diag.Conflict, "the interrupt %q is not open; open now: %s", id, nameInterrupts(open))
}

func nameInterrupts(open []machine.Interrupt) string {
	var names []string
	for _, interrupt := range open[:min(len(open), maxInterruptsNamed)] {
		names = append(names, interrupt.ID+" ("+interrupt.Step+")")
	}
	return strings.Join(names, ", ")
}
