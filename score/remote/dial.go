package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/coder/websocket"

	"centinela.example/centinela-pipe/score/remote/internal/wire"
)

// ErrPlaintext is returned by [NewClient] for a ws:// URL beyond loopback.
var ErrPlaintext = errors.New("plain ws:// beyond this machine would expose the token and every text")

// A dialer opens connections to one gateway.
type dialer struct {
	url     string
	options websocket.DialOptions
}

func newDialer(o *ClientOptions) (*dialer, error) {
	u, err := parseURL(o.URL)
	if err != nil {
		return nil, err
	}
	if strings.ContainsFunc(o.Token, func(r rune) bool { return r < ' ' || r == 0x7f }) {
		return nil, errors.New("the token holds a line break or another control character")
	}
	transport := &http.Transport{TLSClientConfig: o.TLS.Clone(), DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10}
	if u.Scheme == "ws" && !o.AllowPlaintext {
		if !isLoopback(u.Hostname()) {
			return nil, ErrPlaintext
		}
		// "localhost" is only a name, so look at what it resolved to.
		transport.DialContext = (&net.Dialer{Control: requireLoopback}).DialContext
	} else {
		transport.Proxy = http.ProxyFromEnvironment
	}
	header := http.Header{}
	if o.Token != "" {
		header.Set("Authorization", "Bearer "+o.Token)
	}
	return &dialer{u.String(), websocket.DialOptions{
		HTTPHeader:   header,
		Subprotocols: []string{wire.Subprotocol},
		HTTPClient: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}}, nil
}

// parseURL never quotes raw in its errors, since it may hold a password.
func parseURL(raw string) (*url.URL, error) {
	const example = "such as ws://127.0.0.1:8787/v1/score or wss://gateway.example/v1/score"
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Hostname() == "" {
		return nil, fmt.Errorf("want a URL %s", example)
	}
	switch u.Scheme {
	case "ws", "http":
		u.Scheme = "ws"
	case "wss", "https":
		u.Scheme = "wss"
	default:
		return nil, fmt.Errorf("want a ws:// or wss:// URL, %s", example)
	}
	if u.User != nil {
		return nil, errors.New("the URL holds a user or password; give the token apart from it")
	}
	if u.Path == "" || u.Path == "/" {
		u.Path = "/v1/score"
	}
	return u, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

func requireLoopback(_, address string, _ syscall.RawConn) error {
	if to, err := netip.ParseAddrPort(address); err != nil || !to.Addr().IsLoopback() {
		return ErrPlaintext
	}
	return nil
}

// dial connects and waits for the server's hello. The failure is "" on success.
func (d *dialer) dial(ctx context.Context) (*websocket.Conn, wire.Limits, Failure) {
	ws, response, err := websocket.Dial(ctx, d.url, &d.options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, wire.Limits{}, dialFailure(response, err)
	}
	ws.SetReadLimit(wire.MaxReply)
	failure := ErrProtocol
	if ws.Subprotocol() == wire.Subprotocol {
		_, message, err := ws.Read(ctx)
		hello, _ := wire.ParseReply(message)
		switch {
		case err != nil:
			failure = dialFailure(nil, err)
		case hello.Type == wire.TypeHello:
			return ws, *hello.Limits, ""
		}
	}
	_ = ws.CloseNow()
	return nil, wire.Limits{}, failure
}

func dialFailure(response *http.Response, err error) Failure {
	if response == nil {
		switch {
		case errors.As(err, new(*tls.CertificateVerificationError)):
			return ErrCertificate
		case errors.Is(err, context.DeadlineExceeded):
			return ErrTimeout
		}
		return ErrUnreachable
	}
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return ErrUnauthorized
	case status == http.StatusTooManyRequests:
		return ErrTooManyConnections
	case status == http.StatusServiceUnavailable:
		return ErrNotReady
	case status/100 == 3:
		return ErrRedirected
	case status/100 == 5:
		return ErrUnreachable
	}
	return ErrProtocol
}
