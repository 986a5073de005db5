package wfcli

import (
	"net/url"
	"os"
	"strings"

	"github.com/wf/wf/server/config"
)

// tokenKind says where the token that is sent to a server comes from.
type tokenKind int

const (
	noToken    tokenKind = iota
	userToken            // It is $WF_TOKEN.
	adminToken           // It is the file admin.token in the config's store.
)

// tokenFor returns the token for a server. It never sends the admin token off this machine.
func tokenFor(cfg *config.Config, address string) (string, tokenKind) {
	if token := tokenFromEnv(); token != "" {
		return token, userToken
	}
	if !isLoopback(address) {
		return "", noToken
	}
	if token := cfg.AdminToken(); token != "" {
		return token, adminToken
	}
	return "", noToken
}

func tokenFromEnv() string { return strings.TrimSpace(os.Getenv("WF_TOKEN")) }

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && config.IsLoopback(u.Hostname())
}
