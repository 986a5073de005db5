package sources

import (
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/sources/internal/family"
	"github.com/wf/wf/sources/internal/mcp"
	"github.com/wf/wf/sources/internal/openapi"
	"github.com/wf/wf/sources/internal/python"
	"github.com/wf/wf/sources/internal/recipes"
	"github.com/wf/wf/sources/internal/resource"
	"github.com/wf/wf/sources/internal/std"
)

const (
	kindStdlib = "stdlib"
	kindGo     = "go"
)

// families has one entry for each kind of source that a config can make.
var families = map[string]struct {
	make family.New
	// remote says that a listing is worth keeping across restarts. That of local
	// code is not: it would hide an edit.
	remote bool
}{
	"mcp":     {make: mcp.New, remote: true},
	"openapi": {make: openapi.New},
	"python":  {make: python.New},
}

var platformIDs = []string{"wf.std", "wf.recipes", "wf.source"}

// platform makes one of the sources that every Catalog has.
func (c *Catalog) platform(id string) (source capability.Source, description string) {
	switch id {
	case "wf.std":
		return std.New(), std.Description
	case "wf.recipes":
		return recipes.New(), "Small workflows that are used like capabilities."
	}
	return resource.New(c.read), "Reads the resources of other sources."
}
