package wfcli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/wf/wf/wfcli/internal/view"
)

// browserTimeout is how long the user has to log in.
const browserTimeout = 10 * time.Minute

// sendToBrowser prints the address in any case, since a browser may not open.
func (s *session) sendToBrowser(address string) {
	fmt.Fprintf(os.Stderr, "To log in, visit:\n\n  %s\n\nWaiting for the browser; Ctrl-C stops.\n", view.Line(address))
	if s.cli.Bool("no-browser") {
		return
	}
	words := append(browserCommand(), address)
	browser := exec.Command(words[0], words[1:]...)
	if err := browser.Start(); err == nil {
		_ = browser.Process.Release() // It may outlive this command.
	}
}

// browserCommand returns $BROWSER, or else the system's program that opens an address.
func browserCommand() []string {
	if words := strings.Fields(os.Getenv("BROWSER")); len(words) > 0 {
		return words
	}
	switch runtime.GOOS {
	case "darwin":
		return []string{"open"}
	case "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	return []string{"xdg-open"}
}

// finishLogin takes the query that the browser came back with, and returns the command's reply.
type finishLogin func(query string) (json.RawMessage, error)

// callbackPage is the page that the provider sends the browser back to.
type callbackPage struct {
	// state tells this login's request from any other.
	state  string
	finish finishLogin

	once sync.Once
	// done is closed when reply and err are set.
	done  chan struct{}
	reply json.RawMessage
	err   error
}

// ServeHTTP finishes the login on the first request that has its state, and tells the browser how that went.
func (p *callbackPage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("state") != p.state {
		http.Error(w, "This is not the answer to wf's login.", http.StatusBadRequest)
		return
	}
	p.once.Do(func() {
		p.reply, p.err = p.finish(r.URL.RawQuery)
		close(p.done)
	})
	if p.err != nil {
		http.Error(w, "The login failed. The terminal says why.", http.StatusBadGateway)
		return
	}
	fmt.Fprintln(w, "You are logged in, and can close this page.")
}

// awaitBrowser serves the callback page until the login is finished, ctx ends or browserTimeout has passed.
func awaitBrowser(
	ctx context.Context, listener net.Listener, state string, finish finishLogin,
) (json.RawMessage, error) {
	page := &callbackPage{state: state, finish: finish, done: make(chan struct{})}
	pageServer := &http.Server{Handler: page, ReadHeaderTimeout: time.Minute}
	go func() { _ = pageServer.Serve(listener) }()
	defer func() {
		// A browser keeps spare connections open, which Shutdown would wait for.
		grace, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = pageServer.Shutdown(grace)
	}()
	select {
	case <-page.done:
		return page.reply, page.err
	case <-ctx.Done():
		return nil, errors.New("the login was stopped")
	case <-time.After(browserTimeout):
		return nil, fmt.Errorf("the browser did not come back within %v", browserTimeout)
	}
}
