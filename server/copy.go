package server

import (
	"context"

	"github.com/wf/wf/server/config"
	"github.com/wf/wf/store"
)

// CopyStore copies the config's SQLite store, which no process may have open, to
// the empty PostgreSQL database at url.
func CopyStore(ctx context.Context, cfg *config.Config, url string) (store.Copied, error) {
	cfg, err := cfg.Resolved()
	if err != nil {
		return store.Copied{}, err
	}
	from, problems := storeConfig(cfg)
	if len(problems) > 0 {
		return store.Copied{}, cfg.Refusal(problems)
	}
	return store.Copy(ctx, from, url)
}
