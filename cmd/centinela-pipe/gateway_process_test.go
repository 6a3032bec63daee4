package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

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
