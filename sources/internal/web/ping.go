package web

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/wf/wf/internal/weburl"
)

const pingTimeout = 10 * time.Second

// Ping opens a connection to the server of an http or https URL, and closes it without a request.
// It returns what it has checked, in words for a person. Its error may name the host.
func Ping(ctx context.Context, address *url.URL) (checked string, err error) {
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: address})
	if err != nil {
		return "", err
	}
	if proxy != nil {
		return "its settings, but not its server, which is reached through a proxy", nil
	}
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if address.Scheme == "https" {
		dial = new(tls.Dialer).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(address.Hostname(), weburl.Port(address)))
	if err != nil {
		return "", fmt.Errorf("its server takes no connection: %w", err)
	}
	_ = conn.Close() // Nothing was sent.
	return "its settings, and that its server takes a connection; " +
		"no request was sent, so the server has seen neither the path nor a credential", nil
}
