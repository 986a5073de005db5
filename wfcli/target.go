package wfcli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/wf/wf/core"
	"github.com/wf/wf/internal/tracing"
	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// defaultTimeout is how long a server may take to answer, unless a flag or the config says otherwise.
const defaultTimeout = 30 * time.Second

// target is where operations go: this process, or a server.
type target struct {
	core.Invoker
	files fileStore
	// ctx is for Invoke and files.
	ctx   context.Context
	local bool
	// token says which token is sent with each call. A local target counts as having the admin's.
	token tokenKind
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
	ctx := joinCallersTrace(s.cli.Context)
	address, timeout, isRemote := s.remote(cfg)
	if !isRemote {
		return openLocal(ctx, cfg, opts)
	}
	token, kind := tokenFor(cfg, address)
	ctx, cancel := context.WithCancel(ctx)
	client := rpcfront.NewClient(address, clientOptions(address, token, timeout))
	return &target{
		Invoker: client,
		files:   client,
		ctx:     ctx,
		token:   kind,
		close: func() error {
			cancel()
			return nil
		},
	}, nil
}

// joinCallersTrace makes the runs that a command starts part of the trace in $TRACEPARENT, as that of a CI job.
func joinCallersTrace(ctx context.Context) context.Context {
	return tracing.WithParent(ctx, tracing.ParseParent(os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE")))
}

// remote returns the server that the flags and the config name, if they name one.
func (s *session) remote(cfg *config.Config) (address string, timeout time.Duration, ok bool) {
	configured := cfg.Client.Target
	namesServer := s.url != "" || configured.Kind == config.RPCHTTP
	if s.local || !namesServer {
		return "", 0, false
	}
	configuredTimeout := time.Duration(configured.TimeoutSeconds * float64(time.Second))
	return cmp.Or(s.url, configured.URL), cmp.Or(s.timeout, configuredTimeout, defaultTimeout), true
}

// aimAtServer is for an operation that means nothing in this process. If no server is named, it names the config's own.
func (s *session) aimAtServer() error {
	if s.local {
		return s.usagef("this is for a running server; a local command reads the config each time")
	}
	cfg, err := s.config()
	if err != nil {
		return err
	}
	if _, _, isRemote := s.remote(cfg); isRemote {
		return nil
	}
	for _, t := range cfg.Server.Transports {
		isPlainRPC := t.Kind == config.RPCHTTP && cfg.Server.TLS == (config.TLS{})
		if isPlainRPC && config.IsLoopback(t.Host) && *t.Port != 0 {
			s.url = "http://" + net.JoinHostPort(t.Host, strconv.Itoa(*t.Port)) + t.Path
			return nil
		}
	}
	return s.usagef("name the server with --url, or send its process SIGHUP")
}

// openLocal runs the engine in this process. The user is an admin there, as anyone who can open the store is.
func openLocal(ctx context.Context, cfg *config.Config, opts server.Options) (*target, error) {
	if err := refuseStrayStore(cfg); err != nil {
		return nil, err
	}
	opts.Logger = slog.New(slog.NewTextHandler(stderrOverProgress{}, &slog.HandlerOptions{Level: slog.LevelWarn}))
	opened, err := server.Open(ctx, cfg, opts)
	if err != nil {
		return nil, err
	}
	return &target{
		Invoker: opened.API(),
		files:   localFiles{files: opened.Files()},
		ctx:     core.WithPrincipal(ctx, core.Principal{Name: userName(), Role: core.Admin}),
		local:   true,
		token:   adminToken,
		close:   sync.OnceValue(func() error { return opened.Close(ctx) }),
	}, nil
}

// configForStore is the config, for a command that opens its store whatever the target.
func (s *session) configForStore() (*config.Config, error) {
	cfg, err := s.config()
	if err != nil {
		return nil, err
	}
	if err := refuseStrayStore(cfg); err != nil {
		return nil, err
	}
	return cfg, nil
}

// refuseStrayStore keeps a command in a project's subfolder from making an empty store there.
func refuseStrayStore(cfg *config.Config) error {
	root := cfg.Server.Store.Root
	if cfg.Path != "" || exists(root) {
		return nil
	}
	above := configAbove(filepath.Dir(root))
	if above == "" {
		return nil
	}
	return fmt.Errorf("this folder has no config and no store, but a folder above has a project: "+
		"use %s, or start a project here with wf init", shellJoin("--config", above))
}

// configAbove returns the nearest config in the folders that hold dir, or "".
func configAbove(dir string) string {
	for dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if candidate := filepath.Join(dir, "wf.config.json"); exists(candidate) {
			return candidate
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "local"
}
