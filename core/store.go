package core

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
)

func storeOperations() []Operation {
	return []Operation{
		operation("store.backup", Admin, writes,
			"Copy the store to a new directory on the server, while it serves.", (*WorkflowApi).backup),
	}
}

type backupRequest struct {
	Path string `json:"path" wf:"positional" jsonschema:"A directory that doesn't exist yet"`
}

type backupReply struct {
	// Path is absolute, since the caller may not know the server's working directory.
	Path string `json:"path"`
}

func (a *WorkflowApi) backup(ctx context.Context, r backupRequest) (backupReply, error) {
	if r.Path == "" {
		return backupReply{}, diag.Errorf(diag.InvalidParams, "the path is empty")
	}
	path, err := filepath.Abs(r.Path)
	if err != nil {
		return backupReply{}, err
	}
	err = a.store.Backups.Backup(ctx, path)
	if errors.Is(err, record.ErrConflict) {
		return backupReply{}, diag.Errorf(diag.Conflict, "%s exists; a backup goes into a new directory", path)
	}
	if err != nil {
		return backupReply{}, err
	}
	return backupReply{Path: path}, nil
}
