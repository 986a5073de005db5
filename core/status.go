package core

import (
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

const modulePath = "github.com/wf/wf"

// Version returns the version of wf that this program was built with.
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == modulePath && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "devel"
}

func statusOperations() []Operation {
	return []Operation{
		operation("status", Viewer, reads, "Show what needs a person, the sources' health and run counts.", (*WorkflowApi).status),
		operation("store.backup", Admin, writes, "Copy the store to a new directory on the server, while it serves.", (*WorkflowApi).backup),
	}
}

type statusReply struct {
	Attention []concern `json:"attention"`
	// MoreAttention names the kinds of which some are left out.
	MoreAttention []string `json:"more_attention,omitzero"`

	Version string `json:"version"`
	Caller  struct {
		Name string `json:"name,omitzero"`
		Role string `json:"role"`
	} `json:"caller"`
	Store struct {
		Kind     string `json:"kind"`
		Location string `json:"location"`
	} `json:"store"`
	Nodes   []nodeReply           `json:"nodes,omitzero"`
	Sources []sourceReply         `json:"sources"`
	Runs    map[record.Status]int `json:"runs"`
	advice
}

func (a *WorkflowApi) status(ctx context.Context, _ struct{}) (reply statusReply, err error) {
	reply.Version, reply.Store.Kind, reply.Store.Location = Version(), a.store.Kind, a.store.Location
	reply.Caller.Name, reply.Caller.Role = PrincipalOf(ctx).Name, PrincipalOf(ctx).Role.String()
	counts, err := a.store.Runs.Count(ctx)
	if err != nil {
		return reply, err
	}
	if reply.Nodes, err = a.nodes(ctx); err != nil {
		return reply, err
	}
	reply.Runs = map[record.Status]int{}
	for _, status := range []record.Status{record.Queued, record.Running, record.Waiting, record.Interrupted, record.Completed, record.Failed, record.Cancelled} {
		reply.Runs[status] = counts[status]
	}
	sources, err := a.catalog.Sources(ctx)
	if err != nil {
		return reply, err
	}
	for _, source := range sources {
		reply.Sources = append(reply.Sources, sourceReply{SourceInfo: source})
	}
	err = a.findConcerns(ctx, &reply)
	return reply, err
}

type backupRequest struct {
	Path string `json:"path" wf:"positional" jsonschema:"A directory that doesn't exist yet"`
}

func (a *WorkflowApi) backup(ctx context.Context, r backupRequest) (backupRequest, error) {
	if r.Path == "" {
		return r, diag.Errorf(diag.InvalidParams, "the path is empty")
	}
	path, err := filepath.Abs(r.Path)
	if err == nil {
		err = a.store.Backups.Backup(ctx, path)
	}
	if errors.Is(err, record.ErrConflict) {
		err = diag.Errorf(diag.Conflict, "%s exists; a backup goes into a new directory", path)
	}
	return backupRequest{path}, err
}
