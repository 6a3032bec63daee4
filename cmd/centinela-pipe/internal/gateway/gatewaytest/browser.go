package gatewaytest

import (
	"context"
	"encoding/json"
	"fmt"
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

	t        testing.TB
	chromium *Chromium
	ws       *websocket.Conn
	profile  any
	session  string
	lastID   int
}

// StartBrowser starts a Chromium for one test alone, and opens a tab in it.
func StartBrowser(t testing.TB) *Browser {
	t.Helper()
	return StartChromium(t).NewBrowser(t)
}

// NewBrowser opens a tab with cookies and storage of its own. When the test ends
// the tab closes, and any complaint of its page fails the test.
func (c *Chromium) NewBrowser(t testing.TB) *Browser {
	t.Helper()
	b := c.connect(t)
	b.profile = b.Call("Target.createBrowserContext", Params{"disposeOnDetach": true})["browserContextId"]
	return b.attach()
}

// NewTab opens another tab, which shares b's cookies and storage.
func (b *Browser) NewTab() *Browser {
	b.t.Helper()
	tab := b.chromium.connect(b.t)
	tab.profile = b.profile
	return tab.attach()
}

func (b *Browser) attach() *Browser {
	b.t.Helper()
	target := b.Call("Target.createTarget", Params{"url": "about:blank", "browserContextId": b.profile})["targetId"]
	b.session = fmt.Sprint(b.Call("Target.attachToTarget", Params{"targetId": target, "flatten": true})["sessionId"])
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.Call(domain+".enable", Params{})
	}
	b.Call("Emulation.setFocusEmulationEnabled", Params{"enabled": true}) // every tab acts as the one in front
	b.t.Cleanup(func() {
		if len(b.Complaints) > 0 {
			b.t.Errorf("the browser complained: %q", b.Complaints)
		}
	})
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
		case err == nil && m.Error != nil && method == "Runtime.evaluate": // the page is being replaced
			return nil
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

// Eval returns the value of a JavaScript expression, or nil if it throws or the
// page goes away.
func (b *Browser) Eval(expression string) any {
	b.t.Helper()
	result, _ := b.Call("Runtime.evaluate", Params{"expression": expression, "returnByValue": true, "awaitPromise": true})["result"].(Params)
	return result["value"]
}

// Open loads url in a window of the given width.
func (b *Browser) Open(url string, width int) {
	b.t.Helper()
	b.Resize(width)
	b.Eval(`window.isOldPage = true`)
	_, loads := b.Call("Page.navigate", Params{"url": url})["loaderId"] // not if only the fragment differs
	Eventually(b.t, "the page has loaded", func() bool {
		return !loads || b.Eval(`!window.isOldPage && document.readyState == "complete"`) == true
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
	seen := false
	defer func() {
		if !seen {
			b.t.Logf("%s shows %q; complaints: %q", selector, b.Text(selector), b.Complaints)
		}
	}()
	Eventually(b.t, fmt.Sprintf("%s shows %q", selector, text), func() bool { return strings.Contains(b.Text(selector), text) })
	seen = true
}

// Await waits until a JavaScript expression is true.
func (b *Browser) Await(expression string) {
	b.t.Helper()
	Eventually(b.t, expression, func() bool { return b.Eval(expression) == true })
}

// Press presses Enter, Escape or Tab.
func (b *Browser) Press(key string) {
	b.t.Helper()
	code := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27}[key]
	text := map[string]string{"Enter": "\r"}[key]
	b.Call("Input.dispatchKeyEvent", Params{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text})
	b.Call("Input.dispatchKeyEvent", Params{"type": "keyUp", "key": key, "windowsVirtualKeyCode": code})
}

// Click clicks the middle of an element, once nothing hides or disables it.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	var point []any
	Eventually(b.t, selector+" can be clicked", func() bool {
		point, _ = b.Eval(fmt.Sprintf(`(e => {
			e.scrollIntoView({block: "center"});
			const r = e.getClientRects()[0], point = [r.x + r.width / 2, r.y + r.height / 2];
			return !e.disabled && e.ariaDisabled != "true" && e.contains(document.elementFromPoint(...point)) && point;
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
