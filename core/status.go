package core

import (
	"context"
	"runtime/debug"

	"github.com/wf/wf/core/internal/attention"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

const modulePath = "github.com/wf/wf"

// Version returns the version of wf that this program was built with, or "devel" if the build doesn't say.
func Version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return "devel"
	}
	// wf is the main module of its own command, and a dependency of a program that embeds it.
	for _, module := range append(build.Deps, &build.Main) {
		hasVersion := module.Version != "" && module.Version != "(devel)"
		if module.Path == modulePath && hasVersion {
			return module.Version
		}
	}
	return "devel"
}

func statusOperations() []Operation {
	return []Operation{
		operation("status", Viewer, reads,
			"Show what needs a person, the sources' health and run counts.", (*WorkflowApi).status),
	}
}

// statusReply begins with Attention, so that a reader who stops early has seen what matters most.
type statusReply struct {
	Attention []attention.Item `json:"attention"`
	// MoreAttention names the kinds of which some items are left out.
	MoreAttention []string `json:"more_attention,omitzero"`

	Version string                `json:"version"`
	Caller  callerItem            `json:"caller"`
	Store   storeItem             `json:"store"`
	Nodes   []nodeItem            `json:"nodes,omitzero"`
	Sources []sourceReply         `json:"sources"`
	Runs    map[record.Status]int `json:"runs"`
	reply.Advice
}

type callerItem struct {
	Name string `json:"name,omitzero"`
	Role string `json:"role"`
}

type storeItem struct {
	Kind     string `json:"kind"`
	Location string `json:"location"`
}

// nodeItem is one of the servers that share the store.
type nodeItem struct {
	ID        string `json:"id"`
	Host      string `json:"host"`
	PID       int    `json:"pid"`
	Version   string `json:"version"`
	Status    string `json:"status"`
	Runs      int    `json:"runs"`
	Leader    bool   `json:"leader,omitzero"`
	Self      bool   `json:"self,omitzero"`
	StartedAt string `json:"started_at"`
	SeenAt    string `json:"seen_at"`
}

// status reaches no source. It reports each as it was last seen.
func (a *WorkflowApi) status(ctx context.Context, _ struct{}) (statusReply, error) {
	runs, err := countRuns(ctx, a.store.Runs)
	if err != nil {
		return statusReply{}, err
	}
	var nodes []record.Node
	if a.store.Cluster != nil {
		nodes, err = a.store.Cluster.Nodes(ctx)
		if err != nil {
			return statusReply{}, err
		}
	}
	sources, err := a.catalog.Sources(ctx)
	if err != nil {
		return statusReply{}, err
	}
	report, err := a.attention.Find(ctx, healthOf(sources), nodes)
	if err != nil {
		return statusReply{}, err
	}

	caller := PrincipalOf(ctx)
	out := statusReply{
		Attention:     report.Items,
		MoreAttention: report.More,
		Version:       Version(),
		Caller:        callerItem{Name: caller.Name, Role: caller.Role.String()},
		Store:         storeItem{Kind: a.store.Kind, Location: a.store.Location},
		Runs:          runs,
		Advice:        report.Advice,
	}
	for _, node := range nodes {
		out.Nodes = append(out.Nodes, newNodeItem(node))
	}
	for _, source := range sources {
		out.Sources = append(out.Sources, sourceReply{SourceInfo: source})
	}
	return out, nil
}

// countRuns has a count for every status, also for one that no run has.
func countRuns(ctx context.Context, runs record.Runs) (map[record.Status]int, error) {
	stored, err := runs.Count(ctx)
	if err != nil {
		return nil, err
	}
	statuses := []record.Status{
		record.Queued, record.Running, record.Waiting, record.Interrupted,
		record.Completed, record.Failed, record.Cancelled,
	}
	counts := map[record.Status]int{}
	for _, status := range statuses {
		counts[status] = stored[status]
	}
	return counts, nil
}

func healthOf(sources []SourceInfo) []attention.Source {
	var health []attention.Source
	for _, source := range sources {
		health = append(health, attention.Source{
			ID:          source.ID,
			Unavailable: source.Status == SourceUnavailable,
			Disabled:    source.Status == SourceDisabled,
			Diagnostics: source.Diagnostics,
		})
	}
	return health
}

func newNodeItem(node record.Node) nodeItem {
	status := "silent" // Its lease has run out.
	if node.Alive {
		status = "alive"
	}
	return nodeItem{
		ID:        node.ID,
		Host:      node.Host,
		PID:       node.PID,
		Version:   node.Version,
		Status:    status,
		Runs:      node.Runs,
		Leader:    node.Leader && node.Alive,
		Self:      node.Self,
		StartedAt: reply.Timestamp(node.StartedAt),
		SeenAt:    reply.Timestamp(node.SeenAt),
	}
}
