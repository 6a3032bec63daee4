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
)

// A panel session has two halves, both signed with the admin token's digest so
// that any replica can check them. The cookie is hidden from scripts. The CSRF
// token is kept by the page and sent in a header with every request, reads
// included: browsers share cookies between the ports of a host, so on localhost
// the cookie alone must be worth nothing.
const (
	sessionCookie = "centinela_admin"
	csrfHeader    = "X-Centinela-Csrf"
	sessionLife   = 12 * time.Hour
)

func (g *Gateway) sign(purpose, session string) string {
	mac := hmac.New(sha256.New, g.options.AdminToken[:])
	mac.Write([]byte(purpose + "\x00" + session))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// newSession returns the two halves of a session that lasts until expiry.
func (g *Gateway) newSession(expiry time.Time) (cookie, csrf string) {
	session := strconv.FormatInt(expiry.Unix(), 10) + "-" + rand.Text()
	return session + "." + g.sign("cookie", session), g.sign("csrf", session)
}

// signedIn reports whether r carries both halves of a live session.
func (g *Gateway) signedIn(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		session, signature, _ := strings.Cut(cookie.Value, ".")
		seconds, _, _ := strings.Cut(session, "-")
		expiry, _ := strconv.ParseInt(seconds, 10, 64)
		if time.Now().Unix() < expiry &&
			hmac.Equal([]byte(signature), []byte(g.sign("cookie", session))) &&
			hmac.Equal([]byte(r.Header.Get(csrfHeader)), []byte(g.sign("csrf", session))) {
			return true
		}
	}
	return false
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure would lock out a panel on plain loopback
		Name: sessionCookie, Value: value, Path: "/", MaxAge: maxAge,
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
	cookie, csrf := g.newSession(time.Now().Add(sessionLife))
	setCookie(w, r, cookie, int(sessionLife.Seconds()))
	g.log.Info("signed in to the panel", "from", r.RemoteAddr)
	writeJSON(w, http.StatusOK, map[string]string{"csrf": csrf})
}

func signOut(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, "", -1)
	w.WriteHeader(http.StatusNoContent)
}
