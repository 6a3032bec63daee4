package llama

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestMain lets the test binary stand in for llama-server.
func TestMain(m *testing.M) {
	at := slices.Index(os.Args, "--port")
	if at < 0 {
		os.Exit(m.Run())
	}
	if slices.Contains(os.Args, "broken.gguf") || os.Getenv("CENTINELA_ADMIN_TOKEN") != "" {
		fmt.Fprintln(os.Stderr, "failed to load model")
		os.Exit(1)
	}
	// It knows only the flags that every build has.
	lasting := strings.Fields("--model --embedding --pooling --host --port --threads --parallel --ctx-size --batch-size --ubatch-size")
	if i := slices.IndexFunc(os.Args, func(arg string) bool { return strings.HasPrefix(arg, "--") && !slices.Contains(lasting, arg) }); i >= 0 {
		fmt.Fprintln(os.Stderr, "error: invalid argument:", os.Args[i])
		os.Exit(1)
	}
	panic(http.ListenAndServe("127.0.0.1:"+os.Args[at+1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { //nolint:gosec // A test's peer.
		var body struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&body)
		switch {
		case r.Header.Get("Authorization") != "Bearer "+os.Getenv("LLAMA_API_KEY"):
			w.WriteHeader(http.StatusUnauthorized)
		case slices.Contains(body.Input, "crash"):
			os.Exit(1)
		default:
			fmt.Fprint(w, `{"data":[{"index":0,"embedding":"AACAPw=="}]}`)
		}
	})))
}

func standIn(t *testing.T, file string) (*Server, error) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CENTINELA_ADMIN_TOKEN", "not for the child")
	return Start(t.Context(), Options{Program: program, File: file, Width: 1, Log: slog.New(slog.DiscardHandler)})
}

func TestADeadChildIsRestarted(t *testing.T) {
	s, err := standIn(t, "good.gguf")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	for _, texts := range [][]string{{"two texts", "one vector"}, {"crash"}} {
		if _, err := s.Embed(t.Context(), texts); err == nil {
			t.Fatalf("no error for %q", texts)
		}
	}
	for s.Restarts() == 0 || !s.Ready() {
		time.Sleep(10 * time.Millisecond)
	}
	if v, err := s.Embed(t.Context(), []string{"hello"}); err != nil || v[0][0] != 1 {
		t.Errorf("after the restart: %v, %v", v, err)
	}
	url := s.child.Load().url
	if s.Close(); s.Ready() || s.call(t.Context(), http.MethodGet, url, nil, new(any)) == nil {
		t.Error("the child outlived Close")
	}
}

func TestAChildThatCannotStartIsQuoted(t *testing.T) {
	if _, err := standIn(t, "broken.gguf"); err == nil || !strings.Contains(err.Error(), "failed to load model") {
		t.Errorf("got %v", err)
	}
}
