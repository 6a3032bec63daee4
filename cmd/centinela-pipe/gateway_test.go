package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

func TestAnEditInTheBrowserChangesARunningPipe(t *testing.T) {
	browser := gatewaytest.StartBrowser(t)
	g := startGateway(t, gatewayCmd(t))
	pipe := startPipe(t, "--gateway", g.url, "--gateway-wait", "1m")
	if got := pipe.exchange(otterFrame(1)).Centinela; got.Verdict != "clean" || got.GatewayScore == nil {
		t.Fatalf("at first: %+v", got)
	}

	browser.Open(g.url+"/admin", 1280)
	browser.Type("#token", testAdminToken)
	browser.Click("#sign-in button")
	browser.Click("details:nth-of-type(2) summary")
	browser.Type(`[data-field="rules.extra"]`, otterRules)
	browser.Click("#save")
	browser.See("#version", "version 2")
	if got := pipe.exchange(otterFrame(2)).Centinela; got.Verdict != "taint" || !pipe.saw(gatewayTaint) {
		t.Errorf("after the edit: %+v, and %+v", got, pipe.events)
	}

	browser.See("#top-rules", "team.otter")
	browser.Click(`#history [data-version="1"] button`)
	browser.Click("#dialog-yes")
	browser.See("#version", "version 3")
	if got := pipe.exchange(otterFrame(3)).Centinela; got.Verdict != "clean" {
		t.Errorf("after the rollback: %+v", got)
	}
	pipe.end()
}

// balance stands in front of the replicas as a load balancer that takes turns
// and knows nothing of their health.
func balance(t *testing.T, replicas ...*gatewayProcess) string {
	var turn atomic.Int32
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(replicas[int(turn.Add(1)-1)%len(replicas)].url)
			r.SetURL(target)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(server.Close)
	return server.URL
}

func TestReplicasOutliveEachOtherAndTheirStore(t *testing.T) {
	redis := gatewaytest.StartRedis(t)
	first := startGateway(t, gatewayCmd(t, "--store", redis.URL))
	second := startGateway(t, gatewayCmd(t, "--store", redis.URL))
	first.distrustOtters()
	second.await("/metrics", "centinela_gateway_config_version 2\n") // which does not make it ask the store
	second.await("/v1/guard_config/history", "team.otter")

	pipe := startPipe(t, "--gateway", balance(t, first, second), "--gateway-wait", "1m")
	const stage = 200
	sent := 0
	// stream sends frames without waiting for their answers, and has something
	// killed while half of them are under way.
	stream := func(kill func()) {
		var writer sync.WaitGroup
		defer writer.Wait()
		from := sent
		writer.Go(func() {
			for i := range stage {
				if fmt.Fprintln(pipe.in, otterFrame(from+i)); i == stage/2 {
					kill()
				}
			}
		})
		for ; sent < from+stage; sent++ {
			got, _ := pipe.next()
			if got.ID != fmt.Sprint(sent) || !strings.Contains(got.Content, "\n"+otterText+"\n") || got.Centinela.Verdict != "taint" {
				t.Errorf("frame %d came as %+v", sent, got)
			}
		}
	}
	stream(func() {})
	second.await("/admin/api/status", fmt.Sprintf(`"stats":{"texts":%d,`, stage)) // the first replica's work
	stream(first.kill)
	stream(redis.Kill)
	second.await("/metrics", "centinela_gateway_store_up 0\n")
	stream(func() {})
	if status, _ := second.call(http.MethodGet, "/healthz", "", ""); status != http.StatusOK || pipe.saw(func(e pipeLine) bool { return e.Code != "" }) {
		t.Errorf("without its store a replica answers %d, and the pipe said %+v", status, pipe.events[len(pipe.events)-1])
	}

	second.kill()
	if got := pipe.exchange(otterFrame(sent)); !strings.Contains(got.Content, otterText) || got.Centinela.GatewayScore != nil {
		t.Errorf("with nothing left: %+v", got)
	}
	if pipe.end(); !pipe.saw(func(e pipeLine) bool { return e.Code == "gateway-unscored" }) {
		t.Error("no notice says what went unscored")
	}
}

// Without --gateway-wait the frame goes out before its score. The wait for it is
// a second, which a loaded machine can miss, so it gets several tries.
func TestALateTaintStillGates(t *testing.T) {
	g := startGateway(t, gatewayCmd(t))
	g.distrustOtters()
	gatewaytest.Eventually(t, "a decision has waited for the gateway", func() bool {
		pipe := startPipe(t, "--host", "--gateway", g.url)
		defer pipe.end()
		fmt.Fprintf(pipe.in, `{"type":"tool_result","id":"1","tool":"web_fetch","content":%q}`+"\n", otterText)
		pipe.exchange(`{"type":"tool_call","id":"2","tool":"bash","args":{"command":"rm -rf build"}}`)
		decision, _ := pipe.next()
		return decision.Decision == "confirm" && pipe.saw(gatewayTaint)
	})
	gatewaytest.Eventually(t, "the end of input has waited for the gateway", func() bool {
		pipe := startPipe(t, "--gateway", g.url)
		fmt.Fprintln(pipe.in, otterFrame(1))
		_ = pipe.in.Close()
		pipe.next()
		pipe.end()
		return pipe.saw(gatewayTaint)
	})
}

func TestHooksFanOut(t *testing.T) {
	g, state := startGateway(t, gatewayCmd(t)), t.TempDir()
	// Only a name that the host vouches for gets the laxer threshold.
	config := `{"version":1,"rules":{"extra":"` + otterRules + `"},"tools":{"WebSearch":{"threshold":1}}}`
	if status, answer := g.call(http.MethodPut, "/v1/guard_config", testAdminToken, config); status != http.StatusOK {
		t.Fatal(answer)
	}
	hook := func(members string) string {
		cmd := isolated(t, "hook", "claude", "--state-dir", state, "--session", "s", "--gateway", g.url, "--gateway-wait", "1m")
		cmd.Stdin = strings.NewReader(`{"session_id":"s","permission_mode":"default",` + members + `}`)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	for _, tool := range []string{"WebSearch", "WebFetch"} {
		hook(`"hook_event_name":"PostToolUse","tool_name":"` + tool + `","tool_input":{},"tool_response":{"result":"` + otterText + `"}`)
		reply := hook(`"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"rm -rf build"}`)
		if strings.Contains(reply, `"ask"`) != (tool == "WebFetch") {
			t.Errorf("after %s: %q", tool, reply)
		}
	}
	pipe := startPipe(t, "--gateway", g.url, "--gateway-wait", "1m")
	if got := pipe.exchange(strings.Replace(otterFrame(1), "web_fetch", "WebSearch", 1)); got.Centinela.Verdict != "taint" {
		t.Errorf("tool output chose a laxer threshold: %+v", got)
	}
}

func TestTheProxyFansOut(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the scripted server needs sh")
	}
	g := startGateway(t, gatewayCmd(t))
	g.distrustOtters()
	const result = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"` + otterText + `"}]}}`
	cmd := isolated(t, "mcp", "--gateway", g.url, "--gateway-wait", "1m", "--", "sh", "-c", `read call; echo "$0"`, result)
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"read_page","arguments":{}}}` + "\n")
	if out, err := cmd.Output(); err != nil || !strings.Contains(string(out), "team.otter") || !strings.Contains(string(out), otterText) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAGatewayCannotLowerAVerdict(t *testing.T) {
	g := startGateway(t, gatewayCmd(t))
	rules := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(rules, []byte(otterRules), 0o600); err != nil {
		t.Fatal(err)
	}
	got := startPipe(t, "--rules", rules, "--gateway", g.url, "--gateway-wait", "1m").exchange(otterFrame(1)).Centinela
	if got.Verdict != "taint" || got.GatewayScore == nil || *got.GatewayScore >= 0.5 {
		t.Errorf("got %+v", got)
	}
}

func TestAPipeGoesOnWithoutItsGateway(t *testing.T) {
	g := startGateway(t, gatewayCmd(t))
	wrongToken := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(wrongToken, []byte("\ufeff"+testAdminToken+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for says, args := range map[string][]string{
		"refused the token": {"--gateway", g.url, "--gateway-token-file", wrongToken, "--gateway-wait", "1m"},
		"rechazó el token":  {"--gateway", g.url, "--gateway-token-file", wrongToken, "--gateway-wait", "1m", "--lang", "es"},
		"answer":            {"--gateway", "ws://" + silent.Addr().String()},
	} {
		pipe := startPipe(t, args...)
		for id := range 50 {
			if got := pipe.exchange(otterFrame(id)); got.Centinela.Verdict != "clean" {
				t.Fatalf("got %+v", got)
			}
		}
		if pipe.end(); !pipe.saw(func(e pipeLine) bool { return strings.Contains(e.Message, says) }) || len(pipe.events) > 25 {
			t.Errorf("want a few notices that say %q, got %+v", says, pipe.events)
		}
	}
}

func TestAGatewayStartsWithNoSetUp(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs SIGTERM")
	}
	state := t.TempDir()
	bare := func() *gatewayProcess {
		cmd := gatewayCmd(t, "--state-dir", state)
		cmd.Env = append(cmd.Env, scoringTokenVariable+"=", adminTokenVariable+"=")
		return startGateway(t, cmd)
	}
	g := bare()
	_, token, _ := strings.Cut(g.greeting, adminTokenVariable+"=")
	token, _, _ = strings.Cut(token, " ")
	if status, answer := g.call(http.MethodPut, "/v1/guard_config", token, `{"version":1,"threshold":0.25}`); status != http.StatusOK {
		t.Fatalf("%s, after %q", answer, g.greeting)
	}
	_ = g.cmd.Process.Signal(syscall.SIGTERM)
	defer time.AfterFunc(gatewaytest.Patience, func() { _ = g.cmd.Process.Kill() }).Stop()
	if err := g.cmd.Wait(); err != nil {
		t.Errorf("stopping: %v", err)
	}

	again := bare()
	if _, answer := again.call(http.MethodGet, "/v1/guard_config", token, ""); !strings.Contains(answer, `"threshold": 0.25`) || strings.Contains(again.greeting, "=") {
		t.Errorf("after a restart it said %q, and has %s", again.greeting, answer)
	}
}

// The example in docs/protocol.md is a client that shares no code with ours.
func TestTheDocumentedClient(t *testing.T) {
	node := gatewaytest.Program(t, "node")
	page, err := os.ReadFile("../../docs/protocol.md")
	if err != nil {
		t.Fatal(err)
	}
	_, script, _ := strings.Cut(string(page), "```js\n")
	script, _, _ = strings.Cut(script, "```")
	g := startGateway(t, gatewayCmd(t))
	g.distrustOtters()
	cmd := exec.CommandContext(t.Context(), node, "--experimental-websocket", "--input-type=module", "-", strings.Replace(g.url, "http", "ws", 1)+"/v1/score", otterText)
	cmd.Stdin, cmd.Env = strings.NewReader(script), g.cmd.Env
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "flagged team.otter") {
		t.Errorf("%v: %s", err, out)
	}
}
