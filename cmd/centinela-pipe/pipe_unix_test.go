//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// pipeProcess is the program, which TestMain has put on the path, run by a shell
// after the given commands.
func pipeProcess(t *testing.T, before string) (cmd *exec.Cmd, stderr *strings.Builder) {
	cmd, stderr = exec.CommandContext(t.Context(), "sh", "-c", before+"\nexec "+programName), new(strings.Builder)
	cmd.Dir, cmd.Stderr = t.TempDir(), stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir}
	return cmd, stderr
}

// startPipeProcess returns once a first frame has made the round trip, with the
// beginning of a second one read.
func startPipeProcess(t *testing.T, cmd *exec.Cmd) (io.Writer, io.ReadCloser) {
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(in, `{"content":"one"}`+"\n"+`{"content":"tw`)
	lines := bufio.NewReader(out)
	for range 2 {
		if _, err := lines.ReadString('\n'); err != nil {
			t.Fatal(err)
		}
	}
	return in, out
}

func wantPipeFailure(t *testing.T, cmd *exec.Cmd, stderr *strings.Builder, message string) {
	t.Helper()
	if cmd.ProcessState.ExitCode() != statusFailure || !strings.Contains(stderr.String(), message) {
		t.Errorf("%v, and %q; want status 1 and %q", cmd.ProcessState, stderr, message)
	}
}

func TestPipeTerminated(t *testing.T) {
	cmd, stderr := pipeProcess(t, "")
	_, out := startPipeProcess(t, cmd)
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(out)
	_ = cmd.Wait()
	wantPipeFailure(t, cmd, stderr, "stopped before the end of the input")
	if !strings.Contains(string(rest), `{\"content\":\"tw`) || !strings.Contains(string(rest), `"code":"interrupted"`) {
		t.Errorf("after the signal: %s", rest)
	}
}

func TestPipeOutputClosed(t *testing.T) {
	cmd, stderr := pipeProcess(t, "")
	in, out := startPipeProcess(t, cmd)
	out.Close()
	_, _ = io.WriteString(in, "o\"}\n")
	_ = cmd.Wait()
	wantPipeFailure(t, cmd, stderr, "broken pipe")
}

func TestPipeDiskFull(t *testing.T) {
	// A limit on the size of files fails a write part way, as a full disk does.
	const limit = "ulimit -f 1"
	input := `{"content":"` + strings.Repeat("word ", 400_000) + `"}` + "\n" + `{"content":"after"}`

	cmd, stderr := pipeProcess(t, limit)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.Output()
	wantPipeFailure(t, cmd, stderr, "TMPDIR")
	if !strings.Contains(string(out), `"code":"spool-failed"`) || !strings.Contains(string(out), `\nafter\n`) {
		t.Errorf("with no room for the spool: %.2000s", out)
	}

	cmd, stderr = pipeProcess(t, limit+"; exec >output")
	cmd.Stdin = strings.NewReader(strings.Repeat(`{"content":"row"}`+"\n", 100))
	_ = cmd.Run()
	wantPipeFailure(t, cmd, stderr, "was not delivered")
}
