// Package origin keeps credentials where they belong: with one server, and off
// the network unless it is encrypted.
package origin

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// IsLoopback reports whether u is on this machine.
func IsLoopback(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || err == nil && ip.Unmap().IsLoopback()
}

// IsSecure reports whether a credential may be sent to u.
func IsSecure(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" && IsLoopback(u) }

func same(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// ErrRedirect is the error for a redirect that a [NewClient] does not follow.
var ErrRedirect = errors.New("redirect refused")

// NewClient returns a client that follows a redirect only within the origin, and
// only if it keeps the method. It notices within a minute a peer that has vanished.
func NewClient() *http.Client {
	const patience, maxRedirects = 15 * time.Second, 5
	dialer := net.Dialer{Timeout: patience, KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: patience, Interval: patience / 3, Count: 3}}
	return &http.Client{
		Transport: &http.Transport{
			Proxy: func(r *http.Request) (*url.URL, error) {
				if IsLoopback(r.URL) {
					return nil, nil
				}
				return http.ProxyFromEnvironment(r)
			},
			DialContext: dialer.DialContext, TLSHandshakeTimeout: patience, IdleConnTimeout: time.Minute, MaxIdleConnsPerHost: 8,
			ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * patience, PingTimeout: patience},
		},
		CheckRedirect: func(r *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || !same(r.URL, via[0].URL) || r.Method != via[0].Method {
				return ErrRedirect
			}
			return nil
		},
	}
}

// Cause strips from a client's error the address, which may hold a key.
func Cause(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
