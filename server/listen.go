package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

// site is a listener, with the transports that share it.
type site struct {
	host, address string
	listener      net.Listener
	transports    []config.Transport
}

// sites is all that a server listens on, and what protects it.
type sites struct {
	all    []*site
	policy access.Policy
	// tls is nil for plain HTTP.
	tls *tls.Config
}

// listen binds every address of a resolved config, or none.
func listen(cfg *config.Config, log *slog.Logger) (*sites, error) {
	bound, problems := protect(cfg, log)
	if problems != nil {
		return nil, cfg.Refusal(problems)
	}
	for _, t := range cfg.Server.Transports {
		if err := bound.add(t, log); err != nil {
			bound.close()
			return nil, err
		}
	}
	return bound, nil
}

// protect reads the tokens and the TLS files, which only a process that listens needs.
func protect(cfg *config.Config, log *slog.Logger) (*sites, []diag.Diagnostic) {
	policy, problems := access.FromEnv(cfg.Server.Access)
	for i, t := range cfg.Server.Transports {
		if !policy.NeedsToken() && !config.IsLoopback(t.Host) {
			problems = append(problems, diag.Problem(diag.InvalidConfig, fmt.Sprintf("/server/transports/%d/host", i),
				"%q is not a loopback address, and callers are not authenticated; list tokens in server.access.tokens, or use 127.0.0.1", t.Host))
		}
	}
	bound := &sites{policy: policy}
	if cfg.Server.TLS != (config.TLS{}) {
		var err error
		if bound.tls, err = access.TLS(cfg.Server.TLS, log); err != nil {
			problems = append(problems, diag.Problem(diag.InvalidConfig, "/server/tls", "can't use the certificate and its key: %v", err))
		}
	}
	return bound, problems
}

func (b *sites) add(t config.Transport, log *slog.Logger) error {
	address := net.JoinHostPort(t.Host, strconv.Itoa(*t.Port))
	if i := slices.IndexFunc(b.all, func(s *site) bool { return s.address == address }); i >= 0 {
		b.all[i].transports = append(b.all[i].transports, t)
		return nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return cannotListen(address, err)
	}
	if b.tls != nil {
		listener = tls.NewListener(listener, b.tls)
	} else if !config.IsLoopback(t.Host) {
		log.Warn("tokens cross the network in the clear; set server.tls unless a proxy or the network encrypts them", "address", address)
	}
	b.all = append(b.all, &site{t.Host, address, listener, []config.Transport{t}})
	return nil
}

func cannotListen(address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf(`can't listen on %s: %w; stop what has the port, or set another "host" or "port" in server.transports`, address, err)
}

func (b *sites) close() {
	for _, s := range b.all {
		_ = s.listener.Close() // An http.Server may have closed it already.
	}
}

func (b *sites) urls() (urls []string) {
	scheme := "http://"
	if b.tls != nil {
		scheme = "https://"
	}
	for _, s := range b.all {
		_, port, _ := net.SplitHostPort(s.listener.Addr().String()) // A TCP address has both.
		for _, t := range s.transports {
			urls = append(urls, scheme+net.JoinHostPort(s.host, port)+t.Path)
		}
	}
	return urls
}
