package gateway

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

// A panel session has two halves, both signed with the admin token's digest so
// that any replica can check them. The cookie is hidden from scripts. The CSRF
// token is kept by the page and sent in a header with every request, reads
// included: browsers share cookies between the ports of a host, so on localhost
// the cookie alone must be worth nothing. For the same reason each session's
// cookie has a name of its own, or it would replace another gateway's.
const (
	cookiePrefix = "centinela_admin_"
	csrfHeader   = "X-Centinela-Csrf"
	sessionLife  = 12 * time.Hour
)

func (g *Gateway) sign(purpose string, s session) string {
	mac := hmac.New(sha256.New, g.options.AdminToken[:])
	mac.Write([]byte(purpose + "\x00" + string(s)))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// A session is one sign-in: the Unix time of its expiry, a dash and random text.
type session string

func newSession(expiry time.Time) session {
	return session(strconv.FormatInt(expiry.Unix(), 10) + "-" + rand.Text())
}

func (s session) expiry() int64 {
	seconds, _, _ := strings.Cut(string(s), "-")
	expiry, _ := strconv.ParseInt(seconds, 10, 64)
	return expiry
}

func (s session) cookieName() string { return cookiePrefix + string(s[len(s)-8:]) }

// halves returns the value of a session's cookie, and its CSRF token.
func (g *Gateway) halves(s session) (cookie, csrf string) {
	return string(s) + "." + g.sign("cookie", s), g.sign("csrf", s)
}

// sessionOf returns the unexpired session of which r carries both halves, or "".
func (g *Gateway) sessionOf(r *http.Request) session {
	for _, given := range r.Cookies() {
		name, _, _ := strings.Cut(given.Value, ".")
		s := session(name)
		if !strings.HasPrefix(given.Name, cookiePrefix) || time.Now().Unix() >= s.expiry() {
			continue
		}
		if cookie, csrf := g.halves(s); hmac.Equal([]byte(given.Value), []byte(cookie)) && hmac.Equal([]byte(r.Header.Get(csrfHeader)), []byte(csrf)) {
			return s
		}
	}
	return ""
}

// signedIn reports whether r belongs to a session that has not ended.
func (g *Gateway) signedIn(r *http.Request) bool {
	s := g.sessionOf(r)
	if s == "" {
		return false
	}
	// A read need not wait for a store that was down a moment ago. A change must
	// not slip in just as it returns.
	if r.Method != http.MethodGet || !g.signOuts.failing.Load() {
		_ = g.signOuts.sync(r.Context()) // it logs, and the replica's copy stands
	}
	return !g.signOuts.has(string(s))
}

func setCookie(w http.ResponseWriter, r *http.Request, s session, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure would lock out a panel on plain loopback
		Name: s.cookieName(), Value: value, Path: "/", MaxAge: maxAge,
		HttpOnly: true, SameSite: http.SameSiteStrictMode,
		// The origin tells of TLS that ends at a load balancer.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

func (g *Gateway) signIn(w http.ResponseWriter, r *http.Request) {
	var form struct {
		Token string `json:"token"`
	}
	if !readJSON(w, r, &form, 4<<10) {
		return
	}
	if !g.options.AdminToken.matches(strings.TrimSpace(form.Token)) {
		g.unauthorized(w, r, adminHint)
		return
	}
	s := newSession(time.Now().Add(sessionLife))
	cookie, csrf := g.halves(s)
	setCookie(w, r, s, cookie, int(sessionLife.Seconds()))
	g.log.Info("signed in to the panel", "from", r.RemoteAddr)
	writeJSON(w, http.StatusOK, map[string]string{"csrf": csrf})
}

// signOut ends a session on every replica. If it answers 503, the others learn of
// that once the store is back.
func (g *Gateway) signOut(w http.ResponseWriter, r *http.Request) {
	if s := g.sessionOf(r); s != "" {
		setCookie(w, r, s, "", -1)
		g.signOuts.learn(store.SignOuts{string(s): s.expiry()})
		g.log.Info("signed out of the panel", "from", r.RemoteAddr)
		if err := g.signOuts.sync(r.Context()); err != nil {
			storeFailed(w, r, err)
			return
		}
	}
	w.WriteHeader(http.StatusNoContent)
}
