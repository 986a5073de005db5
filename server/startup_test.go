package server_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/wf/wf/internal/harness"
	"github.com/wf/wf/server"
	"github.com/wf/wf/server/config"
)

// waysToServe each serve a config until ctx ends. wf serve and wf-rpc-server call Run.
var waysToServe = map[string]func(context.Context, *config.Config) error{
	"Run": func(ctx context.Context, cfg *config.Config) error { return server.Run(ctx, cfg, io.Discard) },
	"Serve": func(ctx context.Context, cfg *config.Config) error {
		s, err := server.Open(ctx, cfg, server.Options{Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return err
		}
		defer s.Close(context.Background())
		return s.Serve(ctx, nil)
	},
}

// onFreePort returns a config with one transport and these other members, and its address.
func onFreePort(t *testing.T, members string) (*config.Config, string) {
	port := harness.FreePort(t)
	cfg := configIn(t, t.TempDir(), fmt.Sprintf(`"transports": [{"kind": "rpc_http", "port": %d}]%s`, port, members))
	return cfg, fmt.Sprintf("127.0.0.1:%d", port)
}

func isOpen(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return false
	}
	conn.Close()
	return true
}

// startUntilTheToken starts a server, and returns while it waits to write its admin
// token. It goes on after proceed, and gives its result on ended.
func startUntilTheToken(ctx context.Context, t *testing.T, way string, cfg *config.Config) (proceed func(), ended <-chan error) {
	if err := os.MkdirAll(filepath.Dir(cfg.AdminTokenPath()), 0o700); err != nil {
		t.Fatal(err)
	}
	lock := flock.New(cfg.AdminTokenPath() + ".lock")
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	result := make(chan error, 1)
	go func() { result <- waysToServe[way](ctx, cfg) }()
	awaitStacks(t, "access.EnsureToken", true)
	return func() { lock.Close() }, result
}

func TestWhoeverCanConnectFindsTheAdminToken(t *testing.T) {
	for way := range waysToServe {
		t.Run(way, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			defer stop()
			cfg, address := onFreePort(t, "")
			proceed, ended := startUntilTheToken(ctx, t, way, cfg)
			if isOpen(address) {
				t.Error("the port is open before the token is written")
			}
			proceed()
			harness.Eventually(t, "the port to open", func() bool { return isOpen(address) })
			if cfg.AdminToken() == "" {
				t.Error("the port is open, and there is no token")
			}
			stop()
			if err := <-ended; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestARefusedConfigNeverOpensThePort(t *testing.T) {
	// A source is refused last of all, when the store is already open.
	const badSource = `, "sources": [{"kind": "none", "id": "s"}]`
	const badTLS = `, "tls": {"cert_file": "none.pem", "key_file": "none.pem"}`
	for way, serve := range waysToServe {
		for at, members := range map[string]string{"/server/sources/0": badSource, "/server/tls": badTLS} {
			cfg, address := onFreePort(t, members)
			ended := make(chan error, 1)
			go func() { ended <- serve(t.Context(), cfg) }()
			opened := false
			for len(ended) == 0 && !opened {
				opened = isOpen(address)
			}
			if opened {
				t.Fatalf("%s opened the port despite %s", way, at)
			}
			if err := <-ended; err == nil || !strings.Contains(err.Error(), at) {
				t.Errorf("%s: got %v, want a problem at %s", way, err, at)
			}
		}
	}
}

func TestASecondServerLeavesTheFirstOnesTokenAlone(t *testing.T) {
	cfg, address := onFreePort(t, "")
	first := start(t, cfg)
	wantBusy := func() {
		t.Helper()
		for way, serve := range waysToServe {
			if err := serve(t.Context(), cfg); err == nil || !strings.HasPrefix(err.Error(), "can't listen on "+address) {
				t.Errorf("%s: got %v", way, err)
			}
		}
	}
	token := cfg.AdminToken()
	wantBusy()
	if cfg.AdminToken() != token {
		t.Error("the token was replaced")
	}

	// A new file would hold a token that the first server doesn't know.
	if err := os.Remove(cfg.AdminTokenPath()); err != nil {
		t.Fatal(err)
	}
	wantBusy()
	if cfg.AdminToken() != "" {
		t.Error("a token was written")
	}
	invoke(t, first.rpc(token), "auth.list", "{}")
}

func TestAServerThatLosesItsPortWhileStartingTouchesNoRun(t *testing.T) {
	cfg, address := onFreePort(t, "")
	proceed, ended := startUntilTheToken(t.Context(), t, "Run", cfg)
	awaitStacks(t, "wf/core/internal/", false) // There is no scheduler yet, to adopt a run or fire a trigger.
	taken := must(net.Listen("tcp", address))
	defer taken.Close()
	proceed()
	if err := <-ended; err == nil || !strings.HasPrefix(err.Error(), "can't listen on "+address) {
		t.Errorf("got %v", err)
	}
}

func TestEveryKindOfAddressIsCheckedBeforeTheStoreIsOpened(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1", "0.0.0.0", "::"} {
		t.Run(host, func(t *testing.T) {
			loopback := "127.0.0.1"
			if strings.Contains(host, ":") {
				loopback = "::1"
			}
			if !config.IsLoopback(host) && runtime.GOOS != "linux" {
				t.Skip("only Linux refuses every address for a port that one address has")
			}
			taken, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
			if err != nil {
				t.Skipf("this machine lacks the address: %v", err)
			}
			defer taken.Close()
			dir := t.TempDir()
			address := url.URL{Host: taken.Addr().String()}
			transports := fmt.Sprintf(`"transports": [{"kind": "rpc_http", "host": %q, "port": %s}],`, host, address.Port())
			err = server.Run(t.Context(), configIn(t, dir, transports+team(t, "")), io.Discard)
			if err == nil || !strings.Contains(err.Error(), "can't listen on ") || !strings.Contains(err.Error(), "bind: ") {
				t.Errorf("got %v", err)
			}
			wantOnlyTheConfig(t, dir)
		})
	}
}
