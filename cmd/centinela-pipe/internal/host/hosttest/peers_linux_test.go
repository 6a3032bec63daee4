package hosttest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serveNotes is an MCP server over the files of the folder that it is given.
func serveNotes() error {
	type note struct {
		Name string `json:"name"`
	}
	dir := os.Args[2]
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	for name, fails := range map[string]bool{"get_note": false, "get_failure": true} {
		tool := &mcp.Tool{Name: name, Description: "Returns a note.", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		mcp.AddTool(server, tool, func(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
			text, err := os.ReadFile(filepath.Join(dir, in.Name))
			return &mcp.CallToolResult{IsError: fails, Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
		})
	}
	return server.Run(context.Background(), &mcp.StdioTransport{})
}

// siteName is loopback in the jail.
const siteName = "docs.example"

// serveSite serves the outside folder over TLS, which some hosts insist on, and
// returns its address.
func (s *sandbox) serveSite() string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.check(err)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{siteName}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	template.Subject.CommonName = siteName
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.check(err)
	s.write(s.home+"/site.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	s.env = append(s.env, "NODE_EXTRA_CA_CERTS="+s.home+"/site.pem", "SSL_CERT_FILE="+s.home+"/site.pem")

	site := httptest.NewUnstartedServer(http.FileServer(http.Dir(s.outside)))
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	site.StartTLS()
	s.Cleanup(site.Close)
	return fmt.Sprintf("https://%s:%d", siteName, site.Listener.Addr().(*net.TCPAddr).Port)
}
