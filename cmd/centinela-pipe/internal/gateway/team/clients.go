package team

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const (
	tokenPrefix = "client-"
	maxClients  = 10_000
)

// The faults of a client's name or token.
var (
	ErrName = lang.Errorf("want 1 to 64 letters, digits and . _ - @ +, starting with a letter or digit",
		"debe tener de 1 a 64 letras, dígitos o signos . _ - @ +, y empezar por una letra o un dígito")
	ErrTaken = lang.Errorf("a client has that name: revoke its token first", "ya hay un cliente con ese nombre: revoca antes su token")
	ErrToken = errors.New("no client has that token")
	// ErrNotLoaded means that the store has not yet said what the tokens are.
	ErrNotLoaded = errors.New("the clients have not been read from the store yet")
)

// A Client is the holder of a named token.
type Client struct {
	Name     string    `json:"name"`
	Created  time.Time `json:"created"`
	LastSeen time.Time `json:"last_seen,omitzero"`
	Revoked  time.Time `json:"revoked,omitzero"`
}

// clientList has each client under its token's digest. Tokens are random, so the
// time that a look-up takes tells nothing of them.
type clientList map[string]Client

func (l clientList) live(digest string) bool {
	c, known := l[digest]
	return known && c.Revoked.IsZero()
}

func (l clientList) named(name string) (digest string) {
	for digest, c := range l {
		if strings.EqualFold(c.Name, name) {
			return digest
		}
	}
	return ""
}

func digestOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Issue returns a new client and its token, which can never be read again.
func (t *Team) Issue(ctx context.Context, name string) (c Client, token string, err error) {
	if !regexp.MustCompile(`^[\pL\pN][\pL\pN._@+-]{0,63}$`).MatchString(name) {
		return c, "", ErrName
	}
	c, token = Client{Name: name, Created: now()}, tokenPrefix+strings.ToLower(rand.Text())
	_, err = t.clients.change(ctx, func(l *clientList) error {
		old := l.named(name)
		if l.live(old) {
			return ErrTaken
		}
		if delete(*l, old); len(*l) >= maxClients {
			maps.DeleteFunc(*l, func(_ string, c Client) bool { return !c.Revoked.IsZero() })
		}
		if len(*l) >= maxClients {
			return ErrFull
		}
		if *l == nil {
			*l = clientList{}
		}
		(*l)[digestOf(token)] = c
		return nil
	})
	return c, token, err
}

// Revoke ends a client's token: here at once, and elsewhere at the next Sync.
func (t *Team) Revoke(ctx context.Context, name string) error {
	defer t.dropRevoked()
	_, err := t.clients.change(ctx, func(l *clientList) error {
		digest := l.named(name)
		switch c := (*l)[digest]; {
		case digest == "":
			return ErrNotFound
		case c.Revoked.IsZero():
			c.Revoked = now()
			(*l)[digest] = c
			return nil
		}
		return errUnchanged
	})
	return err
}

// Clients returns them all, by name.
func (t *Team) Clients(ctx context.Context) ([]Client, error) {
	if err := t.saveSeen(ctx); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(*t.clients.value.Load()), func(a, b Client) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	}), nil
}

// Identify returns the name of the client that has a token. While the store is
// down, it goes by the last list that it read.
func (t *Team) Identify(ctx context.Context, token string) (name string, err error) {
	if !strings.HasPrefix(token, tokenPrefix) {
		return "", ErrToken
	}
	digest, list := digestOf(token), t.clients.value.Load()
	if list == nil {
		return "", ErrNotLoaded
	}
	// Another replica may have issued it a moment ago.
	if _, known := (*list)[digest]; !known && t.lookups.Allow() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if latest, err := t.clients.refresh(ctx); err == nil {
			list = latest
		}
	}
	if !list.live(digest) {
		return "", ErrToken
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.seen[digest] = now().Truncate(time.Minute)
	return (*list)[digest].Name, nil
}

func (t *Team) saveSeen(ctx context.Context) error {
	t.mu.Lock()
	seen := maps.Clone(t.seen)
	t.mu.Unlock()
	_, err := t.clients.change(ctx, func(l *clientList) error {
		outcome := errUnchanged
		for digest, last := range seen {
			if c, known := (*l)[digest]; known && last.After(c.LastSeen) {
				c.LastSeen, outcome = last, nil
				(*l)[digest] = c
			}
		}
		return outcome
	})
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		maps.DeleteFunc(t.seen, func(digest string, last time.Time) bool { return last.Equal(seen[digest]) })
	}
	return err
}

// A watch is a connection that must end with its token.
type watch struct {
	digest string
	end    func()
}

// Watch calls end if a token that [Team.Identify] knew is revoked before stop is called.
func (t *Team) Watch(token string, end func()) (stop func()) {
	w := &watch{digestOf(token), end}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watches[w] = true
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.watches, w)
	}
}

func (t *Team) dropRevoked() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for w := range t.watches {
		if !t.clients.value.Load().live(w.digest) {
			delete(t.watches, w)
			go w.end() // closing TLS can wait for the peer
		}
	}
}
