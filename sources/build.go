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
	"github.com/wf/wf/sources/internal/code"
	"github.com/wf/wf/sources/internal/family"
)

// sourcesPath points to the list of sources in the config file.
const sourcesPath = "/server/sources"

// Validate reports what New would refuse, and what would keep an enabled config
// source from starting. It imports Python code, and reaches no server but for a spec_url.
func Validate(ctx context.Context, opts Options) []diag.Diagnostic {
	opts.Cache = nil
	c, problems, err := build(ctx, opts)
	defer c.discard()
	if err != nil {
		problems = append(problems, diag.Problem(diag.InvalidConfig, sourcesPath, "%v", err))
	}
	entries := c.fixedTable().sorted()
	found := make([][]diag.Diagnostic, len(entries))
	var wg sync.WaitGroup
	for i, e := range entries {
		if e.enabled && e.configPath != "" {
			wg.Go(func() { found[i] = withPathPrefix(e.configPath, e.validate(ctx)) })
		}
	}
	wg.Wait()
	return append(problems, slices.Concat(found...)...)
}

// validate checks the source and its credential. It leaves an auth record alone
// if there is no store to look in.
func (e *entry) validate(ctx context.Context) []diag.Diagnostic {
	var found []diag.Diagnostic
	if validator, ok := e.source.(family.Validator); ok {
		found = validator.Validate(ctx)
	}
	if e.auth.Record() != "" && e.opts.Secrets == nil {
		return found
	}
	return append(found, e.authProblems(ctx)...)
}

// build makes an entry for every source. The diagnostics point into the config
// file, and the error is that of reading the registry. Whatever those say, the
// Catalog is not nil and must be closed.
func build(ctx context.Context, opts Options) (*Catalog, []diag.Diagnostic, error) {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	opts.ConfigName = cmp.Or(opts.ConfigName, "the config")
	opts.MaxValueBytes = core.Limits{MaxValueBytes: opts.MaxValueBytes}.WithDefaults().MaxValueBytes
	c := &Catalog{opts: opts, vault: auth.NewVault(opts.Secrets, opts.KeyFile)}
	c.code = code.New(opts.MaxValueBytes)
	fixed, problems := c.newFixedTable(opts.Specs)
	c.fixed.Store(&fixed)
	c.all.Store(&fixed)
	if opts.Registry == nil {
		return c, problems, nil
	}
	rows, err := c.readRegistry(ctx)
	if err != nil {
		return c, problems, err
	}
	if !opts.AllowDuplicates {
		problems = append(problems, c.findStoredDuplicates(fixed, rows)...)
	}
	return c, problems, nil
}

// newFixedTable makes an entry for each source that is not a stored one. The diagnostics point into the config file.
func (c *Catalog) newFixedTable(specs []core.SourceSpec) (table, []diag.Diagnostic) {
	fixed := table{}
	problems := c.addConfigSources(fixed, specs)
	c.addPlatformSources(fixed)
	return fixed, append(problems, c.addCustomSources(fixed)...)
}

func (c *Catalog) addConfigSources(fixed table, specs []core.SourceSpec) []diag.Diagnostic {
	var problems []diag.Diagnostic
	for i, spec := range specs {
		e, found := c.entryFromSpec(spec, core.OriginConfig)
		e.configPath = fmt.Sprintf("%s/%d", sourcesPath, i)
		if first := fixed[e.id]; first != nil && e.id != "" {
			found = append(found, diag.Problem(diag.InvalidConfig, "/id",
				"the source id %q is used twice in %s: at %s and at %s",
				e.id, c.opts.ConfigName, first.configPath, e.configPath))
			_ = e.close()
		} else {
			found = append(found, findDuplicates(e, fixed)...)
			fixed[e.id] = e
		}
		problems = append(problems, withPathPrefix(e.configPath, found)...)
	}
	return problems
}

// addPlatformSources comes after the config's, which may list a platform source
// to disable or describe it.
func (c *Catalog) addPlatformSources(fixed table) {
	for _, id := range platformIDs {
		e := fixed[id]
		if e == nil {
			e = c.newEntry(id, kindStdlib, core.OriginPlatform)
			fixed[id] = e
		}
		if e.kind != kindStdlib {
			continue // The config gave the id to another kind, which checkID has reported.
		}
		source, description := c.newPlatformSource(id)
		e.origin = core.OriginPlatform
		e.source = source
		written := e.profile.Load()
		written.limits = core.SourceLimits{}
		written.Description = cmp.Or(written.Description, description)
		e.state.Store(&state{ready: true})
	}
}

func (c *Catalog) addCustomSources(fixed table) []diag.Diagnostic {
	var problems []diag.Diagnostic
	for _, id := range slices.Sorted(maps.Keys(c.opts.Custom)) {
		if found := checkID(id, kindGo); found != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, sourcesPath,
				"a source that the program adds: %s", found[0].Message))
			continue
		}
		if other := fixed[id]; other != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, other.configPath+"/id",
				"the source id %q is used twice: in %s, and by a source that the program adds", id, c.opts.ConfigName))
			continue
		}
		e := c.newEntry(id, kindGo, core.OriginConfig)
		e.source = c.opts.Custom[id]
		fixed[id] = e
	}
	return problems
}
