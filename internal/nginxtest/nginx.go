//go:build unix

// Package nginxtest runs a real nginx that ends TLS, for tests of what lies before or behind a proxy.
package nginxtest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// config takes an address and the server's settings. nginx then writes only to its own folder.
const config = `
daemon off;
pid nginx.pid;
error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path temp;
	proxy_temp_path temp;
	fastcgi_temp_path temp;
	uwsgi_temp_path temp;
	scgi_temp_path temp;
	server {
		listen %s ssl http2;
		ssl_certificate tls.pem;
		ssl_certificate_key tls.pem;
		%s
	}
}
`

// Start runs nginx with TLS and HTTP/2 until the test ends, and returns its URL. The settings go into its
// server block. Without nginx the test is skipped, except in CI.
func Start(t testing.TB, certificate tls.Certificate, settings string) string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	program := find(t)

	// nginx inherits the socket, so no other test can take the port, and requests wait until it is up.
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(err)
	defer listener.Close()
	socket, err := listener.File()
	check(err)
	defer socket.Close()

	dir := t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	check(err)
	keyPair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	check(os.WriteFile(filepath.Join(dir, "tls.pem"), keyPair, 0o600))
	check(os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, config, listener.Addr(), settings), 0o600))

	cmd := exec.Command(program, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Env = []string{"NGINX=3;"}
	cmd.ExtraFiles = []*os.File{socket}
	cmd.Stderr = t.Output()
	check(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // It ends its worker first.
		_ = cmd.Wait()
	})
	// Handing the socket over has made it block, which nginx doesn't expect.
	check(syscall.SetNonblock(int(socket.Fd()), true))
	return fmt.Sprint("https://", listener.Addr())
}

func find(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/nginx")
	}
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatalf("this test needs nginx: %v", err)
	}
	if err != nil {
		t.Skipf("this test needs nginx: %v", err)
	}
	return program
}
