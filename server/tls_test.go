package server_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/wf/wf/server"
)

const withTLS = anyPort + `, "tls": {"cert_file": "cert.pem", "key_file": "key.pem"}`

// selfSigned returns the PEM files of a new pair, by name, and makes trusted trust it.
func selfSigned(serial int64, trusted *x509.CertPool) map[string][]byte {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	trusted.AppendCertsFromPEM(cert)
	return map[string][]byte{"cert.pem": cert, "key.pem": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})}
}

func install(t *testing.T, dir string, pair map[string][]byte, names ...string) {
	for _, name := range names {
		if err := os.WriteFile(filepath.Join(dir, name), pair[name], 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestARenewedCertificateNeedsNoRestart(t *testing.T) {
	dir, trusted := t.TempDir(), x509.NewCertPool()
	install(t, dir, selfSigned(1, trusted), "cert.pem", "key.pem")
	renewed := selfSigned(2, trusted)
	r := start(t, configIn(t, dir, withTLS))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true, ForceAttemptHTTP2: true}}
	wantSerial := func(want int64) {
		t.Helper()
		response, err := client.Post(r.urls[0], "application/json", strings.NewReader(askStatus))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if got := response.TLS.PeerCertificates[0].SerialNumber.Int64(); got != want || !strings.Contains(string(must(io.ReadAll(response.Body))), `"version"`) {
			t.Errorf("%s with certificate %d, want %d", response.Status, got, want)
		}
	}
	wantSerial(1)
	install(t, dir, renewed, "cert.pem")
	wantSerial(1)
	wantSerial(1)
	if warnings := r.log.lines("the TLS files have changed and can't be used; the last good pair is served"); len(warnings) != 1 {
		t.Errorf("half a renewal gave the warnings %v", warnings)
	}
	install(t, dir, renewed, "key.pem")
	wantSerial(2)
	if status, text := send(t, http.MethodGet, strings.Replace(r.base(), "https", "http", 1)+"/healthz", ""); status != http.StatusBadRequest || !strings.Contains(text, "HTTPS") {
		t.Errorf("plain HTTP: %d %s", status, text)
	}
}

func TestBadTLSFilesStopAServer(t *testing.T) {
	dir, trusted := t.TempDir(), x509.NewCertPool()
	cfg := configIn(t, dir, withTLS)
	install(t, dir, selfSigned(1, trusted), "cert.pem")
	for _, want := range []string{"key.pem", "does not match"} {
		if problems := server.Validate(t.Context(), cfg); len(problems) != 1 {
			t.Fatal(problems)
		}
		if err := server.Run(t.Context(), cfg, io.Discard); err == nil || !strings.Contains(err.Error(), ":2: /server/tls: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		install(t, dir, selfSigned(2, trusted), "key.pem")
	}
}
