package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/wf/wf/core"
	"github.com/wf/wf/core/capability"
	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/core/record"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/metrics"
	"github.com/wf/wf/sources"
)

// sourceOptions returns the options that come from the config alone.
func sourceOptions(cfg *config.Config) sources.Options {
	return sources.Options{
		Specs:         cfg.Server.Sources,
		Dir:           cfg.Dir,
		ConfigName:    cfg.Path,
		MaxValueBytes: cfg.Server.Limits.MaxValueBytes,
	}
}

// openCatalog gathers the sources of the config, the store and the program. It starts none of them.
func (s *Server) openCatalog(ctx context.Context, opts Options) (*sources.Catalog, error) {
	ports := s.store.Ports()
	setup := sourceOptions(s.cfg)
	setup.Registry = ports.Registry
	setup.Cache = ports.Cache
	setup.Secrets = ports.Secrets
	setup.KeyFile = s.store.KeyFile()
	setup.Logger = s.logger
	setup.Custom = opts.Sources
	setup.AllowDuplicates = opts.AllowDuplicateSources
	setup.RunEnded = func(ctx context.Context, id string) bool {
		run, err := ports.Runs.Get(ctx, id)
		if err != nil {
			return errors.Is(err, record.ErrNotFound)
		}
		return run.Status.Ended()
	}
	catalog, err := sources.New(ctx, setup)
	return catalog, withLines(s.cfg, err)
}

// withLines adds the file and the lines to the catalog's refusal of a config. It leaves any other error, and nil, as it is.
func withLines(cfg *config.Config, err error) error {
	if refused, ok := errors.AsType[*diag.Error](err); ok && diag.HasErrors(refused.Diagnostics) {
		return cfg.Refusal(refused.Diagnostics)
	}
	return err
}

// requireStoreKey keeps a node that can't read the auth records out of a
// cluster. It would take its share of the runs, and fail them.
func (s *Server) requireStoreKey(ctx context.Context) error {
	records, err := s.catalog.AuthRecords(ctx)
	if len(records) > 0 && records[0].Unreadable != "" {
		return fmt.Errorf("this node can't join: %s. Every node needs the same $WF_STORE_KEY; "+
			"if that is lost, remove the records with wf --local auth delete", records[0].Unreadable)
	}
	return err
}

// timedCatalog measures each call to a source. It embeds the concrete catalog,
// to keep the optional interfaces that core looks for.
type timedCatalog struct {
	*sources.Catalog
	metrics *metrics.Metrics
}

func (c timedCatalog) Call(ctx context.Context, id string, call capability.Call) capability.Result {
	return c.metrics.Call(id, func() capability.Result { return c.Catalog.Call(ctx, id, call) })
}

// Listing gives the index, since core builds a deferred schema when it needs it.
func (c timedCatalog) Listing(ctx context.Context, id string, freshness core.Freshness) (*capability.Listing, error) {
	return c.Index(ctx, id, freshness)
}
