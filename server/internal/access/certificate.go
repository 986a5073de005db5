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
	k := &keeper{files: files}
	if err := k.reload(); err != nil {
		return nil, err
	}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		if err := k.reload(); err != nil {
			log.Warn("the TLS files have changed and can't be used; the last good pair is served", "error", err)
		}
		return k.pair, nil
	}}, nil
}

type keeper struct {
	files config.TLS

	mu   sync.Mutex
	seen [2]string
	pair *tls.Certificate
}

// reload gives an error only once for the same content.
func (k *keeper) reload() error {
	cert, certErr := os.ReadFile(k.files.CertFile)
	key, keyErr := os.ReadFile(k.files.KeyFile)
	content := [2]string{string(cert), string(key)}
	if k.pair != nil && content == k.seen {
		return nil
	}
	k.seen = content
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err == nil {
		k.pair = &pair
	}
	return err
}
