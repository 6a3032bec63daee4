package llama

import (
	"os/exec"
	"syscall"
)

// dieWithParent ends the child even if this process is killed. Its own process
// group spares it a Ctrl-C, so that it can finish the requests under way.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
