// Package oauthtest is a strict authorisation server for tests, on loopback, with
// a human who always agrees.
package oauthtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// A Server issues tokens for the handlers that it protects. Set its fields before
// its first request.
type Server struct {
	*httptest.Server
	// Metadata overrides members of the server's own, and Callback parameters of its
	// answer to the browser.
	Metadata map[string]any
	Callback url.Values
	// Lifetime is that of an access token, in seconds.
	Lifetime int
	// Clients has the secret of each client that need not register.
	Clients map[string]string

	mu                     sync.Mutex
	redirects              map[string]string // of the clients that registered
	codes, access, refresh map[string]url.Values
	signIns, refreshes     int
}

// New starts a Server, for the length of a test.
func New(t testing.TB) *Server {
	s := &Server{
		Lifetime: 3600, redirects: map[string]string{},
		codes: map[string]url.Values{}, access: map[string]url.Values{}, refresh: map[string]url.Values{},
	}
	routes := http.NewServeMux()
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request){
		"GET /.well-known/oauth-authorization-server": s.metadata, "POST /register": s.register, "GET /authorize": s.authorize, "POST /token": s.token,
	} {
		routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			defer s.mu.Unlock()
			if strings.HasPrefix(r.Header.Get("Authorization"), "Bearer") || r.Header.Get("X-Key") != "" {
				t.Errorf("%s got a header that is for the MCP server", r.URL.Path)
			}
			handle(w, r)
		})
	}
	s.Server = httptest.NewServer(routes)
	t.Cleanup(s.Close)
	return s
}

func reply(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client notices
}

func (s *Server) metadata(w http.ResponseWriter, _ *http.Request) {
	metadata := map[string]any{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token", "registration_endpoint": s.URL + "/register",
		"code_challenge_methods_supported": []string{"S256"}, "token_endpoint_auth_methods_supported": []string{"none", "client_secret_post"},
		"authorization_response_iss_parameter_supported": true,
	}
	maps.Copy(metadata, s.Metadata)
	reply(w, http.StatusOK, metadata)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var client struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&client) != nil || len(client.Redirects) != 1 {
		reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_redirect_uri"})
		return
	}
	id := rand.Text()
	s.redirects[id] = client.Redirects[0]
	reply(w, http.StatusCreated, map[string]any{"client_id": id, "token_endpoint_auth_method": "none"})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	id, back := asked.Get("client_id"), asked.Get("redirect_uri")
	if s.Clients[id] == "" && s.redirects[id] != back || asked.Get("code_challenge_method") != "S256" || asked.Get("resource") == "" {
		http.Error(w, "invalid_request", http.StatusBadRequest)
		return
	}
	s.codes[code], s.signIns = asked, s.signIns+1
	answer := url.Values{"code": {code}, "state": {asked.Get("state")}, "iss": {s.URL}}
	maps.Copy(answer, s.Callback)
	http.Redirect(w, r, back+"?"+answer.Encode(), http.StatusFound)
}

// token takes each code and each refresh token once.
func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	form := r.PostFormValue
	asked, valid := s.refresh[form("refresh_token")]
	if delete(s.refresh, form("refresh_token")); form("grant_type") == "refresh_token" {
		s.refreshes++
	} else {
		asked = s.codes[form("code")]
		delete(s.codes, form("code"))
		valid = oauth2.S256ChallengeFromVerifier(form("code_verifier")) == asked.Get("code_challenge") && form("redirect_uri") == asked.Get("redirect_uri")
	}
	id := form("client_id")
	if !valid || form("resource") != asked.Get("resource") || id != asked.Get("client_id") || form("client_secret") != s.Clients[id] {
		reply(w, http.StatusBadRequest, map[string]any{"error": "invalid_grant", "error_description": r.PostForm.Encode()})
		return
	}
	access, refresh := "secret-"+rand.Text(), "secret-"+rand.Text()
	s.access[access], s.refresh[refresh] = asked, asked
	reply(w, http.StatusOK, map[string]any{"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "expires_in": s.Lifetime})
}

// Protect serves next, at /mcp, to the tokens for that address that have the scope
// which scopeOf names.
func (s *Server) Protect(next http.Handler, scopeOf func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		if r.URL.Path == "/about" || r.URL.Path == "/.well-known/oauth-protected-resource/mcp" {
			reply(w, http.StatusOK, map[string]any{"resource": self + "/mcp", "authorization_servers": []string{s.URL}, "scopes_supported": []string{"read"}})
			return
		}
		s.mu.Lock()
		granted := s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
		s.mu.Unlock()
		switch scope := scopeOf(r); {
		case granted.Get("resource") != self+"/mcp":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/about"`, self))
			w.WriteHeader(http.StatusUnauthorized)
		case !slices.Contains(strings.Fields(granted.Get("scope")), scope):
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, scope))
			w.WriteHeader(http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Revoke ends every access token and, if all is set, every refresh token.
func (s *Server) Revoke(all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if clear(s.access); all {
		clear(s.refresh)
	}
}

// Counts returns how often the human was asked, and how often a refresh was.
func (s *Server) Counts() [2]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return [2]int{s.signIns, s.refreshes}
}

// Browse is the human's browser.
func Browse(page string) {
	if answer, err := http.Get(page); err == nil {
		_ = answer.Body.Close()
	}
}
