package gateway

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

// A Token is the digest of a bearer token, which is all that a gateway keeps.
type Token [sha256.Size]byte

// NewToken returns the digest of secret.
func NewToken(secret string) Token { return sha256.Sum256([]byte(secret)) }

// StoredToken returns the token that s keeps under name. If there is none, or
// with renew set, it generates one and also returns its secret, which can never
// be read again.
func StoredToken(ctx context.Context, s store.Store, name string, renew bool) (t Token, secret string, err error) {
	secret = name + "-" + strings.ToLower(rand.Text())
	t = NewToken(secret)
	candidate := hex.EncodeToString(t[:])
	kept, err := s.Digest(ctx, name, candidate, renew)
	if err != nil || kept == candidate {
		return t, secret, err
	}
	digest, err := hex.DecodeString(kept)
	if err != nil || len(digest) != len(t) {
		return Token{}, "", fmt.Errorf("the stored %s token is damaged; run with --new-tokens", name)
	}
	return Token(digest), "", nil
}

// matches takes the same time for every wrong secret of one length, and that
// time says nothing of the right one's length.
func (t Token) matches(secret string) bool {
	given := NewToken(secret)
	return subtle.ConstantTimeCompare(t[:], given[:]) == 1 && secret != ""
}

// borneBy reports whether r carries the token in its Authorization header.
func (t Token) borneBy(r *http.Request) bool { return t.matches(bearer(r)) }

func bearer(r *http.Request) string {
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	return ""
}
