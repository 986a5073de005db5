package sources

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/sources/internal/auth"
	"github.com/wf/wf/sources/internal/family"
)

const sourcesPath = "/server/sources"

// Validate reports what New would refuse, and what would keep an enabled config
// source from starting. It imports Python code, and reaches no server but for a spec_url.
func Validate(ctx context.Context, opts Options) []diag.Diagnostic {
	opts.Cache = nil
	c, problems, err := build(ctx, opts)
	defer c.closeEntries(func(e *entry) bool { return e.kind != kindGo })
	if err != nil {
		problems = append(problems, diag.Problem(diag.InvalidConfig, sourcesPath, "%v", err))
	}
	entries := c.fixed.sorted()
	found := make([][]diag.Diagnostic, len(entries))
	var all sync.WaitGroup
	for i, e := range entries {
		if e.enabled && e.path != "" {
			all.Go(func() { found[i] = under(e.path, e.validate(ctx)) })
		}
	}
	all.Wait()
	return append(problems, slices.Concat(found...)...)
}

// validate leaves an auth record alone if there is no store to look in.
func (e *entry) validate(ctx context.Context) (found []diag.Diagnostic) {
	if validator, ok := e.source.(family.Validator); ok {
		found = validator.Validate(ctx)
	}
	if e.auth.Record() != "" && e.opts.Secrets == nil {
		return found
	}
	return append(found, e.lacksAuth(ctx)...)
}

// build returns a Catalog that must be closed, whatever else it returns.
func build(ctx context.Context, opts Options) (*Catalog, []diag.Diagnostic, error) {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	opts.ConfigName = cmp.Or(opts.ConfigName, "the config")
	opts.MaxValueBytes = core.Limits{MaxValueBytes: opts.MaxValueBytes}.WithDefaults().MaxValueBytes
	c := &Catalog{opts: opts, vault: auth.NewVault(opts.Secrets, opts.KeyFile), fixed: table{}}
	problems := c.addSpecs()
	c.addPlatform()
	problems = append(problems, c.addCustom()...)
	c.all.Store(&c.fixed)
	if opts.Registry == nil {
		return c, problems, nil
	}
	rows, err := c.readRegistry(ctx)
	if !opts.AllowDuplicates {
		problems = append(problems, c.storedClashes(rows)...)
	}
	return c, problems, err
}

func (c *Catalog) addSpecs() (problems []diag.Diagnostic) {
	for i, spec := range c.opts.Specs {
		e, found := c.fromSpec(spec, core.OriginConfig)
		e.path = fmt.Sprintf("%s/%d", sourcesPath, i)
		if first := c.fixed[e.id]; first != nil && e.id != "" {
			found = append(found, diag.Problem(diag.InvalidConfig, "/id",
				"the source id %q is used twice in %s: at %s and at %s", e.id, c.opts.ConfigName, first.path, e.path))
			_ = e.close()
		} else {
			found = append(found, twins(e, c.fixed)...)
			c.fixed[e.id] = e
		}
		problems = append(problems, under(e.path, found)...)
	}
	return problems
}

func (c *Catalog) addPlatform() {
	for _, id := range platformIDs {
		e := c.fixed[id]
		if e == nil {
			e = c.newEntry(id, kindStdlib, core.OriginPlatform)
			c.fixed[id] = e
		}
		if e.kind == kindStdlib {
			source, description := c.platform(id)
			e.origin, e.source, e.Description = core.OriginPlatform, source, cmp.Or(e.Description, description)
			e.state.Store(&state{ready: true})
		}
	}
}

func (c *Catalog) addCustom() (problems []diag.Diagnostic) {
	for _, id := range slices.Sorted(maps.Keys(c.opts.Custom)) {
		if found := checkID(core.SourceSpec{ID: id, Kind: kindGo}); found != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, sourcesPath, "a source that the program adds: %s", found[0].Message))
		} else if other := c.fixed[id]; other != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, other.path+"/id",
				"the source id %q is used twice: in %s, and by a source that the program adds", id, c.opts.ConfigName))
		} else {
			c.fixed[id] = c.newEntry(id, kindGo, core.OriginConfig)
			c.fixed[id].source = c.opts.Custom[id]
		}
	}
	return problems
}
