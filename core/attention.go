package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/engine"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	// maxConcerns bounds each kind.
	maxConcerns = 10
	// recently spans a weekend.
	recently = 72 * time.Hour
	// These bound the work of one status. MaxJudged is below what the library keeps compiled.
	maxFailuresRead    = 200
	maxDeploymentsRead = 10_000
	maxJudged          = 200
	// alertOverdue is how long an alert may wait before that is worth a mention.
	alertOverdue = 10 * time.Second
)

// concern is one thing that needs a person.
type concern struct {
	Kind       string `json:"kind"`
	ID         string `json:"id"`
	Deployment string `json:"deployment,omitzero"`
	At         string `json:"at,omitzero"`
	Message    string `json:"message"`
}

// survey is one status, with what has been read for it already.
type survey struct {
	*WorkflowApi
	reply *statusReply
}

// concernKinds come in the order of the reply. Find may stop once it has more than maxConcerns.
var concernKinds = []struct {
	name string
	find func(survey, context.Context) ([]concern, error)
	// operation, if there is one, helps with a concern, given its id.
	operation, why string
}{
	{"interrupted", survey.awaitingAnswer, "run.inspect", "see what it asks, and how to answer"},
	{"failed", survey.recentFailures, "run.inspect", "see why it failed"},
	{unrunnable, survey.unrunnableDeployments, "deploy.validate", "see what it lacks"},
	{"source", survey.unavailableSources, "source.refresh", "try the source again once its cause is mended"},
	{"trigger", survey.passedFirings, "trigger.inspect", "see its firings"},
	{"alerts", survey.heldAlerts, "deploy.inspect", "see the deployment that alerts go to"},
	{"node", survey.silentNodes, "", ""},
}

// findConcerns needs the reply's sources and nodes.
func (a *WorkflowApi) findConcerns(ctx context.Context, reply *statusReply) error {
	for _, kind := range concernKinds {
		concerns, err := kind.find(survey{a, reply}, ctx)
		if err != nil {
			return err
		}
		if len(concerns) > maxConcerns {
			concerns, reply.MoreAttention = concerns[:maxConcerns], append(reply.MoreAttention, kind.name)
		}
		for _, c := range concerns {
			c.Kind, c.Message = kind.name, value.Preview([]byte(c.Message), maxReason)
			reply.Attention = append(reply.Attention, c)
		}
		if len(concerns) > 0 && kind.operation != "" {
			reply.suggest(kind.operation, with{"id": concerns[0].ID}, kind.why)
		}
	}
	return nil
}

// plight says in a few words what is the matter with a run that has failed or is interrupted.
func plight(run record.Run) (text string) {
	switch detail, _ := engine.DetailOf(run); {
	case detail.Error != nil && detail.Error.Step != "":
		text = fmt.Sprintf("failed at %s: %s", detail.Error.Step, detail.Error.Message)
	case detail.Error != nil:
		text = "failed: " + detail.Error.Message
	case len(detail.Interrupts) > 0:
		first := detail.Interrupts[0]
		if text = "awaits an answer at " + first.Step; len(detail.Interrupts) > 1 {
			text += fmt.Sprintf(" and %d more", len(detail.Interrupts)-1)
		}
		if first.Message != "" {
			text += ": " + first.Message
		}
	}
	return value.Preview([]byte(text), maxReason)
}

func (a *WorkflowApi) awaitingAnswer(ctx context.Context) ([]concern, error) {
	runs, err := a.store.Runs.List(ctx, record.RunFilter{Asking: true}, record.Page{Limit: maxConcerns + 1})
	if err != nil {
		return nil, err
	}
	return a.concernsOfRuns(ctx, runs)
}

func (a *WorkflowApi) recentFailures(ctx context.Context) ([]concern, error) {
	runs, err := a.store.Runs.List(ctx, record.RunFilter{Status: record.Failed}, record.Page{Limit: maxFailuresRead})
	if err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run record.Run) bool { return time.Since(run.UpdatedAt) > recently })
	slices.SortStableFunc(runs, func(x, y record.Run) int { return y.UpdatedAt.Compare(x.UpdatedAt) })
	return a.concernsOfRuns(ctx, runs)
}

// concernsOfRuns leaves out a run that has moved on since it was listed, has been rerun, or needs nothing.
func (a *WorkflowApi) concernsOfRuns(ctx context.Context, listed []record.Run) (concerns []concern, err error) {
	for i := 0; i < len(listed) && len(concerns) <= maxConcerns; i++ {
		if listed[i].Status.Ended() {
			if _, err := a.store.Runs.ByKey(ctx, listed[i].Deployment, rerunKey(listed[i])); err == nil {
				continue
			}
		}
		run, err := a.store.Runs.Get(ctx, listed[i].ID)
		if err != nil && !errors.Is(err, record.ErrNotFound) {
			return nil, err
		}
		if message := plight(run); run.Status.Ended() == listed[i].Status.Ended() && message != "" {
			concerns = append(concerns, concern{ID: run.ID, Deployment: run.Deployment, At: stamp(run.UpdatedAt), Message: message})
		}
	}
	return concerns, nil
}

func (a *WorkflowApi) unrunnableDeployments(ctx context.Context) (concerns []concern, err error) {
	deployments, err := a.suspectDeployments(ctx)
	for i := 0; i < len(deployments) && len(concerns) <= maxConcerns; i++ {
		if problems := a.knownProblems(ctx, deployments[i]); len(problems) > 0 {
			concerns = append(concerns, concern{ID: deployments[i].ID, Message: problems[0].Message})
		}
	}
	return concerns, err
}

// suspectDeployments returns the maxJudged that are likeliest not to run: those
// bound to a source that is down, disabled or gone, and then the latest saved.
func (a *WorkflowApi) suspectDeployments(ctx context.Context) ([]record.Deployment, error) {
	all, err := a.store.Deployments.List(ctx, record.Page{Limit: maxDeploymentsRead})
	if len(all) <= maxJudged {
		return all, err
	}
	sources, err := a.catalog.Sources(ctx)
	usable := map[string]bool{}
	for _, source := range sources {
		usable[source.ID] = source.Status == SourceReady || source.Status == SourceIdle
	}
	slices.SortStableFunc(all, func(x, y record.Deployment) int { return y.UpdatedAt.Compare(x.UpdatedAt) })
	var hit, others []record.Deployment
	for _, d := range all {
		if slices.ContainsFunc(d.Bindings, func(b record.Binding) bool { return !usable[b.Concrete] }) {
			hit = append(hit, d)
		} else {
			others = append(others, d)
		}
	}
	return append(hit, others...)[:maxJudged], err
}

// knownProblems returns why a deployment can't run, as far as that is known without reaching a source.
func (a *WorkflowApi) knownProblems(ctx context.Context, d record.Deployment) []diag.Diagnostic {
	const unseen = "its listing has not been seen"
	ready, err := a.judgeBy(ctx, d, func(ctx context.Context, source string) (*capability.Listing, error) {
		listing, err := a.catalog.Listing(ctx, source, Known)
		if listing == nil && err == nil {
			err = diag.Errorf(diag.Unavailable, unseen)
		}
		return listing, err
	})
	if err != nil {
		return []diag.Diagnostic{diag.Problem(translate(err).Code, "", "%v", err)}
	}
	return slices.DeleteFunc(errorsOf(ready.diagnostics), func(d diag.Diagnostic) bool { return d.Message == unseen })
}

func errorsOf(all []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(all), func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
}

func (s survey) unavailableSources(context.Context) (concerns []concern, _ error) {
	for _, source := range s.reply.Sources {
		if source.Status == SourceUnavailable {
			c := concern{ID: source.ID, Message: SourceUnavailable}
			if len(source.Diagnostics) > 0 {
				c.Message += ": " + source.Diagnostics[0].Message
			}
			concerns = append(concerns, c)
		} else if i := slices.IndexFunc(source.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.AuthMissing }); i >= 0 {
			concerns = append(concerns, concern{ID: source.ID, Message: source.Diagnostics[i].Message})
		}
	}
	return concerns, nil
}

func (a *WorkflowApi) passedFirings(ctx context.Context) (concerns []concern, err error) {
	firings, err := a.store.Triggers.Passed(ctx, time.Now().Add(-recently), maxConcerns+1)
	for _, f := range firings {
		concerns = append(concerns, concern{ID: f.Trigger, At: stamp(f.At), Message: f.Outcome + ": " + f.Reason})
	}
	return concerns, err
}

func (a *WorkflowApi) heldAlerts(ctx context.Context) ([]concern, error) {
	if a.onAttention == "" {
		return nil, nil
	}
	count, refusal, err := a.store.Alerts.Backlog(ctx)
	if err != nil {
		return nil, err
	}
	reason, err := a.whyAlertsWait(ctx, refusal)
	if reason == "" {
		return nil, err
	}
	return []concern{{ID: a.onAttention, Message: fmt.Sprintf("on_attention can't be started%s: %s", either(count > 0, fmt.Sprintf(", with %d waiting", count), ""), reason)}}, nil
}

func (a *WorkflowApi) whyAlertsWait(ctx context.Context, refusal string) (string, error) {
	d, err := a.store.Deployments.Get(ctx, a.onAttention)
	if errors.Is(err, record.ErrNotFound) {
		return fmt.Sprintf("there is no deployment %q", a.onAttention), nil
	} else if err != nil {
		return "", err
	}
	if problems := a.knownProblems(ctx, d); len(problems) > 0 {
		return problems[0].Message, nil
	} else if refusal != "" {
		return refusal, nil
	}
	overdue, err := a.store.Alerts.Due(ctx, time.Now().Add(-alertOverdue), 1)
	return either(len(overdue) > 0, "no server has started the deployment yet", ""), err
}
