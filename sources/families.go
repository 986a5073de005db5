package sources

import (
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/event"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/file"
	"github.com/wf/wf/sources/internal/mcp"
	"github.com/wf/wf/sources/internal/model"
	"github.com/wf/wf/sources/internal/openapi"
	"github.com/wf/wf/sources/internal/python"
	"github.com/wf/wf/sources/internal/recipes"
	"github.com/wf/wf/sources/internal/resource"
	"github.com/wf/wf/sources/internal/smtp"
	"github.com/wf/wf/sources/internal/std"
)

// families maps each "kind" that a config can name to its constructor. All else
// that the catalog needs to know of a family, it asks the source.
var families = map[string]family.New{
	"http":    openapi.NewPlain,
	"mcp":     mcp.New,
	"model":   model.New,
	"openapi": openapi.New,
	"python":  python.New,
	"smtp":    smtp.New,
}

// The kinds that have no family.
const (
	// kindStdlib is that of the platform's sources.
	kindStdlib = "stdlib"
	// kindGo is that of the sources in Options.Custom.
	kindGo = "go"
)

// platformIDs are the sources that every Catalog has. No other may take their ids.
var platformIDs = []string{"wf.std", "wf.file", "wf.event", "wf.recipes", "wf.source"}

// newPlatformSource makes the source with one of the platformIDs.
func (c *Catalog) newPlatformSource(id string) (source capability.Source, description string) {
	switch id {
	case "wf.std":
		return std.New(), std.Description
	case "wf.file":
		return file.New(c.opts.MaxValueBytes), file.Description
	case "wf.event":
		return event.New(), event.Description
	case "wf.recipes":
		return recipes.New(), "Small workflows that are used like capabilities."
	default:
		return resource.New(c.readResource), "Reads the resources of other sources."
	}
}
