package core

import (
	"context"
	"slices"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/reply"
	"github.com/wf/wf/core/record"
)

// Reloader reads a server's config file again. It changes nothing if it returns an error.
type Reloader interface {
	// Reload puts into force all that can change without a restart.
	Reload(ctx context.Context) (ConfigChanges, error)
	// ReloadSource does so for one source's entry alone. It removes no source,
	// and does nothing on a server that has no file to read.
	ReloadSource(ctx context.Context, id string) error
}

// ConfigChanges is what a reload has changed.
type ConfigChanges struct {
	// Sources has ids, and Tokens the tokens' names.
	Sources Changes `json:"sources,omitzero"`
	Tokens  Changes `json:"tokens,omitzero"`
	// Settings has the other keys, such as "server.limits.max_depth".
	Settings []string `json:"settings,omitzero"`
	// NeedsRestart has the keys that the file has changed since the server started, and that are not in force.
	NeedsRestart []string `json:"needs_restart,omitzero"`
}

// Changes names what has changed in a list. Each of its fields is sorted.
type Changes struct {
	Added   []string `json:"added,omitzero"`
	Changed []string `json:"changed,omitzero"`
	Removed []string `json:"removed,omitzero"`
}

func (c Changes) names() []string { return slices.Concat(c.Added, c.Changed, c.Removed) }

func configOperations() []Operation {
	return []Operation{
		operation("config.reload", Admin, writes,
			"Read the server's config again, and put its sources, tokens and limits into force.", (*WorkflowApi).reloadConfig),
	}
}

type reloadReply struct {
	// Changed is false if the server goes on exactly as before.
	Changed bool `json:"changed"`
	ConfigChanges
	// Breaks has the deployments of the changed sources that are known to be unable to run.
	Breaks []brokenDeployment `json:"breaks,omitzero"`
	reply.Findings
	reply.Advice
}

// reloadConfig starts no source, as the start of a server doesn't.
func (a *WorkflowApi) reloadConfig(ctx context.Context, _ struct{}) (reloadReply, error) {
	if a.reloader == nil {
		return reloadReply{}, diag.Errorf(diag.Unavailable, "this server has no config to read again")
	}
	changes, err := a.reloader.Reload(ctx)
	if err != nil {
		return reloadReply{}, err
	}
	sources := changes.Sources.names()
	out := reloadReply{
		Changed:       len(sources)+len(changes.Tokens.names())+len(changes.Settings) > 0,
		ConfigChanges: changes,
	}
	for _, id := range changes.Sources.Removed {
		a.library.Forget(id)
	}
	if untried := slices.Concat(changes.Sources.Changed, changes.Sources.Added); len(untried) > 0 {
		out.Suggest("source.refresh", reply.Params{"id": untried[0]}, "try a source with its new settings")
	}
	deployments, err := deploymentsBoundTo(ctx, a.store.Deployments, sources...)
	if err != nil {
		// The reload has happened, so this is no error of the operation.
		warning := diag.Warning(diag.SourceUnavailable, "", "the deployments could not be checked: %v", err)
		out.Diagnostics = append(out.Diagnostics, warning)
	}
	out.Breaks = findBroken(deployments, func(d record.Deployment) []diag.Diagnostic {
		return a.admitter.KnownProblems(ctx, d)
	})
	return out, nil
}
