//go:build unix

package child

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"
)

// As a parent, the test binary runs a script and reports its status.
func TestMain(m *testing.M) {
	if script := os.Getenv("CHILD_TEST_SCRIPT"); script != "" {
		p, err := Start([]string{"sh", "-c", script}, Options{Stdout: os.Stdout, Stderr: os.Stderr, Grace: time.Second})
		if err != nil {
			os.Exit(StartStatus(err))
		}
		_, _ = io.WriteString(p.Stdin, "started\n")
		os.Exit(p.Wait())
	}
	os.Exit(m.Run())
}

func TestPipesAndStatus(t *testing.T) {
	p, err := Start([]string{"sh", "-c", "cat; echo trouble >&2; exit 7"}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(p.Stdin, "hello")
	_ = p.Stdin.Close()
	status := p.Wait()
	out, _ := io.ReadAll(p.Stdout)
	errs, _ := io.ReadAll(p.Stderr)
	if status != 7 || string(out) != "hello" || string(errs) != "trouble\n" {
		t.Errorf("status %d, output %q, errors %q", status, out, errs)
	}
}

func TestMissingProgram(t *testing.T) {
	if _, err := Start([]string{"no-such-program-here"}, Options{}); StartStatus(err) != 127 {
		t.Errorf("error %v gives status %d", err, StartStatus(err))
	}
}

// Every script leaves a sleep holding standard output, so the end of that
// output shows that there is no orphan.
func TestSignalsAndOrphans(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		signal syscall.Signal
		status int
	}{
		"exits by itself":   {"sleep 600 & echo ready; exit 3", 0, 3},
		"handles a signal":  {"trap 'exit 9' USR1; sleep 600 & echo ready; wait", syscall.SIGUSR1, 9},
		"dies of a signal":  {"sleep 600 & echo ready; wait", syscall.SIGTERM, 143},
		"ignores SIGTERM":   {"trap '' TERM; sleep 600 & echo ready; wait", syscall.SIGTERM, 137},
		"loses its parent ": {"sleep 600 & echo ready; wait", syscall.SIGKILL, -1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			parent := exec.Command(os.Args[0])
			parent.Env = append(os.Environ(), "CHILD_TEST_SCRIPT=read -r _; "+c.script)
			stdout, _ := parent.StdoutPipe()
			if err := parent.Start(); err != nil {
				t.Fatal(err)
			}
			_ = stdout.(*os.File).SetReadDeadline(time.Now().Add(time.Minute))
			out := bufio.NewReader(stdout)
			if _, err := out.ReadString('\n'); err != nil {
				t.Fatal(err)
			}
			if c.signal != 0 {
				_ = parent.Process.Signal(c.signal)
			}
			if _, err := io.ReadAll(out); err != nil {
				t.Errorf("a process was left behind: %v", err)
			}
			if _ = parent.Wait(); parent.ProcessState.ExitCode() != c.status {
				t.Errorf("status %d, want %d", parent.ProcessState.ExitCode(), c.status)
			}
		})
	}
}
