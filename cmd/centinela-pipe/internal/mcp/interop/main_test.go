package interop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/oauth/oauthtest"
)

// program is the built centinela-pipe.
var program string

func TestMain(m *testing.M) {
	var err error
	if len(os.Args) > 1 && os.Args[1] == "bridge" {
		err = bridge(os.Args[2:])
	} else if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "http://127.0.0.1:") {
		oauthtest.Browse(os.Args[1])
	} else {
		err = buildAndRun(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "interop")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program = filepath.Join(dir, "centinela-pipe.exe")
	if out, err := exec.Command("go", "build", "-o", program, "../../..").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	for _, name := range []string{"THEUS_NO_GUARD", "THEUS_GUARD_THRESHOLD", "CENTINELA_SESSION"} {
		_ = os.Unsetenv(name)
	}
	self, _ := os.Executable()
	_ = os.Setenv("BROWSER", self)
	m.Run()
	return nil
}

// bridge serves another server's tools with the Go SDK. The reference servers
// stop at revision 2025-11-25, so this is how they are reached in 2026-07-28.
func bridge(argv []string) error {
	ctx, info := context.Background(), &mcp.Implementation{Name: "bridge", Version: "1.0.0"}
	behind, err := mcp.NewClient(info, nil).Connect(ctx, &mcp.CommandTransport{Command: exec.Command(argv[0], argv[1:]...)}, nil)
	if err != nil {
		return err
	}
	defer func() { _ = behind.Close() }()
	server := mcp.NewServer(info, nil)
	for tool, err := range behind.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		server.AddTool(tool, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if r.Params.RequestState != "" || len(r.Params.InputResponses) > 0 {
				return nil, fmt.Errorf("the proxy's round reached the server: %+v", r.Params)
			}
			return behind.CallTool(ctx, &mcp.CallToolParams{Name: r.Params.Name, Arguments: r.Params.Arguments})
		})
	}
	return server.Run(ctx, &mcp.StdioTransport{})
}

// reference returns the command of one of the reference servers.
func reference(t *testing.T, name string, args ...string) []string {
	t.Helper()
	script, _ := filepath.Abs(filepath.Join("testdata", "node_modules", "@modelcontextprotocol", name, "dist", "index.js"))
	node, err := exec.LookPath("node")
	if err == nil {
		_, err = os.Stat(script)
	}
	if err != nil && os.Getenv("CENTINELA_TEST_ALL") == "1" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("needs Node, and npm ci in testdata: %v", err)
	}
	return append([]string{node, script}, args...)
}
