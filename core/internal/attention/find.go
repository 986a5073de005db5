package attention

import (
	"context"
	"time"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/admit"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/record"
)

const (
	// maxItems bounds the items of each kind.
	maxItems = 10
	// maxReasonBytes is small because a Reason repeats a part of its Message.
	maxReasonBytes = 150
	// recently is how long a failure is listed. It spans a weekend.
	recently = 72 * time.Hour
)

// Item is one thing that needs a person.
type Item struct {
	Kind       string `json:"kind"`
	ID         string `json:"id"`
	Title      string `json:"title,omitzero"`
	Deployment string `json:"deployment,omitzero"`
	At         string `json:"at,omitzero"`
	// Message says it all in one line. The fields below have its parts, for a
	// client that uses its own words.
	Message string `json:"message"`

	// Step is the address at which a run failed, or of its first open interrupt.
	Step string `json:"step,omitzero"`
	// Reason is the start of what the failure, the interrupt or the unavailable source itself says.
	Reason string `json:"reason,omitzero"`
	// InDoubt says that the first interrupt is about a call that may have taken effect.
	InDoubt bool `json:"in_doubt,omitzero"`
	// NotifyError is the start of why the interrupt's "notify" has failed, if it has.
	NotifyError string `json:"notify_error,omitzero"`
	// MoreInterrupts counts the run's other open interrupts.
	MoreInterrupts int `json:"more_interrupts,omitzero"`

	// ErrorCode is a failure's. Failures are alike if they have the same deployment, step and code.
	ErrorCode string `json:"error_code,omitzero"`
	// Alike counts the earlier failures that are like this one. MoreAlike says that there may be more than were counted.
	Alike     int  `json:"alike,omitzero"`
	MoreAlike bool `json:"more_alike,omitzero"`
	// Repeat marks a failure that an earlier item's Alike counts. It has no ErrorCode of its own.
	Repeat bool `json:"repeat,omitzero"`
}

// Report is all that needs a person now.
type Report struct {
	Items []Item
	// More names the kinds that have more items than are listed.
	More   []string
	Advice reply.Advice
}

// Source is the health of a source, as it was last seen.
type Source struct {
	ID string
	// Unavailable and Disabled are both false for a source that can be used.
	Unavailable bool
	Disabled    bool
	Diagnostics []diag.Diagnostic
}

// Finder lists what needs a person. It is safe for concurrent use.
type Finder struct {
	Store    record.Store
	Admitter *admit.Admitter
	// Serving says that this process fires schedules.
	Serving bool
	// OnAttention is the deployment that alerts go to, or "" if there is none.
	OnAttention string
	// NewTriggerCheck returns, for one Find, a function that says why a trigger can't fire in this process.
	NewTriggerCheck func() func(record.Trigger) error
}

// survey is one call of Find, with what its caller has read already.
type survey struct {
	*Finder
	sources []Source
	nodes   []record.Node
}

// kinds are in the order of the report.
var kinds = []struct {
	name string
	// find may stop once it has more than maxItems. It leaves each item's Kind empty.
	find func(survey, context.Context) ([]Item, error)
	// operation, if there is one, helps with an item, given the item's id.
	operation string
	why       string
}{
	{"interrupted", survey.runsAwaitingAnswer, "run.inspect", "see what it asks, and how to answer"},
	{"failed", survey.recentFailures, "run.inspect", "see why it failed"},
	{"unrunnable", survey.unrunnableDeployments, "deploy.validate", "see what it lacks"},
	{"source", survey.unavailableSources, "source.refresh", "try the source again once its cause is fixed"},
	{"trigger", survey.stuckTriggers, "trigger.inspect", "see its firings"},
	{"no_server", survey.schedulesWithoutServer, "", ""},
	{"alerts", survey.waitingAlerts, "deploy.inspect", "see the deployment that alerts go to"},
	{"node", survey.silentNodes, "", ""},
}

// Find returns up to ten items of each kind. It takes the sources and the nodes
// from its caller, who shows them too, so that they are read once.
func (f *Finder) Find(ctx context.Context, sources []Source, nodes []record.Node) (Report, error) {
	var report Report
	s := survey{Finder: f, sources: sources, nodes: nodes}
	for _, kind := range kinds {
		items, err := kind.find(s, ctx)
		if err != nil {
			return Report{}, err
		}
		if len(items) > maxItems {
			items = items[:maxItems]
			report.More = append(report.More, kind.name)
		}
		for _, item := range items {
			item.Kind = kind.name
			item.Message = reply.Shorten(item.Message)
			item.Reason = value.Preview([]byte(item.Reason), maxReasonBytes)
			report.Items = append(report.Items, item)
		}
		if len(items) > 0 && kind.operation != "" {
			report.Advice.Suggest(kind.operation, reply.Params{"id": items[0].ID}, kind.why)
		}
	}
	return report, nil
}
