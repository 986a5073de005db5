package core

import (
	"context"
	"slices"
	"sync"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/contracts"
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
	// Breaks has the deployments of the changed sources that can't run.
	Breaks []brokenDeployment `json:"breaks,omitzero"`
	reply.Findings
	reply.Advice
}

// reloadConfig tries the sources that are new or changed, so that a mistake shows before a run meets it.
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
	tried := slices.Concat(changes.Sources.Changed, changes.Sources.Added)
	trials := a.trySources(ctx, tried)
	for i, id := range tried {
		if trials[i].Err == nil {
			continue
		}
		info, _ := findSource(ctx, a.catalog, id)
		if info.Status != SourceDisabled {
			out.Diagnostics = append(out.Diagnostics, contracts.Unreachable(trials[i].Err, ""))
			out.Suggest("source.refresh", reply.Params{"id": id}, "try again once the cause is fixed")
		}
	}
	deployments, err := deploymentsBoundTo(ctx, a.store.Deployments, sources...)
	if err != nil {
		// The reload has happened, so this is no error of the operation.
		warning := diag.Warning(diag.SourceUnavailable, "", "the deployments could not be checked: %v", err)
		out.Diagnostics = append(out.Diagnostics, warning)
	}
	out.Breaks = findBroken(deployments, func(d record.Deployment) []diag.Diagnostic {
		for i, id := range tried {
			if !isBoundTo(d, id) {
				continue
			}
			if problems := a.problemsWith(ctx, d, id, trials[i]); len(problems) > 0 {
				return problems
			}
		}
		return a.admitter.KnownProblems(ctx, d)
	})
	return out, nil
}

// trySources tries all at once, since each that is down may take seconds. A trial has no Info.
func (a *WorkflowApi) trySources(ctx context.Context, ids []string) []SourceTrial {
	trials := make([]SourceTrial, len(ids))
	var group sync.WaitGroup
	for i, id := range ids {
		group.Go(func() {
			trial := &trials[i]
			trial.Err = a.reachSource(ctx, id)
			if trial.Err == nil {
				trial.Listing, trial.Err = a.catalog.Listing(ctx, id, Known)
			}
		})
	}
	group.Wait()
	return trials
}
