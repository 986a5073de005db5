package sources

import (
	"cmp"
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

// common is the settings that every source has.
type common struct {
	Enabled     *bool  `json:"enabled,omitempty"`
	Server      string `json:"server,omitempty"`
	Account     string `json:"account,omitempty"`
	Description string `json:"description,omitempty"`
}

var commonKeys = []string{"enabled", "server", "account", "description"}

// fromSpec always returns an entry, which has no source if the spec is refused.
// The diagnostics point into the spec.
func (c *Catalog) fromSpec(spec core.SourceSpec, origin string) (*entry, []diag.Diagnostic) {
	e := c.newEntry(spec.ID, spec.Kind, origin)
	problems := append(checkID(spec), e.split(spec.Settings)...)
	if spec.Kind == kindStdlib {
		return e, append(problems, hintCommon(jsonfile.Decode(e.settings, &struct{}{}))...)
	}
	kind, ok := families[spec.Kind]
	if !ok {
		return e, append(problems, unknownKind(spec.Kind))
	}
	var own json.RawMessage
	e.auth, own = auth.New(c.vault, e.settings)
	source, more := kind.make(family.Setup{
		ID: spec.ID, Settings: own, Auth: e.auth, Dir: c.opts.Dir, MaxValueBytes: c.opts.MaxValueBytes, Logger: c.opts.Logger,
		RunEnded: c.opts.RunEnded,
	})
	if !diag.HasErrors(more) {
		e.source, e.remote = source, kind.remote
	}
	return e, append(problems, hintCommon(more)...)
}

// split takes the common settings for the entry, and leaves it the family's.
func (e *entry) split(raw json.RawMessage) []diag.Diagnostic {
	own, shared := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	problems := jsonfile.Decode(raw, &own)
	for _, key := range commonKeys {
		if value, ok := own[key]; ok {
			shared[key] = value
			delete(own, key)
		}
	}
	e.settings, _ = json.Marshal(own)
	sharedJSON, _ := json.Marshal(shared)
	problems = append(problems, jsonfile.Decode(sharedJSON, &e.common)...)
	e.enabled = e.Enabled == nil || *e.Enabled
	return problems
}

func checkID(spec core.SourceSpec) []diag.Diagnostic {
	problem := func(format string, args ...any) []diag.Diagnostic {
		return []diag.Diagnostic{diag.Problem(diag.InvalidConfig, "/id", format, args...)}
	}
	reserved := slices.Contains(platformIDs, spec.ID)
	switch {
	case spec.ID == "":
		return problem(`a source needs an "id"`)
	case len(spec.ID) > maxIDBytes:
		return problem("a source's id may have at most %d bytes, not %d", maxIDBytes, len(spec.ID))
	case strings.ContainsFunc(spec.ID, func(r rune) bool { return r == '=' || unicode.IsSpace(r) || !unicode.IsPrint(r) }):
		return problem(`the id %q has a space, a control character or "="`, spec.ID)
	case reserved && spec.Kind != kindStdlib:
		return problem("the id %q belongs to a platform source", spec.ID)
	case !reserved && spec.Kind == kindStdlib:
		return problem("%q is not a platform source%s", spec.ID, diag.Hint(spec.ID, platformIDs))
	}
	return nil
}

func unknownKind(kind string) diag.Diagnostic {
	kinds := append(slices.Sorted(maps.Keys(families)), kindStdlib)
	if kind == "" {
		return diag.Problem(diag.InvalidConfig, "/kind", `a source needs a "kind": %s`, strings.Join(kinds, ", "))
	}
	return diag.Problem(diag.InvalidConfig, "/kind", "unknown source kind %q%s", kind, diag.Hint(kind, kinds))
}

// hintCommon offers a common key for a misspelt one, which a family can't know of.
func hintCommon(problems []diag.Diagnostic) []diag.Diagnostic {
	for i, p := range problems {
		key := strings.TrimPrefix(p.Path, "/")
		if strings.HasPrefix(p.Message, "unknown key") && !strings.Contains(key, "/") && diag.Nearest(key, commonKeys) != nil {
			problems[i] = diag.Problem(p.Code, p.Path, "unknown key %q%s", key, diag.Hint(key, commonKeys))
		}
	}
	return problems
}

// under returns the diagnostics with prefix before each path.
func under(prefix string, problems []diag.Diagnostic) []diag.Diagnostic {
	moved := slices.Clone(problems)
	for i := range moved {
		moved[i].Path = prefix + moved[i].Path
	}
	return moved
}

// refusal returns the error whose message is the first of the problems.
func refusal(code string, problems []diag.Diagnostic) *diag.Error {
	problems = slices.DeleteFunc(slices.Clone(problems), func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
	err := diag.Errorf(code, "%s: %s", cmp.Or(problems[0].Path, "/"), problems[0].Message)
	err.Diagnostics = problems
	return err
}
