package sources

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/jsonfile"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

const maxIDBytes = 128

// commonSettings are those that every source has, and that no family sees. Their
// keys are family.CommonKeys.
type commonSettings struct {
	Enabled     *bool          `json:"enabled,omitempty"`
	Server      string         `json:"server,omitempty"`
	Account     string         `json:"account,omitempty"`
	Description string         `json:"description,omitempty"`
	Limits      *limitSettings `json:"limits,omitempty"`
}

// entryFromSpec always returns an entry, which has no source if its family
// refuses the spec. The diagnostics point into the spec.
func (c *Catalog) entryFromSpec(spec core.SourceSpec, origin string) (*entry, []diag.Diagnostic) {
	e := c.newEntry(spec.ID, spec.Kind, origin)
	e.profile.Load().spec, _ = json.Marshal(spec) // It fails only on settings that splitSettings reports.
	problems := checkID(spec.ID, spec.Kind)
	problems = append(problems, e.splitSettings(spec.Settings)...)
	problems = append(problems, c.makeSource(e)...)
	return e, problems
}

// makeSource has the entry's family make its source.
func (c *Catalog) makeSource(e *entry) []diag.Diagnostic {
	if e.kind == kindStdlib {
		// A platform source has no settings of its own, and addPlatformSources makes it.
		return jsonfile.DecodeRest(e.settings, &struct{}{}, family.CommonKeys)
	}
	newSource, ok := families[e.kind]
	if !ok {
		return []diag.Diagnostic{unknownKind(e.kind)}
	}
	access, familySettings := auth.New(c.vault, e.settings)
	e.auth = access
	source, problems := newSource(family.Setup{
		ID:            e.id,
		Settings:      familySettings,
		Auth:          access,
		Dir:           c.opts.Dir,
		MaxValueBytes: c.opts.MaxValueBytes,
		Logger:        c.opts.Logger,
		RunEnded:      c.opts.RunEnded,
	})
	if diag.HasErrors(problems) {
		return problems
	}
	e.source = source
	if cacher, ok := source.(family.ListingCacher); ok {
		e.cacheListing = cacher.CacheListing()
	}
	return problems
}

// splitSettings decodes the common settings into the entry, and keeps the others in e.settings.
func (e *entry) splitSettings(raw json.RawMessage) []diag.Diagnostic {
	others := map[string]json.RawMessage{}
	problems := jsonfile.Decode(raw, &others)
	common := map[string]json.RawMessage{}
	for _, key := range family.CommonKeys {
		if value, ok := others[key]; ok {
			common[key] = value
			delete(others, key)
		}
	}
	// Neither can fail, since the values have just been decoded.
	e.settings, _ = json.Marshal(others)
	commonJSON, _ := json.Marshal(common)
	written := e.profile.Load()
	problems = append(problems, jsonfile.Decode(commonJSON, &written.commonSettings)...)
	e.enabled = written.Enabled == nil || *written.Enabled
	if len(problems) > 0 {
		return problems // A limit of the wrong type looks empty, and would be reported again.
	}
	return e.parseLimits()
}

// parseLimits sets the entry's limits, if its settings have any.
func (e *entry) parseLimits() []diag.Diagnostic {
	written := e.profile.Load()
	if written.Limits == nil {
		return nil
	}
	if e.kind == kindStdlib {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/limits", `a platform source takes no "limits"`)}
	}
	limits, problems := written.Limits.parse()
	if len(problems) == 0 {
		written.limits = limits
	}
	return problems
}

// checkID returns at most one problem.
func checkID(id, kind string) []diag.Diagnostic {
	problem := func(format string, args ...any) []diag.Diagnostic {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/id", format, args...)}
	}
	reserved := slices.Contains(platformIDs, id)
	switch {
	case id == "":
		return problem(`a source needs an "id"`)
	case len(id) > maxIDBytes:
		return problem("a source's id may have at most %d bytes, not %d", maxIDBytes, len(id))
	case strings.ContainsFunc(id, forbiddenInID):
		return problem(`the id %q has a space, a control character or "="`, id)
	case reserved && kind != kindStdlib:
		return problem("the id %q belongs to a platform source", id)
	case !reserved && kind == kindStdlib:
		return problem("%q is not a platform source%s", id, diag.Hint(id, platformIDs))
	}
	return nil
}

func forbiddenInID(r rune) bool {
	return r == '=' || unicode.IsSpace(r) || !unicode.IsPrint(r)
}

func unknownKind(kind string) diag.Diagnostic {
	kinds := append(slices.Sorted(maps.Keys(families)), kindStdlib)
	if kind == "" {
		return diag.Problem(diag.InvalidConfig, "/kind", `a source needs a "kind": %s`, strings.Join(kinds, ", "))
	}
	return diag.Problem(diag.InvalidConfig, "/kind", "unknown source kind %q%s", kind, diag.Hint(kind, kinds))
}
