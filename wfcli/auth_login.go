package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/object"
	"github.com/wf/wf/wfcli/internal/view"
)

const browserPatience = 10 * time.Minute

func loginCommand() *cli.Command {
	return &cli.Command{
		Usage: "Log in to an MCP source that has OAuth, in a browser.", ArgsUsage: "SOURCE", Action: action((*session).login),
		Flags: []cli.Flag{
			newValueFlag("client-id", "ID", "a client that is registered with the provider (default: register one)", false),
			newValueFlag("client-secret-file", "FILE", "that client's secret; - is standard input", false),
			newValueFlag("scopes", "SCOPES", "separated by spaces or commas (default: those that the source asks for)", false),
			newValueFlag("redirect-uri", "URL", "where to await the browser (default: http://127.0.0.1:<any port>/callback)", false),
			&cli.BoolFlag{Name: "no-browser", Usage: "only print the address to visit", DisableDefaultText: true},
		},
	}
}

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
	return s.converse(nil, func(ctx context.Context, t *target) (json.RawMessage, error) {
		started, err := t.call("auth.login", fields{
			"source": source, "redirect_uri": redirect, "client_id": s.cli.String("client-id"), "client_secret": secret,
			"scopes": strings.Fields(strings.ReplaceAll(s.cli.String("scopes"), ",", " ")),
		})
		if err != nil {
			return nil, err
		}
		visit, err := url.Parse(object.Parse(started).Text("url"))
		if err != nil || visit.Scheme != "https" && visit.Scheme != "http" {
			return nil, errors.New("the server gave no web address to visit")
		}
		s.sendToBrowser(visit.String())
		return awaitBrowser(ctx, listener, visit.Query().Get("state"), func(query string) (json.RawMessage, error) {
			return t.call("auth.login", fields{"source": source, "callback": redirect + "?" + query})
		})
	})
}

func (s *session) clientSecret() (string, error) {
	path := s.cli.String("client-secret-file")
	if path == "" {
		return "", nil
	}
	_, read, err := s.readSecretFile(path)
	secret := oneWord(read.data)
	switch {
	case read.name == "":
		return "", err
	case secret == "":
		return "", fmt.Errorf("%s must hold the client's secret and nothing else", read.name)
	}
	return secret, nil
}

func (s *session) listenForBrowser() (listener net.Listener, redirect string, err error) {
	if redirect = s.cli.String("redirect-uri"); redirect == "" {
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			return nil, "", err
		}
		return listener, fmt.Sprintf("http://%s/callback", listener.Addr()), nil
	}
	u, err := url.Parse(redirect)
	if err != nil || u.Scheme != "http" || u.Port() == "" || u.RawQuery != "" || !config.IsLoopback(u.Hostname()) {
		return nil, "", s.usagef("--redirect-uri must be a loopback address with a port, such as http://127.0.0.1:8976/callback")
	}
	listener, err = net.Listen("tcp", u.Host)
	return listener, redirect, err
}

// sendToBrowser prints the address in any case, since a browser may not open.
func (s *session) sendToBrowser(address string) {
	fmt.Fprintf(os.Stderr, "To log in, visit:\n\n  %s\n\nWaiting for the browser; Ctrl-C stops.\n", view.Line(address))
	if s.cli.Bool("no-browser") {
		return
	}
	opener := strings.Fields(os.Getenv("BROWSER"))
	switch {
	case len(opener) > 0:
	case runtime.GOOS == "darwin":
		opener = []string{"open"}
	case runtime.GOOS == "windows":
		opener = []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		opener = []string{"xdg-open"}
	}
	if browser := exec.Command(opener[0], append(opener[1:], address)...); browser.Start() == nil {
		_ = browser.Process.Release() // It may outlive this command.
	}
}

// awaitBrowser calls finish for the first request that has the login's state, and tells the browser how that went.
func awaitBrowser(ctx context.Context, listener net.Listener, state string, finish func(query string) (json.RawMessage, error)) (json.RawMessage, error) {
	var reply json.RawMessage
	var err error
	var once sync.Once
	done := make(chan struct{})
	page := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the answer to wf's login.", http.StatusBadRequest)
			return
		}
		once.Do(func() {
			reply, err = finish(r.URL.RawQuery)
			close(done)
		})
		if err != nil {
			http.Error(w, "The login failed. The terminal says why.", http.StatusBadGateway)
		} else {
			fmt.Fprintln(w, "You are logged in, and can close this page.")
		}
	})}
	go func() { _ = page.Serve(listener) }()
	defer func() {
		// A browser keeps spare connections open, which Shutdown would wait for.
		grace, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = page.Shutdown(grace)
	}()
	select {
	case <-done:
		return reply, err
	case <-ctx.Done():
		return nil, errors.New("the login was stopped")
	case <-time.After(browserPatience):
		return nil, fmt.Errorf("the browser did not come back within %v", browserPatience)
	}
}
