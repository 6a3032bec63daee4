package streamable

import (
	"encoding/base64"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

// From revision 2026-07-28 a request repeats parts of its body as headers, for
// routers. A client on stdio knows nothing of them.

const (
	maxTools       = 8192
	maxSchemaDepth = 16
	maxParams      = 64 // of one tool
)

// A param is an argument that a tool wants as a header too.
type param struct {
	header string
	path   []string
}

// learn notes the params in a page of tools.
func (t *Transport) learn(tools jsondoc.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for tool := range tools.Items() {
		name := tool.Get("name").Text()
		delete(t.params, name)
		if params := paramsIn(nil, tool.Get("inputSchema"), nil); len(params) > 0 && len(t.params) < maxTools {
			t.params[name] = params
		}
	}
}

func paramsIn(found []param, schema jsondoc.Value, path []string) []param {
	for name, property := range schema.Get("properties").Members() {
		path := append(slices.Clip(path), name)
		if header := property.Get("x-mcp-header").Text(); httpguts.ValidHeaderFieldName(header) && len(found) < maxParams {
			found = append(found, param{"Mcp-Param-" + header, path})
		}
		if len(path) < maxSchemaDepth {
			found = paramsIn(found, property, path)
		}
	}
	return found
}

// mirror sets the headers that repeat a message.
func (t *Transport) mirror(h http.Header, m *outgoing) {
	h.Set("Mcp-Method", m.method)
	member := map[string]string{
		"tools/call": "name", "prompts/get": "name", "resources/read": "uri",
		"tasks/get": "taskId", "tasks/update": "taskId", "tasks/cancel": "taskId",
	}[m.method]
	if member == "" {
		return
	}
	name := m.params.Get(member).Text()
	h.Set("Mcp-Name", headerText(name))
	if m.method != "tools/call" {
		return
	}
	t.mu.Lock()
	params := t.params[name]
	t.mu.Unlock()
	for _, p := range params {
		switch v := m.params.Get("arguments").Get(p.path...); v.Kind() {
		case jsondoc.String:
			h.Set(p.header, headerText(v.Text()))
		case jsondoc.True, jsondoc.False:
			h.Set(p.header, string(v.Raw()))
		case jsondoc.Number:
			if n, err := strconv.ParseFloat(string(v.Raw()), 64); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
				h.Set(p.header, strconv.FormatInt(int64(n), 10))
			}
		}
	}
}

// headerText returns text as it is if a header can carry that, and else in base64.
func headerText(text string) string {
	const prefix, suffix = "=?base64?", "?="
	if text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) &&
		(!strings.HasPrefix(text, prefix) || !strings.HasSuffix(text, suffix)) {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}

// relist asks for the tools, for a client that has called one from a list that it
// kept, or got through another process.
func (t *Transport) relist(call *outgoing) {
	const maxPages = 100
	cursor := ""
	for range maxPages {
		result, err := t.ask(call.ctx, "tools/list", `{`+cursor+`"_meta":`+string(call.params.Get("_meta").Raw())+`}`)
		next := result.Get("nextCursor")
		if err != nil || next.Kind() != jsondoc.String {
			return
		}
		cursor = `"cursor":` + string(next.Raw()) + ","
	}
}
