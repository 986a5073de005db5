package workflow

import (
	"strings"

	"github.com/wf/wf/core/internal/value"
)

// Plain is the kind of a step that has only "set" or "next". No key gives it.
// A step whose kind can't be told is also Plain, and is marked as Broken.
const Plain Kind = ""

func init() {
	register(&Description{
		Kind:    Plain,
		Title:   "Set state, or jump",
		Starter: `{"id": "remember", "set": {}}`,
		Look: Look{
			Detail:      writtenKeys,
			Summary:     "remembers {detail}",
			BareSummary: "goes on",
			Purpose:     "Writes to the run's memory, or only leads on.",
			Icon:        "M4 2.5h8v11l-4-3-4 3z",
		},
	})
}

func writtenKeys(s *Step) string {
	if s.Set == nil {
		return ""
	}
	return strings.Join(value.Keys(s.Set.Fields), ", ")
}
