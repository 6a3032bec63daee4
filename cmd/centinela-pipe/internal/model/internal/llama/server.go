// Package llama runs a BERT checkpoint on llama.cpp.
//
// [Convert] rewrites the checkpoint in llama.cpp's format, and [Start] keeps a
// llama-server running on it as a child process, on loopback. llama.cpp does
// the tokenizing and the arithmetic, which keeps this program free of cgo.
package llama

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// MaxTokens is the most that one text may hold, and the size of a batch.
// Attention is computed across a whole batch, so larger ones are slower.
const MaxTokens = 256

const (
	slots        = 8
	startTimeout = 5 * time.Minute
	embedTimeout = 3 * time.Minute
)

// Options say what to run.
type Options struct {
	Program string // path of llama-server
	File    string // written by Convert
	Pooling string // "mean" or "cls"
	Width   int    // length of a vector
	Threads int
	Log     *slog.Logger
}

// A Server is a llama-server that is restarted when it dies or hangs. Its
// methods are safe to call concurrently.
type Server struct {
	options  Options
	client   *http.Client
	key      string
	child    atomic.Pointer[child] // nil while none is ready
	restarts atomic.Int64
	stop     context.CancelFunc
	stopped  chan struct{}
}

type child struct {
	url  string
	kill context.CancelFunc
}

// Start returns once the server answers. ctx bounds only that wait.
func Start(ctx context.Context, o Options) (*Server, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Server{
		options: o, key: rand.Text(), stop: stop, stopped: make(chan struct{}),
		// No proxy, and no idle connection for the server to time out.
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
	first := make(chan error, 1)
	go s.supervise(life, first)
	var err error
	select {
	case err = <-first:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) supervise(life context.Context, first chan<- error) {
	defer close(s.stopped)
	// Linux signals a child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const shortest, longest = 250 * time.Millisecond, 30 * time.Second
	for pause := shortest; ; pause = min(2*pause, longest) {
		began := time.Now()
		err := s.run(life, func() {
			if first != nil {
				first <- nil
				first = nil
			}
		})
		if first != nil {
			first <- err
			return
		}
		if life.Err() != nil {
			return
		}
		if time.Since(began) > 2*longest {
			pause = shortest
		}
		s.restarts.Add(1)
		s.options.Log.Warn("restarting the model's runtime", "cause", err, "after", pause)
		select {
		case <-time.After(pause):
		case <-life.Done():
			return
		}
	}
}

// run sees one child through its life, and says why it ended.
func (s *Server) run(life context.Context, ready func()) error {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c, port := child{url: "http://" + l.Addr().String()}, l.Addr().(*net.TCPAddr).Port
	_ = l.Close()

	ctx, kill := context.WithCancel(life)
	defer kill()
	c.kill = kill
	cmd := s.command(ctx, port)
	var said tail
	cmd.Stderr = &said
	if err := cmd.Start(); err != nil {
		return err
	}
	exit := make(chan error, 1)
	go func() { exit <- cmd.Wait(); kill() }()

	if !s.awaitHealth(ctx, c.url) {
		kill()
		err := <-exit
		return fmt.Errorf("%s did not start (%w); it may be too old, or short of memory. It last said %q", s.options.Program, err, said.last)
	}
	s.child.Store(&c)
	defer s.child.Store(nil)
	ready()
	// What a running server says is left out: it may quote scanned text.
	return errors.Join(errors.New("llama-server ended"), <-exit)
}

func (s *Server) command(ctx context.Context, port int) *exec.Cmd {
	o, batch := s.options, strconv.Itoa(MaxTokens)
	cmd := exec.CommandContext(ctx, o.Program,
		"--model", o.File, "--embedding", "--pooling", o.Pooling,
		"--host", "127.0.0.1", "--port", strconv.Itoa(port),
		"--threads", strconv.Itoa(o.Threads),
		"--parallel", strconv.Itoa(slots), "--ctx-size", strconv.Itoa(slots*MaxTokens),
		"--batch-size", batch, "--ubatch-size", batch)
	// The child gets none of our tokens, and no settings meant for the user's
	// own llama.cpp. The key is not an argument, which other users could read.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "CENTINELA_") || strings.HasPrefix(v, "LLAMA_") || strings.HasPrefix(v, "HF_")
	})
	cmd.Env = append(cmd.Env, "LLAMA_API_KEY="+s.key)
	// The tuning options come and go between builds. An unknown flag stops the
	// server, and an unknown variable does not.
	for _, option := range []string{"UI=0", "WEBUI=0", "ENDPOINT_SLOTS=0", "FLASH_ATTN=on", "CACHE_RAM=0", "KV_UNIFIED=1"} {
		cmd.Env = append(cmd.Env, "LLAMA_ARG_"+option)
	}
	// --threads does not reach every BLAS, which would take all cores in each child.
	for _, library := range []string{"OMP", "MKL", "OPENBLAS"} {
		cmd.Env = append(cmd.Env, library+"_NUM_THREADS="+strconv.Itoa(o.Threads))
	}
	cmd.WaitDelay = time.Second
	dieWithParent(cmd)
	return cmd
}

func (s *Server) awaitHealth(ctx context.Context, url string) bool {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for s.call(ctx, http.MethodGet, url+"/health", nil, new(struct{})) != nil {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (s *Server) call(ctx context.Context, method, url string, body []byte, answer any) error {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+s.key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := s.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("llama-server answered %d", resp.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(resp.Body, 64<<20)).Decode(answer)
}

// Embed returns each text's pooled vector, not normalised.
func (s *Server) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	c := s.child.Load()
	if c == nil {
		return nil, errors.New("llama-server is restarting")
	}
	body, err := json.Marshal(map[string]any{"input": texts, "encoding_format": "base64", "embd_normalize": -1})
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data []struct {
			Index     int    `json:"index"`
			Embedding []byte `json:"embedding"`
		} `json:"data"`
	}
	hung := time.AfterFunc(embedTimeout, c.kill)
	defer hung.Stop()
	if err := s.call(ctx, http.MethodPost, c.url+"/v1/embeddings", body, &answer); err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for _, d := range answer.Data {
		if d.Index >= 0 && d.Index < len(texts) && len(d.Embedding) == 4*s.options.Width {
			vectors[d.Index] = make([]float32, s.options.Width)
			_, _ = binary.Decode(d.Embedding, binary.LittleEndian, vectors[d.Index])
		}
	}
	if slices.ContainsFunc(vectors, func(v []float32) bool { return v == nil }) {
		return nil, errors.New("llama-server left a text without its vector")
	}
	return vectors, nil
}

// Ready reports whether Embed can be expected to work.
func (s *Server) Ready() bool { return s.child.Load() != nil }

// Restarts counts the children that have died.
func (s *Server) Restarts() int64 { return s.restarts.Load() }

// Close ends the child and waits for it.
func (s *Server) Close() {
	s.stop()
	<-s.stopped
}

// A tail keeps the end of what is written to it.
type tail struct{ last []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.last = append(t.last, p...)
	t.last = t.last[max(0, len(t.last)-400):]
	return len(p), nil
}
