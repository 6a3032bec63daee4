//go:build unix

package child

import (
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// A family is a program and its process group.
type family struct {
	foreground bool
	watcher    *exec.Cmd
	lifeline   *os.File

	mu     sync.Mutex
	target int // for kill(2); 0 once the number may belong to someone else
}

func caught() []os.Signal {
	return []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGPIPE}
}

func startFamily(cmd *exec.Cmd, foreground bool) (*family, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !foreground}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f := &family{foreground: foreground, target: -cmd.Process.Pid}
	if foreground {
		f.target = cmd.Process.Pid
	}
	f.watch()
	return f, nil
}

// watch leaves a shell waiting on a pipe that only this process holds. If this
// process is killed, the pipe closes and the shell kills the family: no handler
// could, and Linux's parent-death signal misses the server behind a launcher such
// as npx. On a system with no shell, that signal is all there is.
func (f *family) watch() {
	r, w, err := os.Pipe()
	if err != nil {
		return
	}
	defer r.Close()                                                                                           //nolint:errcheck // nothing was written
	watcher := exec.Command("/bin/sh", "-c", `read -r _; kill -s KILL -- "$1"`, "sh", strconv.Itoa(f.target)) //nolint:gosec // a number
	watcher.Stdin, watcher.Env, watcher.Dir = r, []string{}, "/"
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if watcher.Start() != nil {
		_ = w.Close()
		return
	}
	f.watcher, f.lifeline = watcher, w
}

func (f *family) signal(sig syscall.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.target != 0 {
		_ = syscall.Kill(f.target, sig) // fails only if they are all gone
	}
}

// forward passes a signal on, and reports whether it is an order to end.
func (f *family) forward(sig os.Signal) (final bool) {
	// A terminal sends its signals to the whole foreground group by itself.
	fromKeyboard := f.foreground && (sig == syscall.SIGINT || sig == syscall.SIGQUIT)
	if number, ok := sig.(syscall.Signal); ok && sig != syscall.SIGPIPE && !fromKeyboard {
		f.signal(number)
	}
	return sig == syscall.SIGTERM
}

func (f *family) terminate() { f.signal(syscall.SIGTERM) }
func (f *family) kill()      { f.signal(syscall.SIGKILL) }

// release ends what the program left behind.
func (f *family) release() {
	if !f.foreground {
		f.kill()
	}
	f.mu.Lock()
	f.target = 0
	f.mu.Unlock()
	if f.watcher != nil {
		_ = f.watcher.Process.Kill()
		_ = f.watcher.Wait()
		_ = f.lifeline.Close()
	}
}

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
