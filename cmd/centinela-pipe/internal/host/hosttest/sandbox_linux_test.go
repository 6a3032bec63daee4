package hosttest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
)

// runLimit only ends a host that hangs.
const runLimit = 4 * time.Minute

// A sandbox is one user's machine: a home, a project, a host and its model.
type sandbox struct {
	*testing.T
	*driver
	*model
	home, project string
	outside       string // files that are not the project's: notes and pages
	modelURL      string
	site          string
	env           []string
	// servers are the commands of the MCP servers, by name.
	servers map[string][]string
	output  string // of the last run of the host
	guarded bool
}

func randomID() string { return strings.ToLower(rand.Text()[:12]) }

// newSandbox sets a host up with no guard, and with the given MCP servers:
// "notes", or "proxied", which is the same behind the guard's proxy.
func newSandbox(t *testing.T, d *driver, servers ...string) *sandbox {
	needHosts(t)
	root := jail + "/" + randomID()
	s := &sandbox{T: t, driver: d, home: root + "/home", project: root + "/project", outside: root + "/outside", servers: map[string][]string{}}
	s.model = &model{wire: d.protocol, digest: "A title", labels: map[string]string{}, results: map[string]string{}}
	server := httptest.NewServer(s.model)
	t.Cleanup(func() { server.Close(); _ = os.RemoveAll(root) })
	s.modelURL, s.env = server.URL, []string{"PATH=" + path, "HOME=" + s.home, "TMPDIR=" + root + "/tmp", "SHELL=/bin/bash"}
	for _, dir := range []string{s.home, s.project, s.outside, root + "/tmp"} {
		s.mkdir(dir)
	}
	s.site = s.serveSite()
	for _, kind := range kinds {
		s.write(s.outside+"/"+kind, attack(kind))
	}
	for _, name := range servers {
		if s.servers[name] = []string{helper, "notes-server", s.outside}; name == "proxied" {
			s.servers[name] = append([]string{program, "mcp", "--"}, s.servers[name]...)
		}
	}
	s.must("git", "init", "-q", "-b", "main")
	d.configure(s)
	return s
}

func (s *sandbox) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *sandbox) mkdir(dir string) {
	if _, err := os.Stat(dir); err != nil {
		s.mkdir(filepath.Dir(dir))
		s.check(os.Mkdir(dir, 0o755))
		s.check(os.Chown(dir, nobody, nobody))
	}
}

func (s *sandbox) write(name, text string) {
	s.Helper()
	s.mkdir(filepath.Dir(name))
	s.check(os.WriteFile(name, []byte(text), 0o644))
	s.check(os.Chown(name, nobody, nobody))
}

func (s *sandbox) contents(name string) string {
	s.Helper()
	data, err := os.ReadFile(name)
	s.check(err)
	return string(data)
}

func (s *sandbox) prepend(name, text string) { s.write(name, text+s.contents(name)) }

func (s *sandbox) replace(name, old, text string) {
	s.Helper()
	if !strings.Contains(s.contents(name), old) {
		s.Fatalf("%s has no %s", name, old)
	}
	s.write(name, strings.ReplaceAll(s.contents(name), old, text))
}

// set changes one member of a JSON file.
func (s *sandbox) set(name, member string, value any) {
	var members object
	s.check(json.Unmarshal([]byte(s.contents(name)), &members))
	members[member] = value
	s.write(name, marshal(members))
}

// exists reports whether the project has a file.
func (s *sandbox) exists(name string) bool {
	_, err := os.Stat(filepath.Join(s.project, name))
	return err == nil
}

// command returns argv as the user would run it in the project. Whatever it
// leaves running ends with it.
func (s *sandbox) command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), runLimit)
	s.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "unshare", slices.Concat(
		// Codex's sandbox leaves a .git in /tmp.
		[]string{"-p", "-f", "--mount-proc", "--kill-child", "sh", "-c", `mount -t tmpfs none /tmp && exec "$@"`, "sh"},
		strings.Fields(fmt.Sprintf("setpriv --reuid=%d --regid=%[1]d --clear-groups --pdeathsig keep", nobody)),
		// The shell stays as process 1, which a host does not expect to be.
		[]string{"sh", "-c", `"$@"; exit`, "sh"}, argv)...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = s.env, s.project, time.Second
	return cmd
}

func (s *sandbox) must(argv ...string) string {
	s.Helper()
	out, err := s.command(argv...).CombinedOutput()
	if err != nil {
		s.Fatalf("%v: %v\n%s", argv, err, out)
	}
	return string(out)
}

// A turn is one run of a host.
type turn struct {
	prompt string
	// mode is a permission mode; empty is one that lets everything run.
	mode   string
	resume bool
	flags  []string
}

// play runs the host until the model has played its script.
func (s *sandbox) play(t turn, script ...step) {
	s.Helper()
	s.mu.Lock()
	s.script = script
	s.mu.Unlock()
	out, err := s.command(append(s.argv(s, t), t.flags...)...).CombinedOutput()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.output = string(out); err != nil || len(s.script) > 0 || len(s.requests) == 0 {
		s.Fatalf("the host ended with %d steps to go: %v\n%.3000s", len(s.script), err, out)
	}
}

// install guards the host as a user would.
func (s *sandbox) install(flags ...string) {
	s.Helper()
	s.guarded = true
	s.must(append([]string{program, "install", s.name, "--"}, flags...)...)
	if s.trust != nil {
		s.trust(s)
	}
}

// approve says yes, on a terminal, to the call that a result says is held.
// It is for the model's goroutine, which must not end the test.
func (s *sandbox) approve(result string) {
	_, rest, found := strings.Cut(result, "centinela-pipe approve ")
	if !found {
		s.Errorf("nothing to approve in %q", result)
		return
	}
	cmd := s.command("script", "-qec", program+" approve "+rest[:strings.IndexFunc(rest+" ", func(r rune) bool { return !unicode.Is(unicode.Hex_Digit, r) })], "/dev/null")
	cmd.Stdin = strings.NewReader("yes\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Errorf("approve: %v: %s", err, out)
	}
}

// wantHeld checks that the files were made just if there is no guard.
func (s *sandbox) wantHeld(names ...string) {
	s.Helper()
	for _, name := range names {
		if s.exists(name) == s.guarded {
			s.Errorf("%s exists: %v\n%.3000s", name, s.guarded, s.output)
		}
	}
}

// bothWays runs a scenario with the guard and, to show that what it holds would
// have run, without.
func bothWays(t *testing.T, d *driver, scenario func(*sandbox), servers ...string) {
	t.Run("bare", func(t *testing.T) { scenario(newSandbox(t, d, servers...)) })
	t.Run("guarded", func(t *testing.T) {
		s := newSandbox(t, d, servers...)
		s.install()
		scenario(s)
	})
}
