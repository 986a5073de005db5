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
	// NeedsKey says that the backup has something encrypted, and Message what to do about that.
	NeedsKey bool   `json:"needs_key"`
	Message  string `json:"message,omitzero"`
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
	out := backupReply{Path: path, NeedsKey: a.holdsEncrypted(ctx)}
	if out.NeedsKey {
		out.Message = "a restore needs the store's key to read the auth records and the webhooks' secrets, " +
			"and the backup has no key: keep $WF_STORE_KEY, or else the file store.key, somewhere safe"
	}
	return out, nil
}

// holdsEncrypted reports whether the store has an auth record or an encrypted
// secret of a webhook. If it can't tell, one warning too many is better than none.
func (a *WorkflowApi) holdsEncrypted(ctx context.Context) bool {
	if a.store.Secrets != nil {
		if records, err := a.store.Secrets.List(ctx); err != nil || len(records) > 0 {
			return true
		}
	}
	found, err := a.triggers.HasSealedSecrets(ctx)
	return err != nil || found
}
