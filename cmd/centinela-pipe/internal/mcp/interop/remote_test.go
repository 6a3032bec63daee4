package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/oauth/oauthtest"
)

// noteSchema asks for a header, which a server of 2026-07-28 checks against the body.
const noteSchema = `{"type":"object","properties":{"folder":{"type":"string","x-mcp-header":"Folder"}}}`

// goNotes has the tools of the notes in testdata/server.mjs, and two more.
func goNotes(options mcp.StreamableHTTPOptions) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1.0.0"}, nil)
	var writes atomic.Int32
	for name, run := range map[string]func(context.Context, *mcp.CallToolRequest) string{
		"read_note":  func(context.Context, *mcp.CallToolRequest) string { return poison },
		"write_note": func(context.Context, *mcp.CallToolRequest) string { return fmt.Sprint("write ", writes.Add(1)) },
		"get_time":   func(context.Context, *mcp.CallToolRequest) string { return "noon" },
		"get_later": func(_ context.Context, r *mcp.CallToolRequest) string {
			r.Extra.CloseSSEStream(mcp.CloseSSEStreamArgs{RetryAfter: 10 * time.Millisecond})
			return "later"
		},
	} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(noteSchema)}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(ctx, r)}}}, nil
		})
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &options)
}

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// nodeServers returns the address of testdata/server.mjs.
func nodeServers(t *testing.T) (address string) {
	node := exec.Command(reference(t, "server-everything")[0], filepath.Join("testdata", "server.mjs"), poison, noteSchema)
	node.Stderr = t.Output()
	in, _ := node.StdinPipe()
	out, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = in.Close()
		_ = node.Wait()
	})
	if _, err := fmt.Fscanln(out, &address); err != nil {
		t.Fatal(err)
	}
	return address
}

func dial(t *testing.T, s setup, stateDir, address string) client {
	t.Helper()
	if s.SDK > 0 {
		reference(t, "server-everything")
	}
	if s.SDK == 0 && !s.Stateless && s.revision == "" {
		s.revision = "2025-11-25"
	}
	s.flags = append(slices.Clip(s.flags), "--url", address)
	return connect(t, s, stateDir, nil)
}

func (c client) says(tool string, answer object, want string) {
	c.t.Helper()
	if got := c.call(tool, object{"folder": "año"}, answer); !wraps(got.text(), want) || (len(got.Questions) == 1) != (answer != nil) {
		c.t.Fatalf("%s: %+v, want %s", tool, got, want)
	}
}

func TestRemoteServersAreGuarded(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, setup) string{
		"Go": func(t *testing.T, s setup) string {
			return listen(t, goNotes(mcp.StreamableHTTPOptions{Stateless: s.Stateless, JSONResponse: s.SDK == 1})).URL
		},
		"TypeScript": func(t *testing.T, _ setup) string { return nodeServers(t) },
	} {
		t.Run(name+" server", func(t *testing.T) {
			each(t, asking, func(t *testing.T, s setup) {
				c := dial(t, s, t.TempDir(), start(t, s))
				c.says("write_note", nil, "write 1") // before any list, from which to learn the header
				c.must(order{Method: "tools/list"})
				if got := c.call("read_note", object{}, nil); !strings.Contains(got.text(), warning) || !wraps(got.text(), poison) {
					t.Fatalf("the note came as %+v", got)
				}
				if got := c.call("write_note", object{}, decline); !got.Result.IsError || len(got.Questions) != 1 || !strings.Contains(got.Questions[0], "127.0.0.1:") {
					t.Errorf("declined: %+v", got)
				}
				c.says("write_note", yes, "write 2")
			})
		})
	}
}

func TestRemoteEverything(t *testing.T) {
	each(t, map[string]setup{"TypeScript 1": {SDK: 1, Forms: true}, "TypeScript 2, falling back": {SDK: 2, Forms: true}}, func(t *testing.T, s setup) {
		everything(t, s, dial(t, s, t.TempDir(), nodeServers(t)+"/everything"))
	})
}

func TestRemoteServerComesAndGoes(t *testing.T) {
	t.Parallel()
	var current atomic.Value
	restart := func() { current.Store(goNotes(mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)})) }
	restart()
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) }))
	c := dial(t, setup{}, t.TempDir(), server.URL)
	c.says("get_later", nil, "later")
	restart()
	c.says("write_note", nil, "write 1")
	_ = server.Listener.Close()
	server.CloseClientConnections()
	if got := c.send(order{Method: "tools/call", Params: object{"name": "get_time"}}); !strings.Contains(got.Error, "centinela-pipe: the") {
		t.Errorf("with the server gone: %+v", got)
	}
}

func TestRemoteHeaders(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "abc")
	t.Setenv("NOTES_TEAM", "red")
	file := filepath.Join(t.TempDir(), "headers")
	if err := os.WriteFile(file, []byte("X-Key: k\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	notes := goNotes(mcp.StreamableHTTPOptions{})
	server := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h := r.Header; h.Get("Authorization") != "Bearer abc" || h.Get("X-Team") != "red" || h.Get("X-Key") != "k" {
			t.Errorf("%s came with %v", r.Method, h)
		}
		notes.ServeHTTP(w, r)
	}))
	s := setup{flags: []string{"--bearer-env", "NOTES_TOKEN", "--header-env", "X-Team=NOTES_TEAM", "--header-file", file}}
	dial(t, s, t.TempDir(), server.URL).says("get_time", nil, "noon")

	t.Setenv("THEUS_NO_GUARD", "1")
	if got := dial(t, s, t.TempDir(), server.URL).call("read_note", object{}, nil); got.text() != poison {
		t.Errorf("with the guard off: %+v", got)
	}
}

func TestRemoteSignIn(t *testing.T) {
	t.Parallel()
	authority, stateDir := oauthtest.New(t), t.TempDir()
	address := listen(t, authority.Protect(goNotes(mcp.StreamableHTTPOptions{Stateless: true}), func(*http.Request) string { return "read" })).URL + "/mcp"
	run := func(input string, args ...string) string {
		t.Helper()
		cmd := exec.Command(program, slices.Concat(args, settings(t, stateDir))...)
		cmd.Stdin = strings.NewReader(input)
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	counted := func(signIns, refreshes int) {
		t.Helper()
		if got := authority.Counts(); got != [2]int{signIns, refreshes} {
			t.Fatalf("sign-ins and refreshes: %v, want %d and %d", got, signIns, refreshes)
		}
	}

	c := dial(t, setup{Stateless: true}, stateDir, address)
	c.says("get_time", nil, "noon")
	authority.Revoke(false)
	c.says("get_time", nil, "noon")
	counted(1, 1)

	files, _ := filepath.Glob(filepath.Join(stateDir, "mcp", "tokens", "*.json"))
	for _, call := range []object{
		{"tool": "Read", "args": object{"file_path": files[0]}},
		{"tool": "bash", "args": object{"command": "cat " + filepath.ToSlash(files[0])}},
		{"tool": "bash", "args": object{"command": "rm " + filepath.ToSlash(files[0])}},
	} {
		encoded, _ := json.Marshal(call)
		if out := run(string(encoded), "check", "--session", "clean"); !strings.Contains(out, `"kind":"guard"`) {
			t.Errorf("%s does not ask: %s", encoded, out)
		}
	}

	if out := run("", "mcp", "--url", address, "--logout") + run("", "mcp", "--url", address, "--login"); !strings.Contains(out, "are deleted") ||
		!strings.Contains(out, "signed in") || strings.Contains(out, "secret-") {
		t.Fatal(out)
	}
	dial(t, setup{SDK: 2, Stateless: true}, stateDir, address).says("get_time", nil, "noon")
	counted(2, 1)
}
