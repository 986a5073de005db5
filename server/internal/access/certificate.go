package access

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"sync"

	"github.com/wf/wf/server/config"
)

// TLS returns settings that read the files again for each handshake, so that a
// renewed pair needs no restart. While the files make no pair, as in the
// middle of a renewal, the last good one is served.
func TLS(files config.TLS, log *slog.Logger) (*tls.Config, error) {
	loader := &certificateLoader{files: files, log: log}
	if err := loader.reload(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: loader.current}, nil
}

// certificateLoader keeps the last good pair of a certificate and its key.
type certificateLoader struct {
	files config.TLS
	log   *slog.Logger

	mu sync.Mutex
	// lastRead is the content of both files, whether or not it made a pair.
	lastRead [2]string
	pair     *tls.Certificate
}

func (l *certificateLoader) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.reload(); err != nil {
		l.log.Warn("the TLS files have changed and can't be used; the last good pair is served", "error", err)
	}
	return l.pair, nil
}

// reload returns an error only once for the same content, so that not every handshake logs it.
func (l *certificateLoader) reload() error {
	cert, certErr := os.ReadFile(l.files.CertFile)
	key, keyErr := os.ReadFile(l.files.KeyFile)
	content := [2]string{string(cert), string(key)}
	if l.pair != nil && content == l.lastRead {
		return nil
	}
	l.lastRead = content
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return err
	}
	l.pair = &pair
	return nil
}
