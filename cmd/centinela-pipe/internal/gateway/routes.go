package gateway

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/panel"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// contentSecurityPolicy allows the panel's own files and nothing else: no
// inline code, no framing, and no string ever becoming markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

const (
	scoringHint = "want the scoring token (CENTINELA_GATEWAY_TOKEN), or a client's, as a bearer token"
	adminHint   = "want the admin token (CENTINELA_ADMIN_TOKEN) as a bearer token"
)

// Handler returns the handler of all the gateway's routes.
func (g *Gateway) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", g.health)
	mux.HandleFunc("GET /metrics", g.metrics)
	mux.Handle("GET /v1/score", g.sameOrigin(g.clientsOnly(g.score)))
	g.teamRoutes(mux)
	mux.Handle("POST /v1/sessions/{name}", g.conversation((*request).post))
	mux.Handle("GET /v1/sessions/{name}", g.conversation((*request).show))
	mux.Handle("DELETE /v1/sessions/{name}", g.conversation((*request).delete))
	for pattern, handler := range map[string]http.HandlerFunc{
		"GET /v1/guard_config":            g.getConfig,
		"PUT /v1/guard_config":            g.putConfig,
		"GET /v1/guard_config/history":    g.history,
		"POST /v1/guard_config/rollback":  g.rollBack,
		"GET /admin/api/status":           g.status,
		"GET /admin/api/rules":            g.rules,
		"POST /admin/api/try":             g.try,
		"POST /admin/api/merge":           g.merge,
		"PUT /admin/api/config/{version}": g.putConfig,
	} {
		mux.Handle(pattern, g.sameOrigin(g.adminOnly(handler)))
	}
	mux.Handle("POST /admin/api/session", g.sameOrigin(g.signIn))
	mux.Handle("DELETE /admin/api/session", g.sameOrigin(g.signOut))
	mux.HandleFunc("GET /admin", panel.Page)
	mux.HandleFunc("GET /admin/assets/{name}", panel.Asset)
	mux.Handle("GET /admin/{$}", http.RedirectHandler("/admin", http.StatusFound))
	mux.Handle("GET /{$}", http.RedirectHandler("/admin", http.StatusFound))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// sameOrigin refuses requests that a page of another origin made.
func (g *Gateway) sameOrigin(next http.HandlerFunc) http.HandlerFunc {
	protection := http.NewCrossOriginProtection()
	return func(w http.ResponseWriter, r *http.Request) {
		// The protection lets every GET through, and here a GET opens a
		// WebSocket or reads the configuration.
		probe := *r
		probe.Method = http.MethodPost
		if protection.Check(&probe) != nil {
			g.refused("foreign_origin", "from", r.RemoteAddr)
			fail(w, http.StatusForbidden, problem{Code: "foreign_origin", Message: "requests from pages of another origin are refused"})
			return
		}
		next(w, r)
	}
}

func (g *Gateway) adminOnly(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !g.options.AdminToken.borneBy(r) && !g.signedIn(r):
			g.unauthorized(w, r, adminHint)
		case g.keeper.guard.Load() == nil:
			notReady(w, g.notReady())
		default:
			next(w, r)
		}
	}
}

func (g *Gateway) score(w http.ResponseWriter, r *http.Request, _ string) {
	switch {
	case g.keeper.guard.Load() == nil:
		notReady(w, g.notReady())
	default:
		// While the model loads, the embedded detector is better than nothing,
		// and each verdict says what the model did not see.
		g.scoring.ServeHTTP(w, r)
	}
}

func (g *Gateway) health(w http.ResponseWriter, _ *http.Request) {
	if why := g.notReady(); why != "" {
		notReady(w, why)
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

// A problem is the body of every error.
type problem struct {
	Code    string `json:"error"`
	Field   string `json:"field,omitzero"`
	Message string `json:"message"`
	Version int64  `json:"version,omitzero"` // the current one, in a conflict
}

func fail(w http.ResponseWriter, status int, p problem) { writeJSON(w, status, p) }

func (g *Gateway) unauthorized(w http.ResponseWriter, r *http.Request, hint string) {
	g.refused("unauthorized", "from", r.RemoteAddr, "route", r.Pattern)
	w.Header().Set("WWW-Authenticate", `Bearer realm="centinela"`)
	fail(w, http.StatusUnauthorized, problem{Code: "unauthorized", Message: hint})
}

func notReady(w http.ResponseWriter, why string) {
	w.Header().Set("Retry-After", "1")
	fail(w, http.StatusServiceUnavailable, problem{Code: "not_ready", Message: why})
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	writeBody(w, status, "application/json", append(data, '\n'))
}

func writeBody(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}

// readBody returns the request's body, or answers with why not.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, bool) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		fail(w, http.StatusUnsupportedMediaType, problem{Code: "invalid", Message: "send the body uncompressed"})
		return nil, false
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		fail(w, http.StatusRequestEntityTooLarge, problem{Code: "too_large", Message: fmt.Sprintf("the body is over %d KiB", limit>>10)})
	} else if err != nil {
		fail(w, http.StatusBadRequest, problem{Code: "invalid", Message: "the body could not be read"})
	}
	return data, err == nil
}

func readJSON(w http.ResponseWriter, r *http.Request, v any, limit int64) bool {
	data, ok := readBody(w, r, limit)
	if !ok {
		return false
	}
	if err := json.Unmarshal(data, v, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		fail(w, http.StatusBadRequest, problem{Code: "invalid", Message: err.Error()})
		return false
	}
	return true
}

// language is the one that the request prefers, if it is one of ours.
func language(r *http.Request, fallback lang.Lang) string {
	if asked, err := lang.Parse(r.Header.Get("Accept-Language")); err == nil {
		return string(asked)
	}
	return string(fallback)
}
