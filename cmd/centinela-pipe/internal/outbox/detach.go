package outbox

import (
	"os"
	"os/exec"
)

// Detach starts this program again, in dir and with one more variable, so that it
// outlives us. It holds none of our streams, whose end a host waits for.
func Detach(dir, variable string, args ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(os.Environ(), variable), detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // only so that a long-lived guard leaves no zombie
	return nil
}
