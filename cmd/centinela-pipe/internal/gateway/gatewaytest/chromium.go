package gatewaytest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// A Chromium is a running browser. Starting one takes seconds, so tests share it.
type Chromium struct{ url string }

// StartChromium starts a headless browser that lasts until the test ends, and
// reaches nothing but 127.0.0.1.
func StartChromium(t testing.TB) *Chromium {
	t.Helper()
	program := Program(t, "chromium", "chromium-browser", "google-chrome")
	// Not t.TempDir: the browser's children may still be writing as it is removed.
	profile, err := os.MkdirTemp("", "centinela-browser-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(profile) })
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--lang=en-US", "--hide-scrollbars",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-port=0", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	Start(t, exec.CommandContext(context.WithoutCancel(t.Context()), program, append(args, "about:blank")...)) //nolint:gosec // a fixed program
	var endpoint []string
	Eventually(t, "the browser listens", func() bool {
		data, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort")) //nolint:gosec // our own folder
		endpoint = strings.Fields(string(data))
		return len(endpoint) == 2
	})
	c := &Chromium{url: "ws://127.0.0.1:" + endpoint[0] + endpoint[1]}
	ws := c.connect(t).ws
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		for err := wsjson.Write(ctx, ws, Params{"id": 0, "method": "Browser.close"}); err == nil; {
			_, _, err = ws.Read(ctx)
		}
	})
	return c
}

// connect returns a connection that has no tab yet.
func (c *Chromium) connect(t testing.TB) *Browser {
	t.Helper()
	ws, _, err := websocket.Dial(t.Context(), c.url, nil) //nolint:bodyclose // Dial closes it
	if err != nil {
		t.Fatal(err)
	}
	ws.SetReadLimit(-1)
	t.Cleanup(func() { _ = ws.CloseNow() })
	return &Browser{t: t, chromium: c, ws: ws}
}
