package gateway

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/score/remote"
)

const csrfInStorage = `localStorage["centinela.csrf:/admin"]`

func cookies(b *gatewaytest.Browser) []any {
	return b.Call("Network.getCookies", gatewaytest.Params{})["cookies"].([]any)
}

// sessionIn returns the headers that carry b's one session.
func sessionIn(b *gatewaytest.Browser) []string {
	cookie := cookies(b)[0].(gatewaytest.Params)
	return []string{"Cookie", fmt.Sprint(cookie["name"], "=", cookie["value"]), csrfHeader, fmt.Sprint(b.Eval(csrfInStorage))}
}

// awaitNoTrace waits until text is nowhere in the page, shown or not.
func awaitNoTrace(b *gatewaytest.Browser, text string) {
	b.Await(fmt.Sprintf(`![document.body.textContent, ...[...document.querySelectorAll("input, textarea")].map(e => e.value)].some(s => s.includes(%q))`, text))
}

func signingOut(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	r.edit(`"rules": {"allow": ["zanzibar in the settings"]}`)
	b := signIn(chromium.NewBrowser(t), r.url)
	other := b.NewTab()
	other.Open(r.url+"/admin", 1280)
	for _, tab := range []*gatewaytest.Browser{other, b} {
		tab.Type("#try-text", "a private note about zanzibar")
		tab.Click("#try-button")
		tab.See("#try-result", "zanzibar")
		tab.Type("#threshold", "0.6")
	}
	session := sessionIn(b)
	if !r.accepts(session) {
		t.Fatal("the session is not valid")
	}
	b.Click("#sign-out")
	b.See("#dialog", "unsaved changes will be lost")
	b.Click("#dialog-yes")
	for _, tab := range []*gatewaytest.Browser{other, b} {
		tab.See("#sign-in", "Admin token")
		awaitNoTrace(tab, "zanzibar")
	}
	if r.accepts(session) || len(cookies(b)) > 0 {
		t.Errorf("the session lives on, with the cookies %v", cookies(b))
	}
}

func aSignInExpires(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Type("#try-text", "a private note about zanzibar")
	b.Type("#threshold", "0.6")

	// The browser is given a session in its last second.
	s := newSession(time.Now().Add(time.Second))
	cookie, csrf := r.halves(s)
	b.Call("Network.setCookie", gatewaytest.Params{"url": r.url, "name": s.cookieName(), "value": cookie, "httpOnly": true})
	b.Eval(fmt.Sprintf("%s = %q", csrfInStorage, csrf))
	b.See("#sign-in", "your unsaved changes are still here")
	awaitNoTrace(b, "zanzibar")
	if shown := b.Text("#panel"); shown != "" {
		t.Errorf("the panel still shows %q", shown)
	}
	b.Type("#token", adminSecret)
	b.Press("Enter")
	b.Click("#save")
	b.See("#version", "version 2")
	r.inForce(`"threshold": 0.6`)
}

func twoGatewaysOnOneHost(t *testing.T, chromium *gatewaytest.Chromium) {
	// On ports of their own, and under one proxy's paths.
	first, second := start(t, Options{}), start(t, Options{})
	mux := http.NewServeMux()
	for prefix, r := range map[string]*replica{"/first": first, "/second": second} {
		mux.Handle(prefix+"/", http.StripPrefix(prefix, httputil.NewSingleHostReverseProxy(must(url.Parse(r.url)))))
	}
	proxy := httptest.NewServer(mux)
	t.Cleanup(proxy.Close)

	b := chromium.NewBrowser(t)
	addresses := []string{first.url, second.url, proxy.URL + "/first", proxy.URL + "/second"}
	for _, address := range addresses {
		signIn(b, address)
	}
	for _, address := range addresses {
		b.Open(address+"/admin", 1280)
		b.See("#state", "Live")
		b.Click("#sign-out")
		b.See("#sign-in", "Admin token")
	}
}

func overTLS(t *testing.T, chromium *gatewaytest.Chromium) {
	path := filepath.Join(t.TempDir(), "tls.pem")
	trust := writeCertificate(path)
	r := start(t, Options{TLS: must(reloadingTLS(path, path, slog.New(slog.DiscardHandler), 0))})
	r.url = strings.Replace(r.url, "http", "https", 1)
	b := chromium.NewBrowser(t)
	b.Call("Security.setIgnoreCertificateErrors", gatewaytest.Params{"ignore": true}) // it is self-signed
	signIn(b, r.url)
	b.See("#connect", "--gateway wss://127.0.0.1:")
	if cookie := cookies(b)[0].(gatewaytest.Params); cookie["secure"] != true || cookie["httpOnly"] != true {
		t.Errorf("the cookie is %v", cookie)
	}
	b.Type("#threshold", "0.6")
	b.Click("#save")
	b.See("#version", "version 2")
	if v := r.scorer(remote.ClientOptions{TLS: trust})("", blunt); v.Threshold != 0.6 {
		t.Errorf("a client gets %+v", v)
	}
	b.See("#flagged", "1")
	b.Click("#sign-out")
	b.See("#sign-in", "Admin token")
	if left := cookies(b); len(left) > 0 {
		t.Errorf("cookies are left: %v", left)
	}
}

// balanced returns two replicas on one Redis, and the address of a load balancer
// that gives them turns.
func balanced(t *testing.T) (replicas [2]*replica, address string) {
	redis := gatewaytest.StartRedis(t)
	for i := range replicas {
		replicas[i] = start(t, Options{Store: must(store.OpenRedis(redis.URL))})
	}
	var turn atomic.Int32
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(must(url.Parse(replicas[turn.Add(1)%2].url)))
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(server.Close)
	return replicas, server.URL
}

func onTwoReplicas(t *testing.T, chromium *gatewaytest.Chromium) {
	replicas, address := balanced(t)
	b := signIn(chromium.NewBrowser(t), address)
	b.Type(extraField, "rules:\n"+teamRule("otter", "0.9"))
	b.Click("#save")
	b.See("#save-message", "Saved. Version 2")
	b.See("#rules", "team.otter")
	for _, r := range replicas {
		r.inForce("team.otter")
		r.scorer(remote.ClientOptions{})("", harmless)
	}
	b.See("#flagged", "2")
	replicas[1].edit(`"threshold": 0.6`)
	b.See("#version", "version 3")

	session := sessionIn(b)
	b.Click("#sign-out")
	b.See("#sign-in", "Admin token")
	for i, r := range replicas {
		if r.accepts(session) {
			t.Errorf("replica %d still accepts the session", i)
		}
	}
}
