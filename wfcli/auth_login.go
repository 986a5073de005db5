package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/internal/weburl"
	"github.com/wf/wf/wfcli/internal/object"
)

func loginCommand() *cli.Command {
	return &cli.Command{
		Usage:     "Log in to an HTTP API or an MCP server that has OAuth, in a browser.",
		ArgsUsage: "SOURCE",
		Action:    action((*session).login),
		Flags: append(browserFlags("a client that is registered with the provider (default for an MCP server: register one)"),
			newValueFlag("scopes", "SCOPES", "separated by spaces or commas (default: those that the source asks for)"),
			newValueFlag("auth-url", "URL", "the provider's authorization endpoint (default: the source's own)"),
			newValueFlag("token-url", "URL", "the provider's token endpoint (default: the source's own)"),
		),
	}
}

// browserFlags are those of each command that logs in through a browser.
func browserFlags(clientUsage string) []cli.Flag {
	return []cli.Flag{
		newValueFlag("client-id", "ID", clientUsage),
		newValueFlag("client-secret-file", "FILE", "that client's secret; - is standard input"),
		newValueFlag("redirect-uri", "URL", "where to await the browser (default: http://127.0.0.1:<any port>/callback)"),
		&cli.BoolFlag{Name: "no-browser", Usage: "only print the address to visit", DisableDefaultText: true},
	}
}

// login calls auth.login twice: for the address to visit, and then with the
// callback that the browser brings back. The browser comes back to this
// process, since the server may be on another machine.
func (s *session) login() error {
	if s.cli.NArg() != 1 {
		return s.usagef("'%s' takes one SOURCE", s.cli.Command.HelpName)
	}
	source := s.cli.Args().First()
	secret, err := s.clientSecret()
	if err != nil {
		return err
	}
	listener, redirect, err := s.listenForBrowser()
	if err != nil {
		return err
	}
	defer listener.Close()
	return s.withTarget(nil, func(ctx context.Context, t *target) (json.RawMessage, error) {
		started, err := t.call("auth.login", fields{
			"source":        source,
			"redirect_uri":  redirect,
			"client_id":     s.cli.String("client-id"),
			"client_secret": secret,
			"scopes":        splitList(s.cli.String("scopes")),
			"auth_url":      s.cli.String("auth-url"),
			"token_url":     s.cli.String("token-url"),
		})
		if err != nil {
			return nil, err
		}
		// The address is handed to a program, which would open a file or an app for another scheme.
		visit, err := url.Parse(object.Parse(started).Text("url"))
		if err != nil || !weburl.IsHTTP(visit) {
			return nil, errors.New("the server gave no web address to visit")
		}
		s.sendToBrowser(visit.String())
		finish := func(query string) (json.RawMessage, error) {
			return t.call("auth.login", fields{"source": source, "callback": redirect + "?" + query})
		}
		return awaitBrowser(ctx, listener, visit.Query().Get("state"), finish)
	})
}

// clientSecret returns "" if none was given.
func (s *session) clientSecret() (string, error) {
	path := s.cli.String("client-secret-file")
	if path == "" {
		return "", nil
	}
	f, err := s.readFile(path)
	if err != nil {
		return "", err
	}
	secret := f.onlyWord()
	if secret == "" {
		return "", fmt.Errorf("%s must hold the client's secret and nothing else", f.name)
	}
	return secret, nil
}

// listenForBrowser listens at --redirect-uri, or else on a free loopback port.
func (s *session) listenForBrowser() (listener net.Listener, redirect string, err error) {
	redirect = s.cli.String("redirect-uri")
	if redirect == "" {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, "", err
		}
		return listener, fmt.Sprintf("http://%s/callback", listener.Addr()), nil
	}
	u, err := url.Parse(redirect)
	if err != nil || !isLoopbackRedirect(u) {
		return nil, "", s.usagef("--redirect-uri must be a loopback address with a port, " +
			"such as http://127.0.0.1:8976/callback")
	}
	listener, err = net.Listen("tcp", u.Host)
	if err != nil {
		return nil, "", err
	}
	return listener, redirect, nil
}

func isLoopbackRedirect(u *url.URL) bool {
	canListen := weburl.IsLoopbackHTTP(u) && u.Port() != ""
	return canListen && u.RawQuery == ""
}
