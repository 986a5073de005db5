package inputs

import (
	"context"
	"fmt"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/internal/schema"
)

// CheckFiles refuses a value that has a file which is not stored, so that no run fails on it half way.
// It looks only where the schema has a file. Param is the value's name, such as "input".
func (d Decoder) CheckFiles(ctx context.Context, v any, wanted *schema.Schema, param string) error {
	if !wanted.HasFile() {
		return nil
	}
	for _, found := range wanted.Type.FilesIn(v) {
		given, isFile := capability.FileOf(found.Value)
		if !isFile {
			continue
		}
		problem, err := d.fileProblem(ctx, given)
		if err != nil {
			return err
		}
		if problem != "" {
			issue := schema.Issue{Path: found.Path, Code: diag.InvalidValue, Message: problem}
			return schema.Refusal("a file in the "+param+" can't be used", "/"+param, []schema.Issue{issue})
		}
	}
	return nil
}

// FileIDs returns the ids of the files that CheckFiles looks at.
func FileIDs(v any, wanted *schema.Schema) []string {
	if !wanted.HasFile() {
		return nil
	}
	var ids []string
	for _, found := range wanted.Type.FilesIn(v) {
		if file, isFile := capability.FileOf(found.Value); isFile {
			ids = append(ids, file.ID)
		}
	}
	return ids
}

// fileProblem says why a value doesn't stand for a stored file, or returns "".
func (d Decoder) fileProblem(ctx context.Context, given capability.File) (string, error) {
	stored, content, err := d.Files.Open(ctx, given.ID)
	if err != nil && diag.AsError(err).Code == diag.NotFound {
		return fmt.Sprintf("no file with the id %.100q is stored; upload it again, "+
			"since a file is deleted with the last run that refers to it, or after a day if no run does", given.ID), nil
	}
	if err != nil {
		return "", err
	}
	_ = content.Close() // Nothing was read.
	if given.Size != stored.Size || given.SHA256 != stored.SHA256 {
		return fmt.Sprintf("the stored file %s has the size %d and the sha256 %s; pass its value on unchanged", stored.ID, stored.Size, stored.SHA256), nil
	}
	return "", nil
}

// wantsFile reports whether an issue is that a file is absent, or that something else is in its place, such as its path.
func wantsFile(issue schema.Issue) bool {
	wanted := issue.Want
	if wanted != nil && issue.Field != "" {
		wanted = wanted.Props[issue.Field]
	}
	return wanted != nil && wanted.IsFile
}
