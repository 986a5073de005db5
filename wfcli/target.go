package wfcli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// target is where operations go: this process, or a server.
type target struct {
	core.Invoker
	// ctx is for Invoke.
	ctx   context.Context
	local bool
	// close makes every Invoke return: a local one when its calls in flight
	// have finished, a remote one at once. It may be called again, and concurrently.
	close func() error
}

// open builds nothing locally for a remote target. opts are for a local one.
func (s *session) open(opts server.Options) (*target, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	address, timeout, isRemote := s.remote(cfg)
	if !isRemote {
		return openLocal(s.cli.Context, cfg, opts)
	}
	ctx, cancel := context.WithCancel(s.cli.Context)
	return &target{
		Invoker: rpcfront.NewClient(address, rpcfront.ClientOptions{Token: token(cfg, address), Timeout: timeout}),
		ctx:     ctx,
		close:   func() error { cancel(); return nil },
	}, nil
}

// remote returns the server that the flags and the config name, if they name one.
func (s *session) remote(cfg *config.Config) (address string, timeout time.Duration, ok bool) {
	configured := cfg.Client.Target
	if s.local || s.url == "" && configured.Kind != config.RPCHTTP {
		return "", 0, false
	}
	timeout = cmp.Or(s.timeout, time.Duration(configured.TimeoutSeconds*float64(time.Second)), 30*time.Second)
	return cmp.Or(s.url, configured.URL), timeout, true
}

func openLocal(ctx context.Context, cfg *config.Config, opts server.Options) (*target, error) {
	if err := refuseStrayStore(cfg); err != nil {
		return nil, err
	}
	opts.Logger = slog.New(slog.NewTextHandler(overProgress{}, &slog.HandlerOptions{Level: slog.LevelWarn}))
	opened, err := server.Open(ctx, cfg, opts)
	if err != nil {
		return nil, err
	}
	return &target{
		Invoker: opened.API(),
		ctx:     core.WithPrincipal(ctx, core.Principal{Name: userName(), Role: core.Admin}),
		local:   true,
		close:   sync.OnceValue(func() error { return opened.Close(ctx) }),
	}, nil
}

// configForStore is the config, for a command that opens its store whatever the target.
func (s *session) configForStore() (*config.Config, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	return cfg, refuseStrayStore(cfg)
}

// refuseStrayStore keeps a command in a project's subfolder from making an empty store there.
func refuseStrayStore(cfg *config.Config) error {
	root := cfg.Server.Store.Root
	if cfg.Path != "" || exists(root) {
		return nil
	}
	for dir := filepath.Dir(root); dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if above := filepath.Join(dir, "wf.config.json"); exists(above) {
			return fmt.Errorf("this folder has no config and no store, but a folder above has a project: use %s, or start a project here with wf init", shellJoin("--config", above))
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// closeOnSignal returns a context that ends with the first Ctrl-C or SIGTERM,
// which closes the target. finish closes it in any case.
func (t *target) closeOnSignal() (stopped context.Context, finish func() error) {
	stopped, release := untilSignal(context.Background())
	keep := context.AfterFunc(stopped, func() {
		when := ""
		if t.local {
			when = " once the calls in flight have finished"
		}
		fmt.Fprintf(overProgress{}, "wf: stopping%s; press Ctrl-C again to stop now\n", when)
		_ = t.close() // finish returns its error.
	})
	return stopped, func() error {
		defer release()
		defer keep()
		return t.close()
	}
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "local"
}

// token never sends the admin token off this machine.
func token(cfg *config.Config, address string) string {
	if given := strings.TrimSpace(os.Getenv("WF_TOKEN")); given != "" || !isLoopback(address) {
		return given
	}
	return cfg.AdminToken()
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && config.IsLoopback(u.Hostname())
}
