// Package hub fetches a model's files from the Hugging Face hub into the cache
// that its other clients share, and honours their environment variables.
package hub

import (
	"cmp"
	"context"
	"crypto/sha1" //nolint:gosec // Git names small files by SHA-1.
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// stallTimeout is how long a download may deliver nothing.
const stallTimeout = 5 * time.Minute

// A Repo is a model on the hub. The first file fetched fixes its revision to a commit.
type Repo struct {
	Name, Revision string
	// Progress, if set, is told of each piece of a download.
	Progress func(file string, done, total int64)
}

// Parse reads "owner/name", with an optional "@revision".
func Parse(s string) (repo *Repo, ok bool) {
	name, revision, _ := strings.Cut(s, "@")
	repo = &Repo{Name: name, Revision: cmp.Or(revision, "main")}
	owner, model, _ := strings.Cut(name, "/")
	return repo, plain(owner) && plain(model) && plain(repo.Revision)
}

// plain reports whether s is safe as a part of a URL and of a path.
func plain(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return s != "" && s[0] != '.' && strings.Trim(s, allowed) == ""
}

func isHex(s string, length int) bool {
	return len(s) == length && strings.Trim(s, "0123456789abcdef") == ""
}

func (r *Repo) folder() (string, error) {
	cache, err := place("HF_HUB_CACHE", "hub")
	return filepath.Join(cache, "models--"+strings.Replace(r.Name, "/", "--", 1)), err
}

// Fetch makes sure that file is cached, and returns the folder that holds it.
// A branch stays at the commit that the cache has for it, so that a restart
// neither needs the network nor changes the model.
func (r *Repo) Fetch(ctx context.Context, file string) (string, error) {
	root, err := r.folder()
	if err != nil {
		return "", err
	}
	if commit, err := os.ReadFile(filepath.Join(root, "refs", r.Revision)); err == nil && isHex(string(commit), 40) {
		r.Revision = string(commit)
	}
	snapshot := func() string { return filepath.Join(root, "snapshots", r.Revision) }
	if _, err := os.Stat(filepath.Join(snapshot(), file)); err == nil {
		return snapshot(), nil
	}
	if enabled("HF_HUB_OFFLINE") {
		return "", fmt.Errorf("%s is not in %s and HF_HUB_OFFLINE is set: unset it, or name a folder that holds the model", file, root)
	}
	blob, commit, err := r.download(ctx, file, filepath.Join(root, "blobs"))
	if err != nil {
		return "", err
	}
	if !isHex(r.Revision, 40) {
		refs := filepath.Join(root, "refs")
		if err := errors.Join(os.MkdirAll(refs, 0o755), os.WriteFile(filepath.Join(refs, r.Revision), []byte(commit), 0o644)); err != nil {
			return "", err
		}
		r.Revision = commit
	}
	if err := os.MkdirAll(snapshot(), 0o755); err != nil {
		return "", err
	}
	link := filepath.Join(snapshot(), file)
	err = os.Symlink(filepath.Join("..", "..", "blobs", filepath.Base(blob)), link)
	if err != nil && !errors.Is(err, os.ErrExist) {
		// Windows grants links to few users.
		return snapshot(), os.Rename(blob, link)
	}
	return snapshot(), nil
}

// download stores file in blobs under its checksum, once that is verified.
func (r *Repo) download(ctx context.Context, file, blobs string) (blob, commit string, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the download stalled")) })
	defer stalled.Stop()
	commit, sum, err := r.describe(ctx, file)
	if err != nil {
		return "", "", err
	}
	resp, err := r.ask(ctx, http.MethodGet, commit, file)
	if err != nil {
		return "", "", err
	}
	defer resp.Body.Close()
	if err := os.MkdirAll(blobs, 0o755); err != nil {
		return "", "", err
	}
	part, err := os.CreateTemp(blobs, sum+".*.incomplete")
	if err != nil {
		return "", "", err
	}
	defer os.Remove(part.Name())
	defer part.Close()
	var done int64
	_, err = io.Copy(io.MultiWriter(part, writerFunc(func(n int) {
		stalled.Reset(stallTimeout)
		if done += int64(n); r.Progress != nil {
			r.Progress(file, done, resp.ContentLength)
		}
	})), resp.Body)
	if err != nil {
		return "", "", fmt.Errorf("downloading %s: %w: try again", file, err)
	}
	hash := sha256.New()
	if len(sum) == 40 {
		hash = sha1.New() //nolint:gosec // As above.
		fmt.Fprintf(hash, "blob %d\x00", done)
	}
	if _, err := io.Copy(hash, io.NewSectionReader(part, 0, done)); err != nil {
		return "", "", err
	}
	if hex.EncodeToString(hash.Sum(nil)) != sum {
		return "", "", fmt.Errorf("%s arrived damaged: try again", file)
	}
	blob = filepath.Join(blobs, sum)
	if err := errors.Join(part.Close(), os.Chmod(part.Name(), 0o644)); err != nil {
		return "", "", err
	}
	return blob, commit, os.Rename(part.Name(), blob)
}

// describe returns a file's commit and checksum. Like the hub's own clients it
// asks with HEAD, the only request to which every mirror gives them.
func (r *Repo) describe(ctx context.Context, file string) (commit, sum string, err error) {
	resp, err := r.ask(ctx, http.MethodHead, r.Revision, file)
	if err != nil {
		return "", "", err
	}
	defer resp.Body.Close()
	commit = firstHeader(resp, "X-Repo-Commit")
	sum = strings.Trim(strings.TrimPrefix(cmp.Or(firstHeader(resp, "X-Linked-Etag"), resp.Header.Get("Etag")), "W/"), `"`)
	if !isHex(commit, 40) || !isHex(sum, 40) && !isHex(sum, 64) {
		return "", "", fmt.Errorf("the answer for %s names no commit or checksum: check HF_ENDPOINT and any proxy", file)
	}
	return commit, sum, nil
}

func (r *Repo) ask(ctx context.Context, method, revision, file string) (*http.Response, error) {
	address, err := url.JoinPath(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), r.Name, "resolve", revision, file)
	if err != nil {
		return nil, fmt.Errorf("HF_ENDPOINT: %w", err)
	}
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	bearer, err := token()
	if err != nil {
		return nil, err
	}
	// net/http drops the token on a redirect to another domain.
	if bearer != "" {
		req.Header.Set("Authorization", "Bearer "+bearer)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%w: without a network, name a folder that holds the model", err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	_ = resp.Body.Close()
	remedy := "try again later"
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		remedy = "check the name, and set HF_TOKEN or run \"hf auth login\" if the model is private or gated"
	case http.StatusNotFound:
		remedy = "check the name and the revision, and that the model has this file"
	}
	return nil, fmt.Errorf("the hub answered %d for %s: %s", resp.StatusCode, file, remedy)
}

// firstHeader finds the earliest value of key along a chain of redirects: the
// hub describes a file itself, then sends the client elsewhere for its bytes.
func firstHeader(resp *http.Response, key string) (value string) {
	for ; resp != nil; resp = resp.Request.Response {
		value = cmp.Or(resp.Header.Get(key), value)
	}
	return value
}

type writerFunc func(n int)

func (f writerFunc) Write(p []byte) (int, error) {
	f(len(p))
	return len(p), nil
}
