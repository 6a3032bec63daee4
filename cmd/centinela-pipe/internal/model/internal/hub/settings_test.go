package hub

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

// emptyHome leaves the test with a home of its own and none of the hub's settings.
func emptyHome(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	return home
}

func TestATildeIsTheHomeFolder(t *testing.T) {
	for _, c := range []struct{ variable, value, want string }{
		{"HF_HOME", "", ".cache/huggingface/hub"},
		{"HF_HOME", "~", "hub"},
		{"HF_HOME", "~/models", "models/hub"},
		{"HF_HUB_CACHE", "~/models", "models"},
		{"XDG_CACHE_HOME", "~/caches", "caches/huggingface/hub"},
	} {
		home := emptyHome(t)
		t.Setenv(c.variable, c.value)
		if got, err := (&Repo{Name: "a/b"}).folder(); err != nil || got != filepath.Join(home, c.want, "models--a--b") {
			t.Errorf("%s=%s: got %s, %v", c.variable, c.value, got, err)
		}
	}
}

func TestTheSavedTokenIsSent(t *testing.T) {
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	for _, c := range []struct{ variable, value, want string }{
		{"HF_HOME", "~/hf", "Bearer saved"},
		{"HF_HOME", "~/elsewhere", ""},
		{"HF_TOKEN", "given", "Bearer given"},
		{"HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", ""},
	} {
		folder := filepath.Join(emptyHome(t), "hf")
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, "token"), []byte("\uFEFFsaved\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv("HF_ENDPOINT", server.URL)
		t.Setenv("HF_HOME", folder)
		t.Setenv(c.variable, c.value)
		repo, _ := Parse("owner/model")
		if _, err := repo.Fetch(t.Context(), "gated"); err == nil {
			t.Error("a refusal gave no error")
		}
		if got := <-sent; got != c.want {
			t.Errorf("%s=%s: sent %q, want %q", c.variable, c.value, got, c.want)
		}
	}
}
