package server

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"

	"github.com/wf/wf/core/diag"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/server/internal/access"
)

// site is a listener, with the transports that share it.
type site struct {
	address    string
	listener   net.Listener
	transports []config.Transport
}

type sites []*site

// listen binds every address of a resolved config, or none.
func listen(cfg *config.Config) (bound sites, err error) {
	if problems := exposed(cfg); problems != nil {
		return nil, cfg.Refusal(problems)
	}
	for _, t := range cfg.Server.Transports {
		address := net.JoinHostPort(t.Host, strconv.Itoa(*t.Port))
		if i := slices.IndexFunc(bound, func(s *site) bool { return s.address == address }); i >= 0 {
			bound[i].transports = append(bound[i].transports, t)
			continue
		}
		listener, err := net.Listen("tcp", address)
		if err != nil {
			bound.close()
			return nil, cannotListen(address, err)
		}
		bound = append(bound, &site{address, listener, []config.Transport{t}})
	}
	return bound, nil
}

func exposed(cfg *config.Config) (problems []diag.Diagnostic) {
	for i, t := range cfg.Server.Transports {
		if !access.IsLoopback(t.Host) {
			problems = append(problems, diag.Problem(diag.InvalidConfig, fmt.Sprintf("/server/transports/%d/host", i),
				"%q is not a loopback address, and callers are not authenticated; use 127.0.0.1, ::1 or localhost", t.Host))
		}
	}
	return problems
}

func cannotListen(address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf(`can't listen on %s: %w; stop what has the port, or set another "port" in server.transports`, address, err)
}

func (all sites) close() {
	for _, s := range all {
		_ = s.listener.Close() // An http.Server may have closed it already.
	}
}

func (all sites) urls() (urls []string) {
	for _, s := range all {
		for _, t := range s.transports {
			urls = append(urls, "http://"+s.listener.Addr().String()+t.Path)
		}
	}
	return urls
}
