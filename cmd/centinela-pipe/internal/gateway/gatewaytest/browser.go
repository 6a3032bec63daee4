package gatewaytest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// A Browser is one tab of a headless Chromium, driven as a person would: by
// mouse and keyboard, through the DevTools protocol.
type Browser struct {
	// Complaints are the page's uncaught exceptions and policy violations.
	Complaints []string
	// Requests are the URLs that the page has asked for.
	Requests []string

	t       testing.TB
	ws      *websocket.Conn
	session string
	lastID  int
}

// StartBrowser starts a browser that lasts until the test ends.
func StartBrowser(t testing.TB) *Browser {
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
	b := &Browser{t: t}
	if b.ws, _, err = websocket.Dial(t.Context(), "ws://127.0.0.1:"+endpoint[0]+endpoint[1], nil); err != nil { //nolint:bodyclose // Dial closes it
		t.Fatal(err)
	}
	b.ws.SetReadLimit(-1)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), Patience)
		defer cancel()
		for err := wsjson.Write(ctx, b.ws, Params{"id": 0, "method": "Browser.close"}); err == nil; {
			_, _, err = b.ws.Read(ctx)
		}
	})
	target := b.Call("Target.createTarget", Params{"url": "about:blank"})["targetId"]
	b.session = fmt.Sprint(b.Call("Target.attachToTarget", Params{"targetId": target, "flatten": true})["sessionId"])
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.Call(domain+".enable", Params{})
	}
	return b
}

// Params are the parameters or the result of a DevTools method.
type Params = map[string]any

// Call calls a DevTools method, and notes the events that come before its result.
func (b *Browser) Call(method string, params Params) Params {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), Patience)
	defer cancel()
	b.lastID++
	request := Params{"id": b.lastID, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	for err := wsjson.Write(ctx, b.ws, request); ; {
		var m struct {
			ID            int
			Method        string
			Result, Error Params
			Params        struct {
				Request          struct{ URL string }
				Entry            struct{ Source, Level, Text string }
				ExceptionDetails json.RawMessage
			}
		}
		if err == nil {
			err = wsjson.Read(ctx, b.ws, &m)
		}
		switch {
		case err != nil || m.Error != nil:
			b.t.Fatalf("%s: %v %v", method, err, m.Error)
		case m.ID == b.lastID:
			return m.Result
		case m.Method == "Network.requestWillBeSent":
			b.Requests = append(b.Requests, m.Params.Request.URL)
		case m.Method == "Runtime.exceptionThrown":
			b.Complaints = append(b.Complaints, string(m.Params.ExceptionDetails))
		case m.Params.Entry.Level == "error" && m.Params.Entry.Source != "network":
			b.Complaints = append(b.Complaints, m.Params.Entry.Text)
		}
	}
}

// Eval returns the value of a JavaScript expression, or nil if it throws.
func (b *Browser) Eval(expression string) any {
	b.t.Helper()
	result, _ := b.Call("Runtime.evaluate", Params{"expression": expression, "returnByValue": true, "awaitPromise": true})["result"].(Params)
	return result["value"]
}

// Open loads url in a window of the given width.
func (b *Browser) Open(url string, width int) {
	b.t.Helper()
	b.Resize(width)
	b.Call("Page.navigate", Params{"url": url})
	Eventually(b.t, "the page has loaded", func() bool {
		return b.Eval(`location.protocol != "about:" && document.readyState == "complete"`) == true
	})
}

// Resize sets the window's width.
func (b *Browser) Resize(width int) {
	b.t.Helper()
	b.Call("Emulation.setDeviceMetricsOverride", Params{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false})
}

// Text returns the visible text of the first element that selector matches.
func (b *Browser) Text(selector string) string {
	b.t.Helper()
	text, _ := b.Eval(fmt.Sprintf(`(e => e.checkVisibility() ? e.innerText : "")(document.querySelector(%q))`, selector)).(string)
	return text
}

// See waits until an element shows text.
func (b *Browser) See(selector, text string) {
	b.t.Helper()
	defer func() {
		if b.t.Failed() {
			b.t.Logf("%s shows %q; complaints: %q", selector, b.Text(selector), b.Complaints)
		}
	}()
	Eventually(b.t, fmt.Sprintf("%s shows %q", selector, text), func() bool { return strings.Contains(b.Text(selector), text) })
}

// Click clicks the middle of an element, once nothing hides or disables it.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	var point []any
	Eventually(b.t, selector+" can be clicked", func() bool {
		point, _ = b.Eval(fmt.Sprintf(`(e => {
			e.scrollIntoView({block: "center"});
			const r = e.getBoundingClientRect(), point = [r.x + r.width / 2, r.y + r.height / 2];
			return !e.disabled && e.contains(document.elementFromPoint(...point)) && point;
		})(document.querySelector(%q))`, selector)).([]any)
		return point != nil
	})
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.Call("Input.dispatchMouseEvent", Params{"type": kind, "x": point[0], "y": point[1], "button": "left", "clickCount": 1})
	}
}

// Type replaces the content of an input.
func (b *Browser) Type(selector, text string) {
	b.t.Helper()
	b.Click(selector)
	b.Eval(fmt.Sprintf(`(e => (e.focus(), e.select()))(document.querySelector(%q))`, selector))
	b.Call("Input.insertText", Params{"text": text})
}
