package wfcli

import (
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/wf/wf/rpcfront"
	"github.com/wf/wf/server/config"
	"github.com/wf/wf/wfcli/internal/logins"
)

// tokenKind says where the token that is sent to a server comes from.
type tokenKind int

const (
	noToken    tokenKind = iota
	userToken            // It is $WF_TOKEN.
	loginToken           // It is the one that "wf login" keeps.
	adminToken           // It is the file admin.token in the config's store.
)

// tokenFor returns the token for a server. It never sends the admin token off this machine.
// A login's token changes, so clientOptions fetches that for each request.
func tokenFor(cfg *config.Config, address string) (string, tokenKind) {
	if token := tokenFromEnv(); token != "" {
		return token, userToken
	}
	if logins.For(address).Exists() {
		return "", loginToken
	}
	if !isLoopback(address) {
		return "", noToken
	}
	if token := cfg.AdminToken(); token != "" {
		return token, adminToken
	}
	return "", noToken
}

// clientOptions sends the token if there is one, and otherwise that of the user's login to the server, if any.
func clientOptions(address, token string, timeout time.Duration) rpcfront.ClientOptions {
	if token != "" {
		return rpcfront.ClientOptions{Token: token, Timeout: timeout}
	}
	return rpcfront.ClientOptions{Tokens: logins.For(address), Timeout: timeout}
}

func tokenFromEnv() string { return strings.TrimSpace(os.Getenv("WF_TOKEN")) }

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && config.IsLoopback(u.Hostname())
}
