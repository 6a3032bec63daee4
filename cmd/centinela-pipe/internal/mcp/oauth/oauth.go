// Package oauth signs in to a remote MCP server, and keeps and refreshes its
// tokens for all the proxies of that server.
//
// The Go SDK does the discovery, the registration and the exchange of the code,
// with their checks. This package adds the browser, the files, and the rules on
// where a request may go.
package oauth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/origin"
)

const (
	// requestWait bounds one request to the authorisation server.
	requestWait = 20 * time.Second
	// callWait is how long a client's request waits for the human to sign in. Clients
	// give up at 60 s, and must hear why before that.
	callWait = 45 * time.Second
)

// A Client has the tokens for one server. Set its fields before using it; it is
// then safe for concurrent use.
type Client struct {
	Server *url.URL
	// Dir is the folder of the tokens.
	Dir string
	// ClientID and ClientSecret are for a server that does not register clients.
	ClientID, ClientSecret string
	// Scopes, if any, are asked for instead of those that the server suggests.
	Scopes []string
	// Port is where the browser comes back to, on 127.0.0.1. Zero means any.
	Port int
	Lang lang.Lang
	// Browse shows the human the page on which to sign in.
	Browse func(address string)
	// Log takes the detail of a failure, which may quote a server.
	Log func(error)

	mu      sync.Mutex
	current *signIn // the latest
}

// Token returns an access token, refreshed if it has expired, or "" if nobody has
// signed in.
func (c *Client) Token(ctx context.Context) (string, error) {
	g, err := c.load()
	if err == nil && g.stale() && g.RefreshToken != "" {
		g, err = c.refresh(ctx, g.AccessToken)
	}
	if err != nil {
		return "", c.failed(err)
	}
	return g.AccessToken, nil
}

// Renew gets a token in place of one that the server has refused: another
// process's, a refreshed one, or one from a new sign-in, in that order.
func (c *Client) Renew(ctx context.Context, refused string, answer *http.Response, attempt int) (bool, error) {
	challenges, _ := oauthex.ParseWWWAuthenticate(answer.Header.Values("WWW-Authenticate")) // if it is unreadable, so says signing in
	needsScope := slices.ContainsFunc(challenges, func(c oauthex.Challenge) bool { return c.Params["error"] == "insufficient_scope" })
	if attempt > 1 || answer.StatusCode == http.StatusForbidden && !needsScope {
		return false, nil
	}
	g, err := c.load()
	if err == nil && g.AccessToken == refused && g.RefreshToken != "" && !needsScope && attempt == 0 {
		g, err = c.refresh(ctx, refused)
	}
	switch {
	case err != nil:
		return false, c.failed(err)
	case g.AccessToken != "" && g.AccessToken != refused:
		return true, nil
	case answer.Request.Method != http.MethodPost:
		return false, nil // nobody has asked for anything, so no page should open
	}
	s := c.begin(refused, answer)
	if s == nil {
		return false, nil
	}
	select {
	case <-s.done:
		if s.err != nil {
			return false, errSignIn()
		}
		return true, nil
	case <-time.After(callWait):
		return false, lang.Errorf("the server needs the user to sign in, on the page that has opened in their browser; try again afterwards",
			"el servidor necesita que el usuario inicie sesión en la página que se abrió en su navegador; inténtalo de nuevo después")
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func errSignIn() error {
	return lang.Errorf("signing in to the server failed; the user can see why by running this proxy's command with --login in a terminal",
		"no se pudo iniciar sesión en el servidor; el usuario puede ver el motivo si ejecuta el comando de este proxy con --login en una terminal")
}

// failed logs why there is no token, and returns what the agent may be told.
func (c *Client) failed(err error) error {
	c.Log(plain(err))
	return lang.Errorf("the token for the server could not be read or refreshed; try again later",
		"no se pudo leer o renovar el token del servidor; inténtalo más tarde")
}

// plain leaves out of an error what an authorisation server sent with it, which
// may repeat a secret.
func plain(err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return lang.Errorf("the authorisation server gave no token (HTTP %d %.40s)", "el servidor de autorización no dio un token (HTTP %d %.40s)",
			refusal.Response.StatusCode, refusal.ErrorCode)
	}
	return err
}

// refresh replaces an access token, unless another process has. If the refresh
// token is no longer good, the grant comes back with neither.
func (c *Client) refresh(ctx context.Context, old string) (g grant, err error) {
	err = c.locked(ctx, func() error {
		if g, err = c.load(); err != nil || g.AccessToken != old || g.RefreshToken == "" {
			return err
		}
		// Unlike oauth2.Config, this one can name the resource, as MCP requires.
		request := clientcredentials.Config{
			ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL,
			AuthStyle:      oauth2.AuthStyle(max(0, slices.Index(authStyles[:], g.Auth))),
			EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Resource}},
		}
		client := c.httpClient()
		defer client.CloseIdleConnections()
		// Once sent, the old token may be spent, so the answer must be waited for.
		token, err := request.Token(context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, client))
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && isFinal(refusal) {
			c.Log(plain(err))
			token, err = new(oauth2.Token), nil
		}
		if err != nil {
			return err
		}
		g.take(token)
		return c.save(g)
	})
	return g, err
}

// isFinal tells a refusal of the token from a server that is in trouble.
func isFinal(refusal *oauth2.RetrieveError) bool {
	status := refusal.Response.StatusCode
	return status == http.StatusBadRequest || status == http.StatusUnauthorized || refusal.ErrorCode != "" && status < http.StatusTooManyRequests
}

// mayReach reports whether signing in may lead to u. The addresses come from the
// server, which must not aim requests at this machine unless it is on it.
func (c *Client) mayReach(u *url.URL) error {
	if !origin.IsSecure(u) || origin.IsLoopback(u) && !origin.IsLoopback(c.Server) {
		return lang.Errorf("signing in leads to %s://%s, which is unencrypted or on this machine",
			"el inicio de sesión lleva a %s://%s, que va sin cifrar o está en este equipo", u.Scheme, u.Host)
	}
	return nil
}

func (c *Client) httpClient() *http.Client {
	client := origin.NewClient()
	client.Transport, client.Timeout = checkedTransport{client.Transport.(*http.Transport), c}, requestWait
	return client
}

type checkedTransport struct {
	*http.Transport
	client *Client
}

func (t checkedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := t.client.mayReach(r.URL); err != nil {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, err
	}
	return t.Transport.RoundTrip(r)
}
