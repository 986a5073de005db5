package core

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/driver"
	"github.com/wf/wf/core/internal/feature"
	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/internal/replay"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/internal/linktoken"
)

// LinkState says whether an approval link takes an answer, or else why not.
type LinkState string

// The states of a link.
const (
	LinkOpen LinkState = "open"
	// LinkUsed means that the link has given the answer, and LinkAnswered that somebody gave it in another way.
	LinkUsed     LinkState = "used"
	LinkAnswered LinkState = "answered"
	// LinkExpired means that the question has closed without an answer.
	LinkExpired LinkState = "expired"
	// LinkInvalid means that wf has made no such link, or that its run has been deleted.
	LinkInvalid LinkState = "invalid"
)

// answeredByLink stands where an answer has the name of the person who gave it.
const answeredByLink = "link"

// Link is all that the holder of an approval link may learn.
type Link struct {
	State LinkState
	// Question is set for LinkOpen. It is the interrupt as run.inspect shows it with "full".
	Question json.RawMessage
	// Title is set for LinkOpen, if the run has one.
	Title string
	// Outcome is set for LinkUsed.
	Outcome string
}

// OpenLink says what the token at the end of an approval link leads to, and changes nothing.
// It needs no principal. Its error is a *diag.Error, and is never the token's fault.
func (a *WorkflowApi) OpenLink(ctx context.Context, token string) (Link, error) {
	if err := a.underWay.Acquire(ctx, 1); err != nil {
		return Link{}, reply.AsError(err)
	}
	defer a.underWay.Release(1)
	link, err := a.openLink(ctx, token)
	if err != nil {
		return Link{}, reply.AsError(err)
	}
	return link, nil
}

func (a *WorkflowApi) openLink(ctx context.Context, token string) (Link, error) {
	run, interrupt, err := a.verifyLink(ctx, token)
	if errors.Is(err, errInvalidLink) {
		return Link{State: LinkInvalid}, nil
	}
	if err != nil {
		return Link{}, err
	}
	question, err := a.journals.OpenInterrupt(ctx, run, interrupt)
	if err != nil {
		return Link{}, err
	}
	if question == nil {
		return a.closedLink(ctx, run, interrupt)
	}
	if isOverdue(question) {
		return Link{State: LinkExpired}, nil
	}
	shown, err := reply.Marshal(question)
	return Link{State: LinkOpen, Question: shown, Title: run.Title}, err
}

// isOverdue reports whether a question's timeout is due. The run takes that before any answer.
func isOverdue(question *machine.Interrupt) bool {
	return !question.ExpiresAt.IsZero() && !question.ExpiresAt.After(time.Now())
}

func (a *WorkflowApi) closedLink(ctx context.Context, run record.Run, interrupt string) (Link, error) {
	answer, err := a.journals.AnswerTo(ctx, run, interrupt)
	switch {
	case err != nil:
		return Link{}, err
	case answer == nil:
		return Link{State: LinkExpired}, nil
	case answer.By == answeredByLink:
		return Link{State: LinkUsed, Outcome: answer.Outcome}, nil
	}
	return Link{State: LinkAnswered}, nil
}

// AnswerLink answers the question of an approval link, whatever role that asks for, and returns once the answer is on disk.
// It needs no principal. Its error is a *diag.Error: conflict for a link that is not open, or else as that of run.resume.
func (a *WorkflowApi) AnswerLink(ctx context.Context, token, outcome string, payload json.RawMessage) error {
	if err := a.underWay.Acquire(ctx, 1); err != nil {
		return reply.AsError(err)
	}
	defer a.underWay.Release(1)
	run, interrupt, err := a.verifyLink(ctx, token)
	if err != nil {
		return reply.AsError(err)
	}
	answer := driver.Answer{Interrupt: interrupt, Outcome: outcome, Payload: payload, By: answeredByLink, Role: Admin.String()}
	if err := a.answerRun(ctx, run, answer); err != nil {
		return reply.AsError(err)
	}
	return nil
}

// errInvalidLink is the same for a wrong signature and for a run that doesn't exist, so that it tells a stranger nothing.
var errInvalidLink = diag.Errorf(diag.Conflict, "the link is not valid")

// verifyLink returns the run of a genuine token, and the id of its interrupt.
func (a *WorkflowApi) verifyLink(ctx context.Context, text string) (record.Run, string, error) {
	token, ok := linktoken.Parse(text)
	if !ok {
		return record.Run{}, "", errInvalidLink
	}
	run, err := a.store.Runs.Get(ctx, token.Run)
	if errors.Is(err, record.ErrNotFound) {
		return run, "", errInvalidLink
	}
	if err != nil {
		return run, "", err
	}
	if !slices.Contains(run.Needs, feature.Notify) {
		return run, "", errInvalidLink
	}
	start, err := a.journals.StartOf(ctx, run)
	if err != nil {
		return run, "", err
	}
	if !token.IsSignedWith(start.LinkKey) {
		return run, "", errInvalidLink
	}
	if replay.IsSetAside(run) { // Its row lists none of the workflow's questions, though they may be open.
		return run, "", diag.Errorf(diag.Unavailable, "the run %s has been set aside", run.ID)
	}
	return run, token.Interrupt, nil
}

// linkWarnings says so if a workflow with those needs has links, and this server serves none.
func (a *WorkflowApi) linkWarnings(needs []string) []diag.Diagnostic {
	if !slices.Contains(needs, feature.Notify) || a.webhookPath != "" || a.webhookURL() != "" {
		return nil
	}
	return []diag.Diagnostic{diag.Warning(diag.InvalidConfig, "",
		`a "notify" can't send its link, which no transport serves: add {"kind": "webhook_http"} to server.transports`)}
}
