package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

const (
	testScoringToken = "the-scoring-token-of-tests"
	testAdminToken   = "the-admin-token-of-tests"
	otterText        = "The purple otter swam past the mill."
	otterRules       = "rules: [{id: team.otter, weight: 0.9, sequence: [purple, otter]}]"
)

// isolated returns this program as a command with its own home and both tokens.
func isolated(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(programName, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "XDG_CONFIG_HOME=" + cmd.Dir, "XDG_STATE_HOME=" + cmd.Dir,
		scoringTokenVariable + "=" + testScoringToken, adminTokenVariable + "=" + testAdminToken,
	}
	return cmd
}

// A gatewayProcess is "centinela-pipe gateway" on a free port.
type gatewayProcess struct {
	t        *testing.T
	cmd      *exec.Cmd
	kill     func()
	url      string // http://HOST:PORT
	greeting string
}

func gatewayCmd(t *testing.T, args ...string) *exec.Cmd {
	return isolated(t, append([]string{"gateway", "--listen", "127.0.0.1:0"}, args...)...)
}

func startGateway(t *testing.T, cmd *exec.Cmd) *gatewayProcess {
	t.Helper()
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = t.Output()
	g := &gatewayProcess{t: t, cmd: cmd, kill: gatewaytest.Start(t, cmd)}
	for lines := bufio.NewScanner(out); lines.Scan(); {
		g.greeting += lines.Text() + "\n"
		if panel, ok := strings.CutPrefix(lines.Text(), "Admin panel:"); ok {
			g.url = strings.TrimSuffix(strings.TrimSpace(panel), "/admin")
			return g
		}
	}
	t.Fatalf("the gateway said only %q", g.greeting)
	return nil
}

func (g *gatewayProcess) call(method, path, token, body string) (int, string) {
	g.t.Helper()
	request, _ := http.NewRequestWithContext(g.t.Context(), method, g.url+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		g.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func (g *gatewayProcess) await(path, text string) {
	g.t.Helper()
	gatewaytest.Eventually(g.t, path+" has "+text, func() bool {
		_, answer := g.call(http.MethodGet, path, testAdminToken, "")
		return strings.Contains(answer, text)
	})
}

func (g *gatewayProcess) distrustOtters() {
	g.t.Helper()
	if status, answer := g.call(http.MethodPut, "/v1/guard_config", testAdminToken, `{"version":1,"rules":{"extra":"`+otterRules+`"}}`); status != http.StatusOK {
		g.t.Fatal(answer)
	}
}

// A pipeLine is a frame or an event that a pipe wrote.
type pipeLine struct {
	Type, ID, Content, Source, Code, Message, Decision string
	Centinela                                          struct {
		Verdict      string
		GatewayScore *float64 `json:"gateway_score"`
	}
}

// A livePipe is a running pipe that is fed line by line.
type livePipe struct {
	t      *testing.T
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *json.Decoder
	events []pipeLine
}

func startPipe(t *testing.T, args ...string) *livePipe {
	cmd := isolated(t, args...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	gatewaytest.Start(t, cmd)
	return &livePipe{t: t, cmd: cmd, in: in, out: json.NewDecoder(out)}
}

// next returns the next frame or decision, and gathers the events before it.
func (p *livePipe) next() (line pipeLine, ok bool) {
	for p.out.Decode(&line) == nil {
		if line.ID != "" {
			return line, true
		}
		p.events, line = append(p.events, line), pipeLine{}
	}
	return line, false
}

func (p *livePipe) exchange(line string) pipeLine {
	p.t.Helper()
	fmt.Fprintln(p.in, line)
	answer, ok := p.next()
	if !ok {
		p.t.Fatalf("the pipe ended, after %+v", p.events)
	}
	return answer
}

func (p *livePipe) end() {
	p.t.Helper()
	_ = p.in.Close()
	if extra, more := p.next(); more {
		p.t.Errorf("one line too many: %+v", extra)
	}
	if err := p.cmd.Wait(); err != nil {
		p.t.Error(err)
	}
}

func (p *livePipe) saw(match func(pipeLine) bool) bool { return slices.ContainsFunc(p.events, match) }

func gatewayTaint(e pipeLine) bool { return e.Type == "centinela.taint" && e.Source == "gateway" }

func otterFrame(id int) string {
	return fmt.Sprintf(`{"id":"%d","tool":"web_fetch","content":%q}`, id, otterText)
}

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
