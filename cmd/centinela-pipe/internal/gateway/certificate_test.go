package gateway

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/score/remote"
)

// writeCertificate writes a new certificate and its key to path, and returns a
// client's settings that trust it alone.
func writeCertificate(path string) *tls.Config {
	private := must(ecdsa.GenerateKey(elliptic.P256(), nil)) // browsers take no Ed25519
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(nil, template, template, private.Public(), private))})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
	must(0, os.WriteFile(path, append(key, certificate...), 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	return &tls.Config{RootCAs: roots}
}

func TestTLSFollowsARenewedCertificate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "tls.pem")
	trust := writeCertificate(path)
	r := start(t, Options{TLS: must(reloadingTLS(path, path, slog.New(slog.DiscardHandler), 0))})
	r.url = strings.Replace(r.url, "http", "wss", 1)
	for _, change := range []func(){
		func() {},
		func() { trust = writeCertificate(path) },
		func() { must(0, os.WriteFile(path, []byte("half written"), 0o600)) },
	} {
		change()
		if v := r.scorer(remote.ClientOptions{TLS: trust})("", blunt); v.Score < v.Threshold {
			t.Errorf("got %+v", v)
		}
	}
}
