package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

// The frameworks get an environment with no key and no tracing, and fake models.
func TestExamplesGuardTheirFrameworks(t *testing.T) {
	if testing.Short() {
		t.Skip("starts Python and Node")
	}
	g := startGateway(t, serviceCmd(t))
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dead.Close()
	run := func(t *testing.T, dir, want, program string, args ...string) {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = filepath.Join(repository, "docs/examples", dir)
		cmd.Env = []string{
			"HOME=" + t.TempDir(), "CENTINELA_URL=" + g.url, "DEAD_URL=" + dead.URL, sessionsTokenVariable + "=" + testSessionsToken,
			"OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false",
		}
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(out) {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	lacks := func(t *testing.T, what string) {
		if os.Getenv("CENTINELA_TEST_ALL") == "1" {
			t.Fatal(what)
		}
		t.Skip(what)
	}

	for _, framework := range []string{"OpenAIAgents", "LangGraph"} {
		t.Run(framework, func(t *testing.T) {
			python := os.Getenv("CENTINELA_TEST_PYTHON")
			if python == "" {
				lacks(t, "set CENTINELA_TEST_PYTHON to a Python that has docs/examples/python/requirements.txt")
			}
			run(t, "python", `Ran [1-9]\d* tests`, python, "-m", "unittest", "test_examples."+framework)
		})
	}
	t.Run("AISDK", func(t *testing.T) {
		const compiler = "node_modules/typescript/bin/tsc"
		node := gatewaytest.Program(t, "node")
		if _, err := os.Stat(filepath.Join(repository, "docs/examples/typescript", compiler)); err != nil {
			lacks(t, "run npm ci in docs/examples/typescript")
		}
		run(t, "typescript", "", node, compiler)
		run(t, "typescript", `(?m)^# pass [1-9]`, node, "--test-reporter=tap", "dist/guard.test.js")
	})
}
