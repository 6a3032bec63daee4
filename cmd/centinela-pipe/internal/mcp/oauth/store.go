package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const grantVersion = 1

// A grant is the file of one server's tokens, with what it takes to refresh them.
type grant struct {
	Version  int      `json:"version"`
	Resource string   `json:"resource"`
	Scopes   []string `json:"scopes,omitempty"`

	TokenURL     string `json:"token_endpoint"`
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret,omitempty"`
	// Auth is how the client names itself there: "basic", "post", or "" for either.
	Auth string `json:"client_auth,omitempty"`

	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Expires      time.Time `json:"expires,omitzero"`
}

var authStyles = [...]string{oauth2.AuthStyleAutoDetect: "", oauth2.AuthStyleInParams: "post", oauth2.AuthStyleInHeader: "basic"}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken, g.RefreshToken, g.Expires = token.AccessToken, token.RefreshToken, token.Expiry.UTC()
}

// stale reports whether the access token could expire on its way.
func (g *grant) stale() bool { return !g.Expires.IsZero() && time.Until(g.Expires) < 10*time.Second }

// path is of the whole address, so that a token never goes to another server.
func (c *Client) path() string {
	sum := sha256.Sum256([]byte(c.Server.String() + "\x00" + c.ClientID))
	return filepath.Join(c.Dir, fmt.Sprintf("%x.json", sum[:16]))
}

// load returns the stored grant, or an empty one. A damaged file counts as none,
// since signing in again replaces it.
func (c *Client) load() (grant, error) {
	var g grant
	switch data, err := os.ReadFile(c.path()); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return g, err
	case json.Unmarshal(data, &g) != nil:
		return grant{}, nil
	case g.Version != grantVersion:
		return grant{}, lang.Errorf("%s has version %d: upgrade centinela-pipe or delete the file",
			"%s tiene la versión %d: actualiza centinela-pipe o borra el archivo", c.path(), g.Version)
	}
	return g, nil
}

func (c *Client) save(g grant) error {
	g.Version = grantVersion
	return atomicfile.Replace(c.path(), func(f *os.File) error { return errors.Join(json.NewEncoder(f).Encode(g), f.Sync()) })
}

// locked runs fn while no other process changes the grant. A refresh token often
// works once, and using it again can end the sign-in for all of them.
func (c *Client) locked(ctx context.Context, fn func() error) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*requestWait)
	defer cancel()
	lock := flock.New(c.path() + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return fn()
}

// SignOut deletes the stored tokens, and reports whether there were any.
func (c *Client) SignOut(ctx context.Context) (had bool, err error) {
	err = c.locked(ctx, func() error { return os.Remove(c.path()) })
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
