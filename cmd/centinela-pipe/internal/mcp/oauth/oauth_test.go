package oauth

import (
	"cmp"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/oauth/oauthtest"
)

// A world is an authorisation server, a server that it protects, and a state folder.
type world struct {
	*oauthtest.Server
	t       *testing.T
	address *url.URL
	dir     string

	mu  sync.Mutex
	log string
}

func newWorld(t *testing.T) *world {
	w := &world{Server: oauthtest.New(t), t: t, dir: t.TempDir() + "/tokens"}
	server := httptest.NewServer(w.Protect(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
		func(r *http.Request) string { return cmp.Or(r.Header.Get("Scope"), "read") }))
	t.Cleanup(server.Close)
	w.address, _ = url.Parse(server.URL + "/mcp?key=secret-in-query")
	t.Cleanup(func() {
		if strings.Contains(w.log, "secret-") {
			t.Errorf("the log has a secret: %s", w.log)
		}
	})
	return w
}

// process returns the client of one more proxy.
func (w *world) process() *Client {
	return &Client{Server: w.address, Dir: w.dir, Browse: oauthtest.Browse, Log: func(err error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.log += err.Error() + "\n"
	}}
}

// request does what the transport does, and reports whether it got through.
func (w *world) request(c *Client, scope string) bool {
	for attempt := 0; ; attempt++ {
		token, err := c.Token(w.t.Context())
		if err != nil {
			return false
		}
		r, _ := http.NewRequest(http.MethodPost, c.Server.String(), nil)
		r.Header = http.Header{"Authorization": {"Bearer " + token}, "Scope": {scope}}
		answer, err := http.DefaultClient.Do(r)
		if err != nil || answer.Body.Close() != nil || answer.StatusCode == http.StatusOK {
			return err == nil
		}
		if renewed, _ := c.Renew(w.t.Context(), token, answer, attempt); !renewed {
			return false
		}
	}
}

// passes has each client make several requests at once.
func (w *world) passes(scope string, signIns, refreshes int, clients ...*Client) {
	w.t.Helper()
	var all sync.WaitGroup
	for i := range 3 * len(clients) {
		all.Go(func() {
			if !w.request(clients[i/3], scope) {
				w.t.Error("a request failed")
			}
		})
	}
	if all.Wait(); w.Counts() != [2]int{signIns, refreshes} || w.t.Failed() {
		w.t.Fatalf("sign-ins and refreshes: %v, want %d and %d\n%s", w.Counts(), signIns, refreshes, w.log)
	}
}

func TestTokensAreKeptAndRefreshedOnce(t *testing.T) {
	w := newWorld(t)
	c := w.process()
	w.passes("", 1, 0, c)
	w.passes("", 1, 0, w.process())
	for path, want := range map[string]os.FileMode{c.path(): 0o600, w.dir: 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	w.Revoke(false)
	w.passes("", 1, 1, c, w.process(), w.process())
	w.Revoke(true)
	w.passes("", 2, 2, w.process())
	if had, err := c.SignOut(t.Context()); !had || err != nil {
		t.Error(had, err)
	}
	w.passes("", 3, 2, w.process())
}

func TestAnExpiredTokenIsNotSent(t *testing.T) {
	w := newWorld(t)
	w.Lifetime = 1
	c := w.process()
	if err := c.SignIn(t.Context(), http.Header{"X-Key": {"a"}}); err != nil {
		t.Fatal(err)
	}
	old, _ := c.load()
	if token, err := c.Token(t.Context()); token == old.AccessToken || token == "" || err != nil {
		t.Error(token, err)
	}
	// An authorisation server that is down costs nobody their sign-in.
	w.Close()
	_, err := c.Token(t.Context())
	if kept, _ := c.load(); err == nil || kept.RefreshToken == "" {
		t.Error(kept, err)
	}
}

func TestMoreScopeKeepsTheOld(t *testing.T) {
	w := newWorld(t)
	c := w.process()
	w.passes("read", 1, 0, c)
	w.passes("write", 2, 0, c)
	w.passes("read", 2, 0, c)
}

func TestAClientOfTheUsersOwn(t *testing.T) {
	w := newWorld(t)
	w.Clients, w.Metadata = map[string]string{"ours": "secret-of-ours"}, map[string]any{"registration_endpoint": ""}
	if w.request(w.process(), "") || !strings.Contains(w.log, "--client-id") {
		t.Errorf("with no client: %s", w.log)
	}
	c := w.process()
	c.ClientID, c.ClientSecret, c.Scopes = "ours", "secret-of-ours", []string{"admin"}
	w.passes("admin", 1, 0, c)
	w.Revoke(false)
	w.passes("admin", 1, 1, c)
}

func TestATokenIsForOneServer(t *testing.T) {
	w := newWorld(t)
	w.passes("", 1, 0, w.process())
	other := w.process()
	other.Server = w.address.JoinPath("other")
	if token, err := other.Token(t.Context()); token != "" || err != nil {
		t.Error(token, err)
	}
}

func TestSignInsThatMustFail(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a code went to another origin") }))
	defer elsewhere.Close()
	redirector := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer redirector.Close()
	for want, change := range map[string]func(*world){
		"S256":            func(w *world) { w.Metadata = map[string]any{"code_challenge_methods_supported": []string{"plain"}} },
		"metadata issuer": func(w *world) { w.Metadata = map[string]any{"issuer": elsewhere.URL} },
		"response issuer": func(w *world) { w.Callback = url.Values{"iss": {elsewhere.URL}} },
		"none was":        func(w *world) { w.Callback = url.Values{"iss": nil} },
		"access_denied":   func(w *world) { w.Callback = url.Values{"code": nil, "error": {"access_denied"}} },
		"invalid_grant":   func(w *world) { w.Callback = url.Values{"code": {"secret-code"}} },
		"file://":         func(w *world) { w.Metadata = map[string]any{"authorization_endpoint": "file://localhost/a"} },
		"redirect":        func(w *world) { w.Metadata = map[string]any{"token_endpoint": redirector.URL} },
	} {
		w := newWorld(t)
		change(w)
		c := w.process()
		first := w.request(c, "")
		if first || w.request(c, "") || !strings.Contains(w.log, want) || w.Counts()[0] > 1 {
			t.Errorf("%s: %v sign-ins, and the log says %s", want, w.Counts(), w.log)
		}
	}
}

func TestWhereSigningInMayLead(t *testing.T) {
	remote, _ := url.Parse("https://mcp.example/mcp")
	for address, allowed := range map[string]bool{
		"https://login.example/token": true, "http://login.example/token": false,
		"http://127.0.0.1:8787/": false, "https://LOCALHOST/": false, "https://[::ffff:127.0.0.1]/": false,
	} {
		if u, _ := url.Parse(address); ((&Client{Server: remote}).mayReach(u) == nil) != allowed {
			t.Errorf("%s: want %v", address, allowed)
		}
	}
}

func TestAStrangerAtTheCallbackChangesNothing(t *testing.T) {
	w := newWorld(t)
	c := w.process()
	c.Browse = func(page string) {
		u, _ := url.Parse(page)
		oauthtest.Browse(u.Query().Get("redirect_uri") + "?code=theirs&state=guess")
		oauthtest.Browse(page)
	}
	w.passes("", 1, 0, c)
}

func TestStoredGrants(t *testing.T) {
	w := newWorld(t)
	c := w.process()
	w.passes("", 1, 0, c)
	for text, want := range map[string]string{
		`{"version":1,"resource":"r","token_endpoint":"e","client_id":"c","client_auth":"post","access_token":"a","expires":"2999-01-01T00:00:00Z"}`: "a",
		`{"version":1,"access`: "", `{"version":2}`: "error",
	} {
		if err := os.WriteFile(c.path(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if token, err := c.Token(t.Context()); (err != nil) != (want == "error") || err == nil && token != want {
			t.Errorf("%s: %q, %v", text, token, err)
		}
	}
}
