package gateway

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

// signIn returns the headers that a browser would send afterwards.
func (r *replica) signIn() (headers []string) {
	a := r.call("POST /admin/api/session", `{"token":"`+adminSecret+`"}`)
	cookie := must(http.ParseSetCookie(a.header.Get("Set-Cookie")))
	return []string{"Cookie", cookie.Name + "=" + cookie.Value, csrfHeader, fmt.Sprint(a.member("csrf"))}
}

func (r *replica) accepts(headers []string) bool {
	return r.call("GET /v1/guard_config", "", headers...).status == http.StatusOK
}

func TestASessionNeedsBothItsHalves(t *testing.T) {
	r := start(t, Options{})
	if a := r.call("POST /admin/api/session", `{"token":"`+scoringSecret+`"}`); a.status != http.StatusUnauthorized || a.header.Get("Set-Cookie") != "" {
		t.Errorf("the scoring token signs in: %+v", a)
	}
	a := r.call("POST /admin/api/session", `{"token":"`+adminSecret+`"}`)
	cookie, csrf := must(http.ParseSetCookie(a.header.Get("Set-Cookie"))), fmt.Sprint(a.member("csrf"))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.MaxAge != 12*60*60 {
		t.Errorf("the cookie is %s", cookie)
	}
	_, otherCSRF := r.halves(newSession(time.Now().Add(time.Hour)))
	oldCookie, oldCSRF := r.halves(newSession(time.Now().Add(-time.Second)))
	for _, route := range adminRoutes() {
		for _, halves := range [][2]string{{cookie.Value, ""}, {"", csrf}, {cookie.Value, otherCSRF}, {oldCookie, oldCSRF}, {"9" + oldCookie, oldCSRF}} {
			if a := r.call(route, "{}", "Cookie", cookie.Name+"="+halves[0], csrfHeader, halves[1]); a.status != http.StatusUnauthorized {
				t.Errorf("%s with %q: %d", route, halves, a.status)
			}
		}
	}
	if !start(t, Options{}).accepts(r.signIn()) {
		t.Error("another replica refuses the session")
	}
}

func TestSigningOutEndsThatSessionOnEveryReplica(t *testing.T) {
	dir := t.TempDir()
	open := func() *replica { return start(t, Options{Store: must(store.OpenFolder(dir))}) }
	first, second := open(), open()
	ended, other := first.signIn(), first.signIn()
	// Whoever has only the cookie cannot end the session either.
	if first.call("DELETE /admin/api/session", "", ended[:2]...); !second.accepts(ended) {
		t.Fatal("the session has ended early")
	}
	if a := first.call("DELETE /admin/api/session", "", ended...); a.status != http.StatusNoContent {
		t.Fatalf("signing out: %+v", a)
	}
	for _, r := range []*replica{second, first, open()} {
		for _, route := range adminRoutes() {
			if a := r.call(route, "{}", ended...); a.status != http.StatusUnauthorized {
				t.Errorf("%s: %d", route, a.status)
			}
		}
		if !r.accepts(other) {
			t.Error("another session has ended too")
		}
	}
}

func TestASignOutOutlastsTheStore(t *testing.T) {
	redis := gatewaytest.StartRedis(t)
	open := func() *replica { return start(t, Options{Store: must(store.OpenRedis(redis.URL))}) }
	r := open()
	before, during, live := r.signIn(), r.signIn(), r.signIn()
	r.call("DELETE /admin/api/session", "", before...)
	redis.Kill()
	if a := r.call("DELETE /admin/api/session", "", during...); a.status != http.StatusServiceUnavailable || r.accepts(before) || r.accepts(during) || !r.accepts(live) {
		t.Errorf("while the store is down: %+v", a)
	}
	redis.Restart()
	fresh := open()
	fresh.eventually("a new replica knows of both", func() bool { return fresh.accepts(live) && !fresh.accepts(before) && !fresh.accepts(during) })
}
