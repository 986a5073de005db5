package attention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

const (
	// maxListed bounds the deployments, and the triggers, that one Find reads.
	maxListed = 10_000
	// maxJudged is below the number of artifacts that the library keeps compiled,
	// so that a repeated Find compiles nothing.
	maxJudged = 200
	// alertOverdue is how long an alert may wait before that is worth a mention.
	alertOverdue = 10 * time.Second
)

// unrunnableDeployments includes those whose artifact needs a newer wf.
func (s survey) unrunnableDeployments(ctx context.Context) ([]Item, error) {
	deployments, err := s.Store.Deployments.List(ctx, record.Page{Limit: maxListed})
	if err != nil {
		return nil, err
	}
	if len(deployments) > maxJudged {
		deployments = s.likeliestBrokenFirst(deployments)[:maxJudged]
	}
	var items []Item
	for _, deployment := range deployments {
		if len(items) > maxItems {
			break
		}
		if problems := s.Admitter.KnownProblems(ctx, deployment); len(problems) > 0 {
			items = append(items, Item{ID: deployment.ID, Message: problems[0].Message})
		}
	}
	return items, nil
}

// likeliestBrokenFirst returns the deployments that are bound to a source that is
// down, disabled or gone, and then the others. In each group the latest saved come first.
func (s survey) likeliestBrokenFirst(all []record.Deployment) []record.Deployment {
	usable := map[string]bool{}
	for _, source := range s.sources {
		usable[source.ID] = !source.Unavailable && !source.Disabled
	}
	isBroken := func(b record.Binding) bool { return !usable[b.Concrete] }

	slices.SortStableFunc(all, func(a, b record.Deployment) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	var suspects, others []record.Deployment
	for _, deployment := range all {
		if slices.ContainsFunc(deployment.Bindings, isBroken) {
			suspects = append(suspects, deployment)
		} else {
			others = append(others, deployment)
		}
	}
	return append(suspects, others...)
}

// unavailableSources includes a source that is up, but refuses its credential.
func (s survey) unavailableSources(context.Context) ([]Item, error) {
	var items []Item
	for _, source := range s.sources {
		if source.Unavailable {
			items = append(items, describeUnavailable(source))
			continue
		}
		i := slices.IndexFunc(source.Diagnostics, func(d diag.Diagnostic) bool { return d.Code == diag.AuthMissing })
		if i >= 0 {
			items = append(items, Item{ID: source.ID, Message: source.Diagnostics[i].Message})
		}
	}
	return items, nil
}

func describeUnavailable(source Source) Item {
	item := Item{ID: source.ID, Message: "unavailable"}
	if len(source.Diagnostics) > 0 {
		item.Reason = source.Diagnostics[0].Message
		item.Message += ": " + item.Reason
	}
	return item
}

// stuckTriggers lists the triggers that need a newer wf or whose secret can't be
// read, and then those with a firing that started no run.
func (s survey) stuckTriggers(ctx context.Context) ([]Item, error) {
	triggers, err := s.Store.Triggers.List(ctx, "", record.Page{Limit: maxListed})
	if err != nil {
		return nil, err
	}
	var items []Item
	listed := map[string]bool{}
	check := s.NewTriggerCheck()
	for _, trigger := range triggers {
		if problem := check(trigger); problem != nil {
			items = append(items, Item{ID: trigger.ID, Message: problem.Error()})
			listed[trigger.ID] = true
		}
	}
	firings, err := s.Store.Triggers.Passed(ctx, time.Now().Add(-recently), maxItems+1)
	if err != nil {
		return nil, err
	}
	for _, firing := range firings {
		if listed[firing.Trigger] {
			continue
		}
		items = append(items, Item{
			ID:      firing.Trigger,
			At:      reply.Timestamp(firing.At),
			Message: firing.Outcome + ": " + firing.Reason,
		})
	}
	return items, nil
}

// waitingAlerts has one item while the on_attention deployment can't be started, even if no alert waits yet.
func (s survey) waitingAlerts(ctx context.Context) ([]Item, error) {
	if s.OnAttention == "" {
		return nil, nil
	}
	count, lastRefusal, err := s.Store.Alerts.Backlog(ctx)
	if err != nil {
		return nil, err
	}
	reason, err := s.whyAlertsWait(ctx, lastRefusal)
	if err != nil || reason == "" {
		return nil, err
	}
	message := "on_attention can't be started"
	if count > 0 {
		message += fmt.Sprintf(", with %d waiting", count)
	}
	return []Item{{ID: s.OnAttention, Message: message + ": " + reason}}, nil
}

// whyAlertsWait returns "" if nothing is known to hold alerts up.
func (s survey) whyAlertsWait(ctx context.Context, lastRefusal string) (string, error) {
	deployment, err := s.Store.Deployments.Get(ctx, s.OnAttention)
	if errors.Is(err, record.ErrNotFound) {
		return fmt.Sprintf("there is no deployment %q", s.OnAttention), nil
	}
	if err != nil {
		return "", err
	}
	if problems := s.Admitter.KnownProblems(ctx, deployment); len(problems) > 0 {
		return problems[0].Message, nil
	}
	if lastRefusal != "" {
		return lastRefusal, nil
	}
	overdue, err := s.Store.Alerts.Due(ctx, time.Now().Add(-alertOverdue), 1)
	if err != nil || len(overdue) == 0 {
		return "", err
	}
	return "no server has started the deployment yet", nil
}

func (s survey) silentNodes(context.Context) ([]Item, error) {
	var items []Item
	for _, node := range s.nodes {
		if node.Alive {
			continue
		}
		message := fmt.Sprintf("the server on %s (process %d) has gone silent; its runs go to the others",
			node.Host, node.PID)
		items = append(items, Item{ID: node.ID, At: reply.Timestamp(node.SeenAt), Message: message})
	}
	return items, nil
}
