package gateway

import (
	"crypto/tls"
	"log/slog"
	"sync"
	"time"
)

// certificateCheck is how often the certificate's files are read again.
const certificateCheck = time.Minute

// TLSConfig serves the certificate in the given PEM files, and picks up a renewed
// one without a restart.
func TLSConfig(certFile, keyFile string, log *slog.Logger) (*tls.Config, error) {
	return reloadingTLS(certFile, keyFile, log, certificateCheck)
}

func reloadingTLS(certFile, keyFile string, log *slog.Logger, every time.Duration) (*tls.Config, error) {
	current, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	checked := time.Now()
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(checked) >= every {
				checked = time.Now()
				if renewed, err := tls.LoadX509KeyPair(certFile, keyFile); err == nil {
					current = renewed
				} else {
					log.Warn("cannot read the TLS certificate again; the old one stays in use", "error", err)
				}
			}
			return new(current), nil
		},
	}, nil
}
