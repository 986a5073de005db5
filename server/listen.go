package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

// endpoint is one address, with the transports that share it.
type endpoint struct {
	host       string
	address    string
	transports []config.Transport
	// listener is nil until endpoints.listen.
	listener net.Listener
}

// endpoints is all that a server listens on, and what protects it.
type endpoints struct {
	cfg    *config.Config
	logger *slog.Logger
	all    []*endpoint
	security
}

// security decides who may call a server, and whether they use TLS.
type security struct {
	policy access.Policy
	// tls is nil for plain HTTP.
	tls *tls.Config
}

// planEndpoints checks that a resolved config could be served. It opens no port and writes no file.
func planEndpoints(ctx context.Context, cfg *config.Config, logger *slog.Logger) (*endpoints, error) {
	loaded, problems := loadSecurity(cfg, logger)
	if problems != nil {
		return nil, cfg.Refusal(problems)
	}
	all := groupByAddress(cfg.Server.Transports)
	for _, e := range all {
		if err := checkBind(ctx, e.address); err != nil {
			return nil, cannotListen(e.address, err)
		}
	}
	return &endpoints{cfg: cfg, logger: logger, all: all, security: loaded}, nil
}

// loadSecurity reads the tokens and the TLS files, which only a process that listens needs.
func loadSecurity(cfg *config.Config, logger *slog.Logger) (security, []diag.Diagnostic) {
	policy, problems := access.FromEnv(cfg.Server.Access)
	for i, t := range cfg.Server.Transports {
		if !policy.NeedsToken() && !config.IsLoopback(t.Host) {
			at := fmt.Sprintf("/server/transports/%d/host", i)
			problems = append(problems, diag.Problem(diag.InvalidConfig, at,
				"%q is not a loopback address, and callers are not authenticated; "+
					"list tokens in server.access.tokens, set server.access.oidc, or use 127.0.0.1", t.Host))
		}
	}
	if cfg.Server.TLS == (config.TLS{}) {
		return security{policy: policy}, problems
	}
	tlsConfig, err := access.TLS(cfg.Server.TLS, logger)
	if err != nil {
		problems = append(problems, diag.Problem(diag.InvalidConfig, "/server/tls",
			"can't use the certificate and its key: %v", err))
	}
	return security{policy: policy, tls: tlsConfig}, problems
}

// groupByAddress keeps the order of the config.
func groupByAddress(transports []config.Transport) []*endpoint {
	var all []*endpoint
	byAddress := map[string]*endpoint{}
	for _, t := range transports {
		address := net.JoinHostPort(t.Host, strconv.Itoa(*t.Port))
		e := byAddress[address]
		if e == nil {
			e = &endpoint{host: t.Host, address: address}
			byAddress[address] = e
			all = append(all, e)
		}
		e.transports = append(e.transports, t)
	}
	return all
}

// listen opens every address, or none. It writes the admin token first, so that
// a client that waits for the port can read the token as soon as it connects.
func (es *endpoints) listen(ctx context.Context) error {
	if !es.policy.NeedsToken() {
		token, err := access.EnsureToken(ctx, es.cfg.AdminTokenPath())
		if err != nil {
			return fmt.Errorf("can't keep the admin token: %w", err)
		}
		es.policy = access.Local(token)
	}
	for _, e := range es.all {
		listener, err := net.Listen("tcp", e.address)
		if err != nil {
			es.close()
			return cannotListen(e.address, err)
		}
		if es.tls != nil {
			listener = tls.NewListener(listener, es.tls)
		} else if !config.IsLoopback(e.host) {
			es.logger.Warn("tokens cross the network in the clear; "+
				"set server.tls unless a proxy or the network encrypts them", "address", e.address)
		}
		e.listener = listener
	}
	return nil
}

func cannotListen(address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err // The OpError would repeat the address.
	}
	const advice = `stop what has the port, give wf serve another --port, or set another "host" or "port" in server.transports`
	return fmt.Errorf("can't listen on %s: %w; %s", address, err, advice)
}

func (es *endpoints) close() {
	for _, e := range es.all {
		if e.listener != nil {
			_ = e.listener.Close() // An http.Server may have closed it already.
		}
	}
}

// urls returns the URL of each transport, with the real port where the config has 0.
func (es *endpoints) urls() []string {
	scheme := "http://"
	if es.tls != nil {
		scheme = "https://"
	}
	var urls []string
	for _, e := range es.all {
		_, port, _ := net.SplitHostPort(e.listener.Addr().String()) // A TCP address has both.
		for _, t := range e.transports {
			urls = append(urls, scheme+net.JoinHostPort(e.host, port)+t.Path)
		}
	}
	return urls
}
