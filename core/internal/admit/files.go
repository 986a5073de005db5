package admit

import (
	"slices"

	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/record"
)

// requiredFiles returns the files that must still be stored when the run is created, which are those in a caller's input.
// Any other input is taken as it is: a webhook's may well tell of a file that is in another store.
func requiredFiles(request Request, start journal.Start, input any) []string {
	ids := record.FileIDs(start.Input)
	if len(ids) == 0 || request.isUnattended() || request.Rerun != nil {
		return nil
	}
	// An id that is only mentioned in a text is not required.
	inValues := map[string]bool{}
	findFiles(input, inValues)
	return slices.DeleteFunc(ids, func(id string) bool { return !inValues[id] })
}

// findFiles adds the id of each file in a value to found.
func findFiles(v any, found map[string]bool) {
	if file, ok := capability.FileOf(v); ok {
		found[file.ID] = true
		return
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			findFiles(item, found)
		}
	case map[string]any:
		for _, member := range v {
			findFiles(member, found)
		}
	}
}
