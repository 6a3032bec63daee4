package hub

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

// serve imitates the hub: small files come directly, large ones by a redirect.
func serve(t *testing.T) *httptest.Server {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/storage" {
			w.Header().Set("Etag", `"unrelated"`)
			fmt.Fprint(w, "weights")
			return
		}
		if r.Method == http.MethodHead { // A mirror may leave it out of a download.
			w.Header().Set("X-Repo-Commit", commit)
		}
		switch file := path.Base(r.URL.Path); file {
		case "small":
			w.Header().Set("Etag", `W/"ce013625030ba8dba906f756967f9e9ca394464a"`) // git hash-object
			fmt.Fprintln(w, "hello")
		case "weights", "damaged":
			if !strings.Contains(r.URL.Path, commit) {
				t.Errorf("%s is not pinned to the first file's commit", r.URL.Path)
			}
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(file))))
			http.Redirect(w, r, "/storage", http.StatusFound)
		case "escape":
			w.Header().Set("Etag", `"../../x"`)
		case "gated":
			w.WriteHeader(http.StatusForbidden)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(s.Close)
	emptyHome(t)
	t.Setenv("HF_ENDPOINT", s.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	return s
}

func TestFetch(t *testing.T) {
	server := serve(t)
	want := filepath.Join(os.Getenv("HF_HUB_CACHE"), "models--owner--model", "snapshots", commit)
	var downloaded int64
	for range 2 {
		repo, _ := Parse("owner/model")
		repo.Progress = func(_ string, done, _ int64) { downloaded += done }
		for _, file := range []string{"small", "weights"} {
			if dir, err := repo.Fetch(t.Context(), file); err != nil || dir != want {
				t.Fatalf("%s: got %q, %v", file, dir, err)
			}
		}
		server.Close() // The second round has only the cache.
	}
	if data, _ := os.ReadFile(filepath.Join(want, "weights")); string(data) != "weights" || downloaded != 13 {
		t.Errorf("cached %q after %d bytes", data, downloaded)
	}
}

func TestFailuresNameTheCauseAndKeepNothing(t *testing.T) {
	serve(t)
	repo, _ := Parse("owner/model@" + commit)
	for file, want := range map[string]string{"damaged": "damaged: try again", "escape": "no commit or checksum", "gated": "HF_TOKEN", "absent": "404"} {
		if _, err := repo.Fetch(t.Context(), file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", file, err, want)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(os.Getenv("HF_HUB_CACHE"), "*", "*", "*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	if _, err := repo.Fetch(t.Context(), "small"); err == nil || !strings.Contains(err.Error(), "HF_HUB_OFFLINE") {
		t.Errorf("offline: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a/b@v1", "../b", "a/b/c", "a/b@../x", `a\b/c`, "/b", "a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if r, ok := Parse(s); ok && (!filepath.IsLocal(r.Name) || strings.Count(r.Name+r.Revision, "/") != 1 || strings.ContainsAny(s, `\?#% `)) {
			t.Errorf("accepted %q", s)
		}
	})
}
