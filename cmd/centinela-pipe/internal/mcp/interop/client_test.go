package interop

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type object = map[string]any

// A setup is a way to connect: a client, and the revision that it is to speak.
type setup struct {
	SDK       int      `json:"sdk"` // the major version of the TypeScript client; 0 for the Go SDK
	Stateless bool     `json:"stateless"`
	Forms     bool     `json:"forms"`
	Argv      []string `json:"argv"`

	revision string // for the Go SDK; empty for its newest, with a fallback
	flags    []string
}

// An order is one request, with what the human will answer if asked.
type order struct {
	Method  string `json:"method"`
	Params  object `json:"params"`
	Answer  object `json:"answer,omitempty"`
	Timeout int    `json:"timeout,omitempty"` // in milliseconds; the answer comes after it
}

type block struct {
	Type, Text string
	Resource   struct{ Text, Blob string }
}

type outcome struct {
	Error     string
	Questions []string
	Result    struct {
		Instructions      string
		Content, Contents []block
		Messages          []struct{ Content block }
		StructuredContent object
		IsError           bool
		Tools             []struct{ OutputSchema object }
	}
}

func (o outcome) text() string {
	var all []string
	for _, b := range slices.Concat(o.Result.Content, o.Result.Contents) {
		all = append(all, b.Text+b.Resource.Text)
	}
	return strings.Join(all, "\n")
}

// A client carries out orders through a proxy.
type client struct {
	t    *testing.T
	send func(order) outcome
}

func (c client) call(tool string, args, answer object) outcome {
	c.t.Helper()
	return c.must(order{Method: "tools/call", Params: object{"name": tool, "arguments": args}, Answer: answer})
}

func (c client) must(o order) outcome {
	c.t.Helper()
	got := c.send(o)
	if got.Error != "" {
		c.t.Fatalf("%s %v: %s", o.Method, o.Params, got.Error)
	}
	return got
}

// settings returns the flags that keep a test away from the user's own files.
func settings(t *testing.T, stateDir string) []string {
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, []byte("lang: en\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"--state-dir", stateDir, "--config", config}
}

func connect(t *testing.T, s setup, stateDir string, server []string) client {
	t.Helper()
	if s.Stateless && server != nil {
		self, _ := os.Executable()
		server = append([]string{self, "bridge"}, server...)
	}
	s.Argv = slices.Concat([]string{program, "mcp"}, settings(t, stateDir), s.flags, []string{"--"}, server)
	if s.SDK == 0 {
		return connectGo(t, s)
	}
	encoded, _ := json.Marshal(s)
	node := exec.Command("node", filepath.Join("testdata", "client.mjs"), string(encoded))
	node.Stderr = t.Output()
	in, _ := node.StdinPipe()
	out, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(in.Close(), node.Wait()); err != nil {
			t.Error(err)
		}
	})
	outcomes := json.NewDecoder(out)
	return client{t, func(o order) (got outcome) {
		if err := errors.Join(json.NewEncoder(in).Encode(o), outcomes.Decode(&got)); err != nil {
			t.Fatal(err)
		}
		return got
	}}
}

func connectGo(t *testing.T, s setup) client {
	var (
		mu        sync.Mutex
		current   order
		questions []string
		options   mcp.ClientOptions
	)
	if s.Forms {
		options.ElicitationHandler = func(ctx context.Context, r *mcp.ElicitRequest) (answer *mcp.ElicitResult, _ error) {
			mu.Lock()
			o := current
			questions = append(questions, r.Params.Message)
			mu.Unlock()
			if o.Timeout > 0 {
				<-ctx.Done()
			}
			err := convert(o.Answer, &answer)
			return answer, err
		}
		options.CreateMessageHandler = func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) { //nolint:staticcheck // servers still use it
			return &mcp.CreateMessageResult{Model: "none", Role: "assistant", Content: &mcp.TextContent{Text: "sampled"}}, nil //nolint:staticcheck // as above
		}
	}
	proxy := exec.Command(s.Argv[0], s.Argv[1:]...)
	proxy.Stderr = t.Output()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "interop", Version: "1.0.0"}, &options).
		Connect(context.Background(), &mcp.CommandTransport{Command: proxy}, &mcp.ClientSessionOptions{ProtocolVersion: s.revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if revision := session.InitializeResult().ProtocolVersion; s.Stateless != (revision == "2026-07-28") || s.revision != "" && revision != s.revision {
		t.Fatalf("connected at revision %s", revision)
	}
	return client{t, func(o order) (got outcome) {
		mu.Lock()
		current, questions = o, nil
		mu.Unlock()
		if err := carryOut(session, o, &got.Result); err != nil {
			got.Error = err.Error()
		}
		mu.Lock()
		defer mu.Unlock()
		got.Questions = questions
		return got
	}}
}

func carryOut(session *mcp.ClientSession, o order, into any) error {
	timeout := 2 * time.Minute
	if o.Timeout > 0 {
		timeout = time.Duration(o.Timeout) * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	switch o.Method {
	case "tools/list":
		return invoke(ctx, session.ListTools, o, into)
	case "tools/call":
		return invoke(ctx, session.CallTool, o, into)
	case "resources/read":
		return invoke(ctx, session.ReadResource, o, into)
	case "prompts/get":
		return invoke(ctx, session.GetPrompt, o, into)
	}
	return convert(session.InitializeResult(), into)
}

func invoke[P, R any](ctx context.Context, method func(context.Context, *P) (R, error), o order, into any) error {
	params := new(P)
	if err := convert(o.Params, params); err != nil {
		return err
	}
	result, err := method(ctx, params)
	if err != nil {
		return err
	}
	return convert(result, into)
}

func convert(from, into any) error {
	data, err := json.Marshal(from)
	return errors.Join(err, json.Unmarshal(data, into))
}
