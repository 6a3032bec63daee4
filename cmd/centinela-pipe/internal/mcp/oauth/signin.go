package oauth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/origin"
)

const (
	// humanWait is how long the human has to sign in.
	humanWait = 5 * time.Minute
	// pageGap is how long after one sign-in no other begins for the same refusal, so
	// that a server which refuses every token cannot open page after page.
	pageGap = time.Minute
)

// A signIn is one that a request has begun, and that others join. It outlasts them.
type signIn struct {
	challenge string
	done      chan struct{}
	// Set once it is done.
	err   error
	ended time.Time
}

// begin returns the sign-in that a refusal calls for, or nil if it has just been
// tried, and gave the token that was refused.
func (c *Client) begin(refused string, answer *http.Response) *signIn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.current; s != nil {
		select {
		case <-s.done:
		default:
			return s
		}
		recent := time.Since(s.ended) < pageGap
		if recent && s.err != nil {
			return s
		}
		if recent && refused != "" && (answer.StatusCode == http.StatusUnauthorized || s.challenge == answer.Header.Get("WWW-Authenticate")) {
			return nil
		}
	}
	s := &signIn{challenge: answer.Header.Get("WWW-Authenticate"), done: make(chan struct{})}
	c.current = s
	refusal := &http.Response{StatusCode: answer.StatusCode, Header: answer.Header.Clone(), Body: http.NoBody}
	go func() {
		defer close(s.done)
		if s.err = c.signIn(context.Background(), refusal); s.err != nil {
			c.Log(s.err)
		}
		s.ended = time.Now()
	}()
	return s
}

// SignIn has the human sign in now, whatever tokens there are. header is the
// user's own, for the server.
func (c *Client) SignIn(ctx context.Context, header http.Header) error {
	const ping = `{"jsonrpc":"2.0","id":0,"method":"ping"}`
	probe, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Server.String(), strings.NewReader(ping))
	if err != nil {
		return origin.Cause(err)
	}
	probe.Header = header.Clone()
	probe.Header.Set("Content-Type", "application/json")
	probe.Header.Set("Accept", "application/json, text/event-stream")
	answer, err := c.httpClient().Do(probe)
	if err != nil {
		return origin.Cause(err)
	}
	_ = answer.Body.Close()
	// A server that lets anyone ping still has its well-known addresses.
	return c.signIn(ctx, &http.Response{StatusCode: http.StatusUnauthorized, Header: answer.Header, Body: http.NoBody})
}

func (c *Client) signIn(ctx context.Context, refusal *http.Response) error {
	ctx, cancel := context.WithTimeout(ctx, humanWait)
	defer cancel()
	earlier, err := c.load()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(c.Port)))
	if err != nil {
		return err
	}
	defer listener.Close()
	client := c.httpClient()
	defer client.CloseIdleConnections()

	var g grant
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: "http://" + listener.Addr().String() + "/callback",
		Client:      client, RequestRefreshToken: true, AcceptUnadvertisedIss: true,
		ScopeFilter: func(suggested []string) []string {
			switch {
			case refusal.StatusCode == http.StatusForbidden: // more are needed, and none must be lost
				return slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier.Scopes, suggested))))
			case len(c.Scopes) > 0:
				return slices.Clone(c.Scopes)
			}
			return suggested
		},
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			page, err := url.Parse(args.URL)
			if err == nil {
				err = c.mayReach(page)
			}
			if err != nil {
				return nil, err
			}
			g.Resource = page.Query().Get("resource")
			return c.awaitBrowser(ctx, listener, page)
		},
		NewTokenSource: func(ctx context.Context, config *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			g.TokenURL, g.Auth, g.Scopes = config.Endpoint.TokenURL, authStyles[config.Endpoint.AuthStyle], config.Scopes
			g.ClientID, g.ClientSecret = config.ClientID, config.ClientSecret
			g.take(token)
			return oauth2.StaticTokenSource(token), c.locked(ctx, func() error { return c.save(g) })
		},
	}
	c.identify(config)
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	// The query may hold a key, and is no part of the resource's name.
	resource := *c.Server
	resource.RawQuery = ""
	if err := handler.Authorize(ctx, &http.Request{URL: &resource}, refusal); err != nil {
		if strings.Contains(err.Error(), "regist") && c.ClientID == "" {
			return lang.Errorf("signing in: %.300s; if the server wants a token or a client of your own, give --bearer-env or --client-id",
				"al iniciar sesión: %.300s; si el servidor exige un token o un cliente propio, indica --bearer-env o --client-id", plain(err))
		}
		return lang.Errorf("signing in: %.300s", "al iniciar sesión: %.300s", plain(err))
	}
	return nil
}

func (c *Client) identify(config *auth.AuthorizationCodeHandlerConfig) {
	if c.ClientID == "" {
		config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "centinela-pipe", RedirectURIs: []string{config.RedirectURL}, TokenEndpointAuthMethod: "none",
			GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		}}
		return
	}
	config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: c.ClientID}
	if c.ClientSecret != "" {
		config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: c.ClientSecret}
	}
}

// awaitBrowser sends the human to page, and returns what their browser comes back with.
func (c *Client) awaitBrowser(ctx context.Context, listener net.Listener, page *url.URL) (*auth.AuthorizationResult, error) {
	state, returned := page.Query().Get("state"), make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: requestWait, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Any page or program can reach this port, but only one knows the state.
		if r.URL.Path != "/callback" || r.URL.Query().Get("state") != state {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		fmt.Fprintln(w, c.Lang.Say("centinela-pipe has the answer. You can close this page.", "centinela-pipe ya tiene la respuesta. Puedes cerrar esta página."))
		select {
		case returned <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // it ends with the listener
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
		defer cancel()
		_ = server.Shutdown(ctx) // for the page to arrive
		_ = server.Close()
	}()
	c.Browse(page.String())
	select {
	case query := <-returned:
		if query.Get("code") == "" {
			return nil, lang.Errorf("access was not granted (%.40s)", "no se concedió el acceso (%.40s)", query.Get("error"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: state, Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, lang.Errorf("the browser did not come back", "no ha llegado ninguna respuesta del navegador")
	}
}
